// `ftrace tree`.

#include <memory>

#include "tool/commands/commands.h"
#include "tool/commands/reading.h"
#include "tool/reader/io/messages.h"
#include "tool/reader/view/tree.h"

namespace ftrace::commands {

using namespace reader;

constexpr size_t kTreeLinesOnTerminal = 100;

Command tree_command() {
  Command command = {"tree", "The call tree of each thread, with durations",
                     "  ftrace tree run.ftrace --lines=60\n"
                     "  ftrace tree run.ftrace --under=parse_config --min=10us"};
  const auto lines = std::make_shared<std::optional<size_t>>();
  make_reader(command, [lines](const ReadRequest& request, Output& out) {
    const size_t limit = lines->value_or(out.is_terminal() ? kTreeLinesOnTerminal : kAllLines);
    if (!write_tree(request.open(), limit, out) && !lines->has_value()) {
      out.flush();
      say("this is an outline; --lines=all shows the whole tree");
    }
    return kExitSuccess;
  });
  const auto parse = [](const std::string& text) {
    return text == "all" ? kAllLines : parse_positive(text);
  };
  command.add_value("--lines", "N|all", *lines, parse, "a number above 0, or all",
                    "The N most telling lines; 100 on a terminal, else all");
  return command;
}

}  // namespace ftrace::commands
