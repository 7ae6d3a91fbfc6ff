// `ftrace diff`.

#include <memory>

#include "tool/commands/commands.h"
#include "tool/commands/reading.h"
#include "tool/reader/view/diff.h"

namespace ftrace::commands {

using namespace reader;

constexpr int kExitFlowsDiffer = 3;

Command diff_command() {
  Command command = {"diff", "What changed between two runs, and where they part",
                     "  ftrace diff before.ftrace after.ftrace\n"
                     "  ftrace diff good.log bad.log --under=main"};
  struct Options {
    std::string second;
    bool exit_code = false;
  };
  const auto options = std::make_shared<Options>();
  const auto action = [options](const ReadRequest& request, Output& out) {
    if (request.file == "-" && options->second == "-") {
      throw UsageError("only one of A and B can be stdin");
    }
    const Selection a = request.open();
    const bool differ = write_diff(a, request.open(options->second), out);
    return differ && options->exit_code ? kExitFlowsDiffer : kExitSuccess;
  };
  make_reader(command, action, "A");
  command.add_text("B", "", options->second, "The one to compare it with").required = true;
  command.add_flag("--exit-code", options->exit_code, "Exit with 3 if the call flows differ");
  return command;
}

}  // namespace ftrace::commands
