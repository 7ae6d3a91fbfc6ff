// `ftrace report`.

#include <memory>

#include "tool/commands/commands.h"
#include "tool/commands/reading.h"
#include "tool/reader/view/report.h"

namespace ftrace::commands {

using namespace reader;

Command report_command() {
  Command command = {"report", "Calls, time and percentiles for each function",
                     "  ftrace report run.ftrace --sort=self | head\n"
                     "  ./program --ftrace 2>&1 | ftrace report - --format=csv"};
  const auto options = std::make_shared<ReportOptions>();
  make_reader(command, [options](const ReadRequest& request, Output& out) {
    write_report(request.open(), *options, out);
    return kExitSuccess;
  });
  add_row_format(command, options->format);
  using enum ReportOrder;
  command.add_choice("--sort", options->order,
                     {{"total", kTotal},
                      {"self", kSelf},
                      {"calls", kCalls},
                      {"p50", kP50},
                      {"p99", kP99},
                      {"max", kMax},
                      {"name", kName}},
                     "By total time by default");
  return command;
}

}  // namespace ftrace::commands
