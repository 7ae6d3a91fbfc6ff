// `ftrace flame`.

#include "tool/reader/print/flame.h"
#include <memory>

#include "tool/commands/commands.h"
#include "tool/commands/reading.h"

namespace ftrace::commands {

using namespace reader;

Command flame_command() {
  Command command = {"flame", "A flame graph with zoom and search, as SVG",
                     "  ftrace flame run.ftrace -o run.svg\n"
                     "  ftrace flame runs/*.ftrace --reverse -o hot.svg"};
  const auto reversed = std::make_shared<bool>(false);
  const auto choice = std::make_shared<ValueChoice>();
  make_reader_of_many(command, [reversed, choice](const ReadRequest& request, Output& out) {
    refuse_terminal(out);
    if (choice->by) out.keep_private();
    Flame flame(*choice);
    request.without_values().open_each([&](const Selection& selection) { flame.add(selection); });
    std::move(flame).write(*reversed, out);
    return kExitSuccess;
  });
  command.add_flag("--reverse", *reversed,
                   "Start from the functions that took the time, then their callers");
  add_value_name(command, "--by", choice->by, "A frame for each of these values of a function");
  return command;
}

}  // namespace ftrace::commands
