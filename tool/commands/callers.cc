// `ftrace callers`.

#include "tool/reader/print/callers.h"

#include <memory>

#include "tool/commands/commands.h"
#include "tool/commands/reading.h"

namespace ftrace::commands {

using namespace reader;

Command callers_command() {
  Command command = {"callers", "Who calls some functions, how often and for how long",
                     "  ftrace callers run.ftrace 'lock_*'\n"
                     "  ftrace callers run.ftrace flush --min=1ms --lines=20"};
  const auto globs = std::make_shared<std::string>();
  const auto lines = std::make_shared<LineLimit>();
  make_reader(command, [globs, lines](const ReadRequest& request, Output& out) {
    if (!write_callers(request.without_values().open(), *globs, lines->on(out), out))
      lines->note_cut(out, "every caller");
    return kExitSuccess;
  });
  command.add_text("GLOB", "", *globs, "The functions, as for --only").required = true;
  lines->add_to(command, "The N most telling lines");
  return command;
}

}  // namespace ftrace::commands
