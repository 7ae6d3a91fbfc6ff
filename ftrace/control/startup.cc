#include "ftrace/control/startup.h"

#include <unistd.h>

#include "ftrace/base/bytes.h"
#include "ftrace/base/host.h"
#include "ftrace/control/attach.h"
#include "ftrace/control/command_line.h"
#include "ftrace/control/flags.h"
#include "ftrace/control/process_strings.h"
#include "ftrace/control/request.h"
#include "ftrace/control/services.h"
#include "ftrace/control/signals.h"
#include "ftrace/patch/patcher.h"
#include "ftrace/session/controller.h"
#include "ftrace/session/thread_life.h"

namespace ftrace {
namespace {

constexpr int kUsageStatus = 2;

[[noreturn]] void exit_now(int status) {
  sys::call(SYS_exit_group, status);
  __builtin_trap();
}

void print_help(int fd) {
  FixedText<8192> help;
  describe_flags(host.has_strace, help);
  print_on(fd, help.view());
}

// Descendants add to our files, on our time line, wherever their directory is.
void pass_on_to_descendants(const Trace& trace, char** variable) {
  const size_t bytes = std::string_view(*variable).size() + 3 * kPathBytes;
  char* memory = sys::map(bytes);
  if (memory == nullptr) return;
  Text text({memory, bytes});
  text << *variable << " ";
  describe_inheritance(
      {trace.clock.origin().monotonic_ns, trace.clock.origin().ticks, trace.directory}, text);
  *variable = const_cast<char*>(text.c_str());
}

// A bad flag, or a file that cannot be opened, stops the program, unless it has only inherited the
// flags. The tracer's own trouble never does.
void refuse(std::string_view cause, bool is_from_variable, bool has_opened_files = false) {
  if (is_from_variable || has_opened_files || sys::has_run_out()) {
    Notice() << (is_from_variable ? "FTRACE: " : "") << cause << "; running untraced";
    return;
  }
  Notice() << cause;
  exit_now(kUsageStatus);
}

// `variable` is FTRACE's place in the environment, if the flags are from there.
void obey(std::string_view flags, char** variable) {
  const Request request = {variable ? Origin::kEnvironment : Origin::kCommandLine, flags};
  Message error;
  const SessionRef session = parse_request(request, error);
  if (!session) return refuse(error.view(), variable != nullptr);
  const Options& options = session->options();
  if (options.help) print_help(variable ? STDERR_FILENO : STDOUT_FILENO);
  if (options.help && !variable) exit_now(0);
  if (options.off) forbid_tracing();
  if (options.help || options.off || !options.has_output) return;
  if (!start_session(*session, request, error)) {
    return refuse(error.view(), variable != nullptr, session->has_opened_files);
  }
  if (variable && !options.inherited) pass_on_to_descendants(session->trace(), variable);
  if (!options.paused) Controller().turn_on_or_complain(*session);
  session->console().flush();
}

void obey_command_line(std::span<char* const> arguments) {
  size_t bytes = 0;
  for (const char* argument : arguments) bytes += std::string_view(argument).size() + 1;
  const Scratch<char> buffer(bytes);
  if (!buffer) return refuse(kNoMemoryToTrace, false);
  char* end = buffer.begin();
  for (const char* argument : arguments) {
    if (is_runtime_flag(argument, host.has_strace)) end = store_text(end, argument) + 1;
  }
  obey({buffer.begin(), end}, nullptr);
}

void obey_variable(char** variable) {
  const std::string_view text = flags_in_variable(*variable);
  const Scratch<char> buffer(text.size() + 1);
  if (!buffer) return refuse(kNoMemoryToTrace, true);
  obey(split_flags(text, buffer.begin()), variable);
}

}  // namespace

void start_runtime(const Launch& launch, ModuleLink* executable) {
  Controller::set_observer(signals::follow_sessions);
  if (executable != nullptr) Controller::link_module(*executable);
  const std::span<char* const> arguments = before_double_dash(launch.arguments);
  char** variable = find_variable(launch.environment);
  save_command(launch.argv);
  Patcher::is_before_the_program = executable != nullptr;
  if (launch.is_secure) {
    remove_variable(launch.environment);
  } else if (has_runtime_flag(arguments, host.has_strace)) {
    run_session_work([&] {
      obey_command_line(arguments);
      close_gaps(launch.argv, arguments, launch.environment);
    });
  } else if (variable != nullptr && host.run_tool == nullptr &&
             !flags_in_variable(*variable).empty()) {
    run_session_work([&] {
      const char* const given = *variable;
      obey_variable(variable);
      if (*variable != given) close_gaps(launch.argv, {}, launch.environment);
    });
  }
  Patcher::is_before_the_program = false;
  if (Registry::has_sessions()) adopt_calling_thread();
  publish_control_block();
}

void program_is_loaded() {
  if (!Registry::has_sessions()) return;
  run_session_work([] {
    const SessionRef own = Sessions().own();
    if (!own) return;
    Controller().warn_of_nothing_found(*own, false);
    own->console().flush();
  });
}

}  // namespace ftrace
