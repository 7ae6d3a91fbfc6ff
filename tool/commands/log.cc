// `ftrace log`.

#include "tool/reader/print/log.h"
#include "tool/commands/commands.h"
#include "tool/commands/reading.h"

namespace ftrace::commands {

using namespace reader;

Command log_command() {
  Command command = {"log", "A line for each call, as --ftrace prints them",
                     "  ftrace log run.ftrace | less\n"
                     "  ftrace log run.ftrace --thread=worker --skip='std::*'"};
  make_reader(command, [](const ReadRequest& request, Output& out) {
    write_log(request.open(), out);
    return kExitSuccess;
  });
  return command;
}

}  // namespace ftrace::commands
