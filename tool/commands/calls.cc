// `ftrace calls`.

#include "tool/reader/print/calls.h"

#include <memory>

#include "tool/commands/commands.h"
#include "tool/commands/reading.h"

namespace ftrace::commands {

using namespace reader;

Command calls_command() {
  Command command = {"calls", "Single calls, with their starts and durations",
                     "  ftrace calls run.ftrace --only=handle_request --sort=duration --lines=10\n"
                     "  ftrace calls run.ftrace --from=2s --to=+5ms --format=csv -o calls.csv"};
  const auto options = std::make_shared<CallsOptions>();
  const auto lines = std::make_shared<LineLimit>();
  make_reader(command, [options, lines](const ReadRequest& request, Output& out) {
    options->lines = lines->on(out);
    if (!write_calls(request.open(), *options, out)) lines->note_cut(out, "every call");
    return kExitSuccess;
  });
  add_row_format(command, options->format);
  command.add_choice("--sort", options->order,
                     {{"start", CallOrder::kStart}, {"duration", CallOrder::kDuration}},
                     "The earliest first, or the longest; by start by default");
  lines->add_to(command, "The first N calls");
  return command;
}

}  // namespace ftrace::commands
