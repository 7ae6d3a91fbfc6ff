#include "test/driver/flow_checker.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdint>
#include <fstream>
#include <map>

#include "test/support/workspace.h"

namespace ftrace::test {
namespace {

struct Branch {
  bool is_call = false;
  bool is_return = false;
  bool is_tracked = false;
};

Branch decode(std::string_view code) {
  const size_t prefixes = code.find_first_not_of("\x2e\x3e\x64\x65\x66\x67\xf2\xf3");
  if (prefixes > code.size() - 3) return {};
  const bool is_exempt = code.substr(0, prefixes).find('\x3e') != std::string_view::npos;
  code.remove_prefix(prefixes + ((code[prefixes] & 0xf0) == 0x40 ? 1 : 0));
  const int extension = code[0] == '\xff' ? code[1] >> 3 & 7 : 0;
  return {.is_call = code[0] == '\xe8' || extension == 2,
          .is_return = code[0] == '\xc3' || code[0] == '\xc2',
          .is_tracked = (extension == 2 || extension == 4) && !is_exempt};
}

class Checker {
 public:
  explicit Checker(pid_t pid)
      : pid_(pid), memory_(open(fmt::format("/proc/{}/mem", pid).c_str(), O_RDONLY | O_CLOEXEC)) {}
  Checker(const Checker&) = delete;
  Checker& operator=(const Checker&) = delete;
  ~Checker() { close(memory_); }

  CheckedFlow run() {
    user_regs_struct before;
    ptrace(PTRACE_GETREGS, pid_, 0, &before);
    for (int signal = 0;;) {
      const Branch branch = decode(bytes_at(before.rip, 16));
      flow_.steps_in_generated_code += owner_of(before.rip) == Owner::kGenerated ? 1 : 0;
      const bool enters_handler = signal != 0;
      int status = 0;
      ptrace(PTRACE_SINGLESTEP, pid_, 0, signal);
      waitpid(pid_, &status, 0);
      signal = WSTOPSIG(status) == SIGTRAP ? 0 : WSTOPSIG(status);
      if (WIFSTOPPED(status) && signal == SIGSTOP) {
        // After a pushf and a popf, the kernel takes the trap flag for the program's own.
        constexpr uint64_t kTrapFlag = 0x100;
        ptrace(PTRACE_GETREGS, pid_, 0, &before);
        before.eflags &= ~kTrapFlag;
        ptrace(PTRACE_SETREGS, pid_, 0, &before);
        ptrace(PTRACE_DETACH, pid_, 0, 0);
        waitpid(pid_, &status, 0);
      }
      if (!WIFSTOPPED(status)) {
        flow_.exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
        return flow_;
      }
      user_regs_struct after;
      ptrace(PTRACE_GETREGS, pid_, 0, &after);
      if (signal == 0) check(enters_handler ? Branch{true, false, true} : branch, before, after);
      before = after;
    }
  }

 private:
  enum class Owner { kSystem, kOurs, kGenerated };

  struct Call {
    uint64_t slot;
    uint64_t return_address;
  };

  std::string bytes_at(uint64_t address, size_t size) const {
    std::string bytes(size, '\0');
    return pread(memory_, bytes.data(), size, static_cast<off_t>(address)) > 0
               ? bytes
               : std::string(size, '\0');
  }

  Owner owner_of(uint64_t address) {
    const auto [known, is_new] = owners_.try_emplace(address >> 12);
    if (!is_new) return known->second;
    std::ifstream maps(fmt::format("/proc/{}/maps", pid_));
    for (std::string line; std::getline(maps, line);) {
      if (address >= std::stoull(line.substr(line.find('-') + 1), nullptr, 16)) continue;
      const bool is_ours = line.ends_with("/program") || line.ends_with("/libftrace.so");
      const bool is_system = line.ends_with("[vdso]") || line.find(".so") != std::string::npos;
      return known->second = is_ours     ? Owner::kOurs
                             : is_system ? Owner::kSystem
                                         : Owner::kGenerated;
    }
    return known->second;
  }

  bool may_land_at(uint64_t address) {
    // This is Debian's _fini, which is linked into the program.
    constexpr std::string_view kFini = "\x48\x83\xec\x08\x48\x83\xc4\x08\xc3";
    const std::string code = bytes_at(address, kFini.size());
    return owner_of(address) == Owner::kSystem || code.starts_with("\xf3\x0f\x1e\xfa") ||
           code == kFini;
  }

  void check(const Branch& branch, const user_regs_struct& before, const user_regs_struct& after) {
    const auto report = [&](const char* what) {
      flow_.violations.push_back(
          fmt::format("{} from {:#x} to {:#x}", what, before.rip, after.rip));
    };
    if (branch.is_tracked && !may_land_at(after.rip)) report("a branch to no endbr64");
    if (branch.is_call) {
      const auto pushed = static_cast<uint64_t>(ptrace(PTRACE_PEEKDATA, pid_, after.rsp, 0));
      shadow_.push_back({after.rsp, pushed});
    } else if (branch.is_return && !shadow_.empty()) {
      if (shadow_.back().return_address != after.rip) report("a return with no call");
      shadow_.pop_back();
    } else if (branch.is_tracked && owner_of(before.rip) == Owner::kSystem) {
      while (!shadow_.empty() && shadow_.back().slot < after.rsp &&
             owner_of(after.rip) != Owner::kSystem)
        shadow_.pop_back();
    }
  }

  pid_t pid_;
  int memory_;
  std::map<uint64_t, Owner> owners_;  // by page
  std::vector<Call> shadow_;
  CheckedFlow flow_;
};

}  // namespace

CheckedFlow check_flow(const Arguments& command, const std::filesystem::path& directory) {
  std::vector<char*> argv;
  for (const std::string& word : command) argv.push_back(const_cast<char*>(word.c_str()));
  argv.push_back(nullptr);
  const std::string cache = "XDG_CACHE_HOME=" + directory.string();
  const char* environment[] = {cache.c_str(), nullptr};
  const pid_t pid = fork();
  if (pid == 0) {
    if (chdir(directory.c_str()) != 0 || dup2(creat("errors", 0600), STDERR_FILENO) < 0) _exit(127);
    ptrace(PTRACE_TRACEME, 0, 0, 0);
    execve(argv[0], argv.data(), const_cast<char**>(environment));
    _exit(127);
  }
  for (int status = 0; waitpid(pid, &status, 0) == pid && WIFSTOPPED(status);) {
    if (WSTOPSIG(status) == SIGSTOP) return Checker(pid).run();
    ptrace(PTRACE_CONT, pid, 0, WSTOPSIG(status) == SIGTRAP ? 0 : WSTOPSIG(status));
  }
  return {.violations = {"the program never stopped: " + read_file(directory / "errors")}};
}

}  // namespace ftrace::test
