#include "tool/reader/trace/trace.h"

#include <fmt/format.h>

#include "ftrace/format/units.h"
#include "tool/reader/io/messages.h"
#include "tool/reader/io/text.h"

namespace ftrace::reader {

void require_durations(const Trace& trace, std::string_view user) {
  if (trace.has_durations) return;
  throw Error(fmt::format("{} needs durations, and {} {}", user, trace.name,
                          trace.is_call_log ? "is a call log, which has none: use --ftrace-record"
                                            : "was recorded with no clock"));
}

std::string kept_text(const Trace& trace) {
  const uint32_t selection = trace.header.selection;
  std::string text = "all calls";
  if ((selection & recording::kSelectRing) != 0) text = "each thread's latest calls";
  // Then a ring only bounds what is held of a call until it proves slow.
  if ((selection & recording::kSelectSlow) != 0) text = "slow calls and their callees";
  if (trace.keeps_meanwhile()) text = "the calls around slow ones, and each thread's latest";
  if ((selection & recording::kSelectMin) != 0) text += " but the short ones";
  return text;
}

std::string ending_text(const Process& process) {
  switch (process.ending) {
    case recording::Ending::kExit:
      if (process.status == recording::kUnknownStatus) return "stopped by a sanitizer";
      return fmt::format("exited with status {}", process.status);
    case recording::Ending::kSignal: {
      const std::string_view name = signal_name(process.status);
      return fmt::format("killed by signal {}{}", process.status,
                         name.empty() ? "" : fmt::format(" (SIG{})", name));
    }
    case recording::Ending::kExec:
      return "replaced by exec";
    case recording::Ending::kDetached:
      return process.is_untraced() ? "not traced" : "went on after tracing ended";
    case recording::Ending::kSnapshot:
      return "still running when this snapshot was taken";
    default:
      return "no end recorded (killed, as by SIGKILL, or still running)";
  }
}

std::string command_text(const Process& process) {
  std::string text;
  for (const std::string& argument : process.command) {
    if (!text.empty()) text += ' ';
    text += shell_word(argument);
  }
  return text;
}

std::string program_name(const Process& process) {
  if (process.command.empty()) return {};
  const std::string& path = process.command.front();
  return path.substr(path.rfind('/') + 1);
}

std::string thread_text(const Thread& thread) {
  const std::string name = thread.name.empty() ? "" : fmt::format(" \"{}\"", thread.name);
  return fmt::format("thread {}{}", thread.tid, name);
}

}  // namespace ftrace::reader
