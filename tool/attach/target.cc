#include "tool/attach/target.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/uio.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>

namespace ftrace::attach {
namespace {

std::string why_not_debuggable(const Task& thread) {
  const uint64_t owner = thread.status_number("Uid");
  if (geteuid() != 0 && owner != geteuid()) {
    return fmt::format("it belongs to user {}; run as that user or as root", owner);
  }
  int scope = 0;
  std::ifstream("/proc/sys/kernel/yama/ptrace_scope") >> scope;
  if (scope == 3) return "kernel.yama.ptrace_scope is 3, which forbids ptrace to everyone";
  if (geteuid() == 0) return "ptrace is refused; a container needs CAP_SYS_PTRACE";
  if (scope > 0) {
    return fmt::format("kernel.yama.ptrace_scope is {}; run as root, or set it to 0", scope);
  }
  return "ptrace is refused, as it is for a set-uid or undumpable program; run as root";
}

}  // namespace

std::vector<Task> threads_of(pid_t pid) {
  std::vector<Task> threads;
  std::error_code ended;
  std::filesystem::directory_iterator entry(fmt::format("/proc/{}/task", pid), ended);
  for (; !ended && entry != end(entry); entry.increment(ended)) {
    const Task thread(std::stoi(entry->path().filename()));
    if (thread.runs_user_code()) threads.push_back(thread);
  }
  return threads;
}

bool has_ended(pid_t pid) {
  const Task process(pid);
  const std::string status = process.read("status");
  return status.empty() ? process.state() == 0
                        : status.find("\nState:\tZ") != status.npos &&
                              status.find("\nThreads:\t1\n") != status.npos;
}

std::runtime_error lack_of_rights(const Task& thread) {
  const uint64_t pid = thread.status_number("Tgid");
  if (const uint64_t tracer = thread.status_number("TracerPid")) {
    return std::runtime_error(
        fmt::format("process {} is already under a debugger, process {}", pid, tracer));
  }
  return std::runtime_error(
      fmt::format("no permission to attach to process {}: {}", pid, why_not_debuggable(thread)));
}

// The open fails for a thread that is dying, whose id may then pass to one that has called exec.
Memory::Memory(const Task& thread) {
  constexpr int kTries = 3;
  for (int i = 0; i < kTries; i++) {
    file_ = system::Descriptor(open(thread.path("mem").c_str(), O_RDWR | O_CLOEXEC));
    if (file_.valid()) return;
  }
  const int error = errno;
  if (!thread.runs_user_code()) return;
  if (error == EACCES || error == EPERM) throw lack_of_rights(thread);
  throw std::runtime_error(fmt::format("cannot open {}: {}", thread.path("mem"), strerror(error)));
}

// A read of an unmapped address fails, but once the address space has gone it returns end of file.
bool Memory::lives() const {
  char byte = 0;
  return file_.valid() && pread(file_.get(), &byte, 1, 0) != 0;
}

bool Memory::read(uint64_t address, void* bytes, size_t size) const {
  return pread(file_.get(), bytes, size, address) == static_cast<ssize_t>(size);
}

bool Memory::write(uint64_t address, const void* bytes, size_t size) const {
  return pwrite(file_.get(), bytes, size, address) == static_cast<ssize_t>(size);
}

bool write_to_stack(const Task& thread, uint64_t address, std::string_view bytes) {
  const iovec from = {const_cast<char*>(bytes.data()), bytes.size()};
  const iovec to = {reinterpret_cast<void*>(address), bytes.size()};
  return process_vm_writev(thread.id(), &from, 1, &to, 1, 0) == std::ssize(bytes);
}

Mappings::Mappings(const Task& thread) {
  std::istringstream lines(thread.read("maps"));
  for (std::string line; std::getline(lines, line);) {
    Mapping mapping;
    char dash = 0;
    std::string device;
    std::istringstream fields(line);
    fields >> std::hex >> mapping.start >> dash >> mapping.end >> mapping.rights >>
        mapping.offset >> device >> std::dec >> mapping.inode;
    if (!fields || mapping.rights.size() != 4) continue;
    std::getline(fields >> std::ws, mapping.path);
    all_.push_back(std::move(mapping));
  }
}

const Mapping* Mappings::at(uint64_t address) const {
  const auto found = std::ranges::upper_bound(all_, address, {}, &Mapping::end);
  return found != all_.end() && found->start <= address ? &*found : nullptr;
}

bool Mappings::is_code(uint64_t address) const {
  const Mapping* mapping = at(address);
  return mapping != nullptr && mapping->is_executable();
}

}  // namespace ftrace::attach
