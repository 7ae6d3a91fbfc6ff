// `ftrace flame`.

#include "tool/reader/view/flame.h"
#include "tool/commands/commands.h"
#include "tool/commands/reading.h"

namespace ftrace::commands {

using namespace reader;

Command flame_command() {
  Command command = {"flame", "A flame graph with zoom and search, as SVG",
                     "  ftrace flame run.ftrace -o run.svg"};
  make_reader(command, [](const ReadRequest& request, Output& out) {
    refuse_terminal(out);
    write_flame(request.open(), out);
    return kExitSuccess;
  });
  return command;
}

}  // namespace ftrace::commands
