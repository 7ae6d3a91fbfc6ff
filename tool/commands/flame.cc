// `ftrace flame`.

#include "tool/reader/view/flame.h"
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
  make_reader_of_many(command, [reversed](const ReadRequest& request, Output& out) {
    refuse_terminal(out);
    Flame flame;
    request.open_each([&](const Selection& selection) { flame.add(selection); });
    std::move(flame).write(*reversed, out);
    return kExitSuccess;
  });
  command.add_flag("--reverse", *reversed,
                   "Start from the functions that took the time, then their callers");
  return command;
}

}  // namespace ftrace::commands
