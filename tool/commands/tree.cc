// `ftrace tree`.

#include <memory>

#include "ftrace/format/units.h"
#include "tool/commands/commands.h"
#include "tool/commands/reading.h"
#include "tool/reader/print/tree.h"

namespace ftrace::commands {

using namespace reader;

namespace {

SlowFilter parse_slow(const std::string& text) {
  const size_t colon = text.rfind(':');
  const bool has_globs = colon != 0 && colon != std::string::npos;
  const std::optional<uint64_t> threshold_ns =
      has_globs ? parse_duration(text.substr(colon + 1)) : std::nullopt;
  if (!threshold_ns) {
    throw UsageError("--slow: \"" + text +
                     "\" is not a glob, a colon and a duration, like handle:2ms");
  }
  return {text.substr(0, colon), *threshold_ns};
}

}  // namespace

Command tree_command() {
  Command command = {"tree", "The call tree of each thread, with durations",
                     "  ftrace tree run.ftrace --lines=60\n"
                     "  ftrace tree run.ftrace --under=parse_config --min=10us\n"
                     "  ftrace tree run.ftrace --slow=handle_request:2ms"};
  const auto lines = std::make_shared<LineLimit>();
  const auto slow = std::make_shared<std::vector<std::string>>();
  make_reader(command, [lines, slow](ReadRequest request, Output& out) {
    for (const std::string& text : *slow) request.filters.slow.push_back(parse_slow(text));
    if (!write_tree(request.open(), lines->on(out), out)) lines->note_cut(out, "the whole tree");
    return kExitSuccess;
  });
  lines->add_to(command, "The N most telling lines");
  command.add_list("--slow", "GLOB:DURATION", *slow,
                   "Each such call that lasts this long, and what other threads did");
  return command;
}

}  // namespace ftrace::commands
