#include "ftrace/plans/tool.h"

#include <fcntl.h>
#include <linux/memfd.h>
#include <linux/sched.h>
#include <linux/wait.h>
#include <sys/resource.h>

#include "ftrace/abi/plan.h"
#include "ftrace/arch/detours.h"
#include "ftrace/base/bytes.h"
#include "ftrace/base/host.h"
#include "ftrace/base/memory.h"
#include "ftrace/base/seccomp.h"
#include "ftrace/plans/plans.h"

namespace ftrace::plans {
namespace {

constexpr size_t kStackBytes = 32 << 10;
constexpr int kStandardFiles = 3;
constexpr int kMostFiles = 1 << 20;

const char** environment;
uint64_t first_root;

// It is all zeros if the file cannot be reached.
struct stat status_at(const char* path) {
  struct stat status = {};
  sys::call(SYS_newfstatat, AT_FDCWD, path, &status, 0);
  return status;
}

uint64_t identity_of(const char* path) {
  const struct stat status = status_at(path);
  return hash_text(bytes_of(status.st_ino), status.st_dev);
}

// The tool is not to be traced, nor to load what the program does.
bool is_for_tool(std::string_view variable) {
  return !has_prefix(variable, "LD_") && !has_prefix(variable, "FTRACE");
}

std::string_view value_of(std::string_view name) {
  for (const char** variable = environment; variable != nullptr && *variable != nullptr;
       variable++) {
    std::string_view text = *variable;
    if (take_field(text, '=') == name) return text;
  }
  return "";
}

// What the two children share with their parent.
struct Launch {
  int files[kStandardFiles];
  const char* const* arguments;
  char* stack_top;
  long error;  // Why the tool could not be started.
  int status;
};

// Someone else may have made a folder where an installation once was.
bool is_trusted_program(const char* path) {
  const struct stat status = status_at(path);
  return (status.st_mode & S_IWOTH) == 0 &&
         (status.st_uid == 0 || status.st_uid == sys::call(SYS_geteuid) ||
          status.st_uid == status_at("/proc/self/exe").st_uid);
}

void try_exec(Launch& launch, std::string_view folder, std::string_view rest) {
  if (!has_prefix(folder, "/")) return;
  Path path;
  path << folder << rest;
  const long error = is_trusted_program(path.c_str())
                         ? sys::call(SYS_execve, path.c_str(), launch.arguments, environment)
                         : -EACCES;
  if (error != -ENOTDIR && error != -ENOENT) launch.error = error;
}

void try_installation(Launch& launch, const char* runtime) {
  const std::string_view path = runtime != nullptr ? runtime : "";
  try_exec(launch, head(path, path.rfind('/')), "/../../bin/ftrace");
}

// This memory is shared only until an exec succeeds.
int become_tool(void* argument) {
  auto& launch = *static_cast<Launch*>(argument);
  const sys::SignalSet none = 0;
  sys::call(SYS_rt_sigprocmask, SIG_SETMASK, &none, nullptr, sizeof none);
  if (host.run_tool != nullptr) {
    launch.error = sys::call(SYS_execve, host.run_tool, launch.arguments, environment);
    return 1;
  }
  if (process.loaded_runtime != nullptr) try_installation(launch, process.loaded_runtime());
  try_installation(launch, process.installed_runtime);
  for (std::string_view folders = value_of("PATH"); !folders.empty();) {
    try_exec(launch, take_field(folders, ':'), "/ftrace");
  }
  if (launch.error == 0) launch.error = -ENOENT;
  return 1;
}

// While a child has the program's descriptors, their locks stay held and their readers see no end.
long keep_only_tools_files(Launch& launch) {
  for (int& fd : launch.files)
    fd = static_cast<int>(sys::call(SYS_fcntl, fd, F_DUPFD_CLOEXEC, kStandardFiles));
  for (int i = 0; i < kStandardFiles; i++) {
    if (const long result = sys::call(SYS_dup3, launch.files[i], i, 0); result < 0) return result;
  }
  if (sys::call(SYS_close_range, kStandardFiles, UINT32_MAX, 0) == 0) return 0;
  rlimit limit = {};
  sys::call(SYS_getrlimit, RLIMIT_NOFILE, &limit);
  for (int fd = kStandardFiles; fd < std::min<int64_t>(limit.rlim_cur, kMostFiles); fd++)
    sys::close(fd);
  return 0;
}

// A child that has called exec sends SIGCHLD when it ends, and any wait() of the program's can reap
// it. This child never execs, so neither applies. It stands between the program and the tool.
int stand_between(void* argument) {
  auto& launch = *static_cast<Launch*>(argument);
  launch.error = keep_only_tools_files(launch);
  if (launch.error != 0) return 1;
  for (int signal = 1; signal < _NSIG; signal++) {
    sys::SignalAction action = {};
    sys::sigaction(signal, nullptr, &action);
    if (action.handler == address_of(SIG_IGN) && signal != SIGCHLD) continue;
    action = {};
    sys::sigaction(signal, &action, nullptr);
  }
  const long tool =
      ftrace_clone(CLONE_VM | CLONE_VFORK | SIGCHLD, launch.stack_top, become_tool, &launch);
  const long result =
      tool < 0 ? tool : sys::call_to_the_end(SYS_wait4, tool, &launch.status, 0, nullptr);
  if (result < 0) launch.error = result;
  return 0;
}

void describe_failure(int errors_fd, int status, Text& error) {
  constexpr std::string_view kPrefix = "ftrace: ";
  constexpr int kSignalBits = 0x7f;
  char room[1024];
  std::string_view text(room, std::max(sys::read_at(errors_fd, room, 0), 0L));
  text = tail(text, has_prefix(text, kPrefix) ? kPrefix.size() : 0);
  if ((status & kSignalBits) != 0) {
    error << "the ftrace tool was ended by signal " << (status & kSignalBits);
  } else if (text.empty()) {
    error << "the ftrace tool has failed";
  } else {
    error << Escaped{take_field(text, '\n')};
  }
}

}  // namespace

void keep_environment() {
  if (environment != nullptr) return;
  if (!sys::may_have_filter()) first_root = identity_of("/");
  char** const given = process.environment != nullptr && *process.environment != nullptr
                           ? *process.environment
                           : process.first_environment;
  size_t count = 0;
  size_t bytes = 0;
  for (; given != nullptr && given[count] != nullptr; count++)
    bytes += std::string_view(given[count]).size() + 1;
  const size_t vector_bytes = (std::size(overrides) + count + 1) * sizeof(char*);
  char* memory = sys::map(vector_bytes + bytes + 1);
  if (memory == nullptr) return;
  const char** next = environment = reinterpret_cast<const char**>(memory);
  char* text = memory + vector_bytes;
  for (const char* variable : overrides) {
    if (variable != nullptr) *next++ = variable;
  }
  for (size_t i = 0; i < count && given[i] != nullptr; i++) {
    const std::string_view variable = given[i];
    if (!is_for_tool(variable) || variable.size() >= bytes) continue;
    bytes -= variable.size() + 1;
    *next++ = text;
    text = store_text(text, variable) + 1;
  }
}

int open_cached(int module_fd, const char* folder, uint64_t request_checksum) {
  struct stat status = {};
  if (sys::status_of(module_fd, status) != 0) return -1;
  Path path;
  path << value_of("XDG_CACHE_HOME");
  if (!has_prefix(path.view(), "/")) path.clear() << value_of("HOME") << "/.cache";
  path << "/ftrace/" << folder << "/"
       << Hex{plan::file_key(status, !value_of("DEBUGINFOD_URLS").empty()) ^ request_checksum, 16};
  const int fd = sys::open(path.c_str(), O_RDONLY | O_NONBLOCK);
  if (fd < 0) return fd;
  if (sys::status_of(fd, status) == 0 && plan::is_trusted(status, sys::call(SYS_geteuid)))
    return fd;
  sys::close(fd);
  return -1;
}

int make_memory_file() {
  return static_cast<int>(sys::call(SYS_memfd_create, "ftrace", MFD_CLOEXEC));
}

const char* obstacle_to_tool() {
  if (sys::may_have_filter())
    return "the program's seccomp filter may forbid running the ftrace tool";
  if (identity_of("/") != first_root)
    return "the ftrace tool is not run once the program has changed its root";
  // The first child there would be that namespace's process 1, and the namespace would end with it.
  if (identity_of("/proc/thread-self/ns/pid") !=
      identity_of("/proc/thread-self/ns/pid_for_children")) {
    return "the ftrace tool is not run in the pid namespace that the program has for its children";
  }
  return nullptr;
}

ToolResult run_tool(int module_fd, const char* path, int answer_fd, Text& error) {
  FixedText<32> version;
  version << "--format-version=" << plan::kVersion;
  const char* const arguments[] = {"ftrace", plan::kCommand, version.c_str(), path, nullptr};
  return run_command(arguments, module_fd, answer_fd, error);
}

ToolResult run_command(const char* const* arguments, int module_fd, int answer_fd, Text& error) {
  const Scratch<char> stacks(2 * kStackBytes);
  const int errors_fd = make_memory_file();
  // If the first child is killed, the status stays as it is here.
  Launch launch = {
      {module_fd, answer_fd, errors_fd}, arguments, stacks.begin() + kStackBytes, 0, SIGKILL};
  const long child = !stacks ? -ENOMEM
                     : errors_fd < 0
                         ? errors_fd
                         : ftrace_clone(CLONE_VM | CLONE_VFORK | CLONE_UNTRACED,
                                        launch.stack_top + kStackBytes, stand_between, &launch);
  if (child > 0) sys::call_to_the_end(SYS_wait4, child, nullptr, __WCLONE, nullptr);
  if (child < 0) launch.error = child;

  ToolResult result = ToolResult::kFailed;
  if (launch.status == 0) {
    result = ToolResult::kDone;
  } else if (launch.error == -ENOENT) {
    result = ToolResult::kMissing;
    error << "the ftrace tool is neither where it was installed nor on PATH";
  } else if (launch.error != 0) {
    error << "the ftrace tool cannot be run (" << Cause{launch.error} << ")";
  } else {
    describe_failure(errors_fd, launch.status, error);
  }
  if (errors_fd >= 0) sys::close(errors_fd);
  return result;
}

}  // namespace ftrace::plans
