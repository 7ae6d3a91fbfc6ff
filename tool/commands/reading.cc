#include "tool/commands/reading.h"

#include <filesystem>
#include <memory>

#include "ftrace/format/units.h"
#include "tool/reader/io/messages.h"
#include "tool/reader/trace/open_trace.h"

namespace ftrace::commands {

using namespace reader;

Selection ReadRequest::open(const std::string& path) const {
  std::error_code missing;
  if (output != "-" &&
      std::filesystem::equivalent(path == "-" ? "/dev/stdin" : path, output, missing)) {
    throw Error(output + " is the input, and would be overwritten");
  }
  return {open_trace(path), filters};
}

void add_filters(Command& command, Filters& filters) {
  const size_t first = command.options.size();
  command.add_list("--only", "GLOB,...", filters.only, "Only the functions with these names");
  command.add_list("--skip", "GLOB,...", filters.skip, "Not these functions; what they call stays");
  command.add_list("--under", "GLOB,...", filters.under, "Only these functions and what they call");
  command.add_value("--depth", "N", filters.depth, parse_positive, "a number above 0",
                    "Only the top N levels, counted from an --under match");
  command.add_value("--min", "DURATION", filters.min_ns, parse_duration,
                    "a duration such as 5us or 1.5ms", "Only calls that last this long");
  command.add_list("--thread", "ID|GLOB,...", filters.threads, "Only these threads");
  for (size_t i = first; i < command.options.size(); i++) command.options[i].group = "Filters";
}

void make_reader(Command& command, const ReadAction& action, const std::string& input) {
  const auto request = std::make_shared<ReadRequest>();
  command.add_text(input, "", request->file, "A recording or a saved call log; - is stdin")
      .required = true;
  command.add_text("-o,--output", "OUT", request->output, "Write here, not to stdout");
  command.add_choice(
      "--color", request->colour,
      {{"auto", Colour::kAuto}, {"always", Colour::kAlways}, {"never", Colour::kNever}},
      "By default, only on a terminal");
  add_filters(command, request->filters);
  command.run = [request, action] {
    Output out(request->output, request->colour);
    const int status = action(*request, out);
    out.finish();
    return status;
  };
}

void refuse_terminal(const Output& out) {
  if (out.is_terminal()) throw UsageError("this is not for a terminal: give -o FILE");
}

}  // namespace ftrace::commands
