#include "tool/attach/runtime_flags.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <optional>
#include <sstream>

namespace ftrace::attach {
namespace {

constexpr std::string_view kModuleFlag = "--ftrace-module=";

// The runtime would wait for a FIFO's reader on the borrowed thread, where nothing can stop it.
system::Descriptor open_if_ours(const std::string& path) {
  std::error_code ignored;
  system::Descriptor file;
  if (const std::optional<int> number = descriptor_named(path)) {
    file = system::Descriptor(fcntl(*number, F_DUPFD_CLOEXEC, 0));
  } else if (path == "/dev/tty" || std::filesystem::is_fifo(path, ignored)) {
    file = system::Descriptor(open(path.c_str(), O_WRONLY | O_CLOEXEC));
  } else {
    return file;
  }
  if (!file.valid()) throw Refusal(fmt::format("cannot open {}: {}", path, strerror(errno)));
  return file;
}

}  // namespace

RuntimeFlags::RuntimeFlags(std::vector<std::string> flags) : flags_(std::move(flags)) {
  const std::string recording = flag_value(flags_, kRecordFlag);
  if (descriptor_named(recording)) {
    throw Refusal(recording + " would be the program's own; give the recording a file name");
  }
  const std::string log = flag_value(flags_, kLogFlag);
  own_log_ = open_if_ours(log);
  // The runtime sees a FIFO, and would keep lines back from someone who is watching.
  const bool may_log_on_stderr =
      log.empty() && (recording.empty() || std::ranges::count(flags_, "--ftrace") != 0);
  if (isatty(may_log_on_stderr ? STDERR_FILENO : own_log_.get()) != 0) {
    flags_.emplace_back("--ftrace-sync");
  }
}

std::string RuntimeFlags::file_of(std::string_view flag) const { return flag_value(flags_, flag); }

void RuntimeFlags::redirect(std::string_view flag, const std::string& path) {
  flags_.push_back(std::string(flag) + path);
}

bool RuntimeFlags::traces_system_calls() const {
  return std::ranges::count(flags_, "--ftrace-syscalls") != 0;
}

bool RuntimeFlags::may_need_plan(const std::string& path, bool is_executable) const {
  const std::string name = std::filesystem::path(path).filename();
  for (const std::string& flag : flags_) {
    if (flag.starts_with("--ftrace-libcalls") || traces_system_calls()) return true;
    std::istringstream globs(flag.starts_with(kModuleFlag) ? flag.substr(kModuleFlag.size()) : "");
    for (std::string glob; std::getline(globs, glob, ',');) {
      if (fnmatch(glob.c_str(), (glob.find('/') != glob.npos ? path : name).c_str(), 0) == 0)
        return true;
    }
  }
  return is_executable && flag_value(flags_, kModuleFlag).empty();
}

std::string RuntimeFlags::spelled(const std::vector<std::string>& modules,
                                  const std::vector<std::string>& more) const {
  std::vector<std::string> flags = flags_;
  flags.insert(flags.end(), more.begin(), more.end());
  for (std::string name :
       flag_value(flags_, kModuleFlag).empty() ? modules : std::vector<std::string>()) {
    // As a glob, it must match the name.
    std::ranges::replace_if(
        name, [](char c) { return strchr(",*[\\", c) != nullptr; }, '?');
    flags.push_back(std::string(kModuleFlag) + name);
  }
  std::string joined;
  for (const std::string& flag : flags) {
    if (!joined.empty()) joined += ' ';
    bool escaped = false;
    for (const char c : flag) {
      if (isspace(static_cast<unsigned char>(c)) && !escaped) joined += '\\';
      joined += c;
      escaped = c == '\\' && !escaped;
    }
    if (escaped) joined += '\\';  // or it would escape the space that follows
  }
  return joined;
}

std::string inheritance_flag(uint64_t origin_ns, uint64_t origin_ticks,
                             std::string_view directory) {
  std::string flag = fmt::format("--ftrace-inherit={},{},", origin_ns, origin_ticks);
  for (const char c : directory) flag.append(c == '\\' ? 2 : 1, c);
  return flag;
}

}  // namespace ftrace::attach
