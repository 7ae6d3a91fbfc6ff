#include "tool/run/run.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <optional>
#include <stdexcept>
#include <system_error>

#include "ftrace/abi/run.h"
#include "ftrace/base/escape.h"
#include "tool/run/flags.h"
#include "tool/system/places.h"
#include "tool/system/programs.h"
#include "tool/values/request.h"

namespace ftrace::run {
namespace {

constexpr int kBadFlagsStatus = 2;
// The exit statuses that a shell uses.
constexpr int kCannotRunStatus = 126;
constexpr int kNotFoundStatus = 127;

Answer prepare(Order& order) {
  void* library = dlopen(order.library, RTLD_NOW | RTLD_LOCAL);
  void* function = library != nullptr ? dlsym(library, kPrepare) : nullptr;
  if (function == nullptr) throw std::runtime_error(dlerror() + std::string(kKeepTogether));
  return reinterpret_cast<Answer (*)(Order*)>(function)(&order);
}

int explain(const std::string& program, int error) {
  if (error != ENOENT) {
    std::error_code ignored;
    const bool is_folder =
        program.find('/') != std::string::npos && std::filesystem::is_directory(program, ignored);
    say("cannot run " + program + ": " + strerror(is_folder ? EISDIR : error));
    return error == ENOTDIR ? kNotFoundStatus : kCannotRunStatus;
  }
  const char* cause = !system::find_programs(program).empty()  ? "its interpreter is missing"
                      : program.find('/') == std::string::npos ? "it is not found in PATH"
                                                               : strerror(error);
  say("cannot run " + program + ": " + cause);
  return kNotFoundStatus;
}

}  // namespace

void say(std::string_view message) {
  constexpr size_t kEscapeBytes = 4;
  std::string escaped(message.size() * kEscapeBytes, '\0');
  escaped.resize(escape_text(message, escaped));
  std::fputs(("ftrace: " + escaped + "\n").c_str(), stderr);
}

int become(const Request& request) {
  if (const std::string mistake = values::first_mistake_in(request.flags); !mistake.empty()) {
    say(mistake);
    return kBadFlagsStatus;
  }
  const std::string recording = flag_value(request.flags, "--ftrace-record=");
  if (descriptor_named(recording)) {
    say(recording + " would be each program's own; give the recording a file name");
    return kBadFlagsStatus;
  }
  const std::filesystem::path folder = system::tool_folder();
  const std::filesystem::path tool = folder / system::kWholeTool;
  const std::filesystem::path library = folder / system::kRuntimeLibrary;
  std::string flags;
  for (const std::string& flag : request.flags) flags.append(flag).push_back('\0');
  const std::string log = flag_value(request.flags, "--ftrace-out=");
  const std::string cache = "XDG_CACHE_HOME=" + system::cache_home().string();
  const std::string servers = "DEBUGINFOD_URLS=" + system::environment("DEBUGINFOD_URLS");
  Order order = {.tool = tool.c_str(),
                 .library = library.c_str(),
                 .cache_variable = cache.c_str(),
                 .servers_variable = servers.c_str(),
                 .flags = flags.data(),
                 .flags_bytes = flags.size(),
                 .log_fd = descriptor_named(log).value_or(-1),
                 .message = {}};
  switch (prepare(order)) {
    case Answer::kReady:
      break;
    case Answer::kHelped:
      return 0;
    case Answer::kBadFlags:
      say(order.message);
      return kBadFlagsStatus;
    case Answer::kFailed:
      say(order.message + std::string(", so the program runs untraced"));
      break;
  }
  try {
    system::become(request.command);
  } catch (const std::system_error& error) {
    return explain(request.command.front(), error.code().value());
  }
}

}  // namespace ftrace::run
