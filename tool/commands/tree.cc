// `ftrace tree`.

#include <memory>

#include "tool/commands/commands.h"
#include "tool/commands/reading.h"
#include "tool/reader/view/tree.h"

namespace ftrace::commands {

using namespace reader;

Command tree_command() {
  Command command = {"tree", "The call tree of each thread, with durations",
                     "  ftrace tree run.ftrace --lines=60\n"
                     "  ftrace tree run.ftrace --under=parse_config --min=10us"};
  const auto lines = std::make_shared<LineLimit>();
  make_reader(command, [lines](const ReadRequest& request, Output& out) {
    if (!write_tree(request.open(), lines->on(out), out)) lines->note_cut(out, "the whole tree");
    return kExitSuccess;
  });
  lines->add_to(command, "The N most telling lines");
  return command;
}

}  // namespace ftrace::commands
