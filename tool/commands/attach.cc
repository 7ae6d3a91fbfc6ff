// `ftrace attach`.

#include <climits>
#include <memory>

#include "ftrace/format/units.h"
#include "tool/attach/attach.h"
#include "tool/commands/commands.h"
#include "tool/run/flags.h"
#include "tool/values/request.h"

namespace ftrace::commands {

Command attach_command() {
  Command command = {
      "attach", "Trace a running program, then leave it as it was",
      "  ftrace attach 4711 --for=2s --ftrace-stats\n"
      "  ftrace attach 4711 --follow-forks --ftrace-record=server.ftrace\n"
      "  ftrace attach 4711 --ftrace-record=run.ftrace --ftrace-slow=handle:2ms",
      "The runtime's --ftrace-... flags say what to trace; with none, it is --ftrace."};
  const auto order = std::make_shared<attach::Order>();
  const auto parse_pid = [](const std::string& text) {
    const std::optional<uint64_t> pid = parse_positive(text);
    return pid <= uint64_t{INT_MAX} ? pid : std::nullopt;
  };
  command
      .add_value("PID", "", order->pid, parse_pid, "a process id",
                 "A running program, rebuilt or not")
      .required = true;
  command.add_value("--for", "DURATION", order->duration_ns, parse_duration,
                    "a duration such as 2s or 500ms", "Detach after this long, not at Ctrl-C");
  command.add_flag("--follow-forks", order->follows_forks,
                   "Also trace the children that it starts");
  command.store_rest = [order](std::vector<std::string> flags) {
    for (const std::string& flag : flags) {
      if (run::is_tracing_flag(flag)) continue;
      throw UsageError("\"" + flag + "\" is not a tracing flag");
    }
    if (const std::string mistake = values::first_mistake_in(flags); !mistake.empty())
      throw UsageError(mistake);
    order->flags = std::move(flags);
  };
  command.run = [order] { return attach::run(*order); };
  return command;
}

}  // namespace ftrace::commands
