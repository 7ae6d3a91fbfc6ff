// `ftrace info`.

#include "tool/reader/print/info.h"
#include "tool/commands/commands.h"
#include "tool/commands/reading.h"

namespace ftrace::commands {

using namespace reader;

Command info_command() {
  Command command = {"info", "Command line, processes, threads, clock, events, losses and ending",
                     "  ftrace info run.ftrace"};
  make_reader(command, [](const ReadRequest& request, Output& out) {
    write_info(request.without_values().open(), out);
    return kExitSuccess;
  });
  return command;
}

}  // namespace ftrace::commands
