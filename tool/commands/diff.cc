// `ftrace diff`.

#include <memory>

#include "tool/commands/commands.h"
#include "tool/commands/reading.h"
#include "tool/reader/print/diff.h"

namespace ftrace::commands {

using namespace reader;

constexpr int kExitFlowsDiffer = 3;

Command diff_command() {
  Command command = {"diff", "What changed between two runs, and where they part",
                     "  ftrace diff before.ftrace after.ftrace\n"
                     "  ftrace diff good.log bad.log --under=main"};
  struct Options : DiffOptions {
    std::string second;
    bool exit_code = false;
    LineLimit limit;
  };
  const auto options = std::make_shared<Options>();
  const auto action = [options](const ReadRequest& request, Output& out) {
    if (request.file == "-" && options->second == "-") {
      throw UsageError("only one of A and B can be stdin");
    }
    const Selection a = request.without_values().open();
    options->lines = options->limit.on(out);
    const bool differ =
        write_diff(a, request.without_values().open(options->second), *options, out);
    return differ && options->exit_code ? kExitFlowsDiffer : kExitSuccess;
  };
  make_reader(command, action, "A");
  command.add_text("B", "", options->second, "The one to compare it with").required = true;
  command.add_flag("--exit-code", options->exit_code, "Exit with 3 if the call flows differ");
  command.add_choice("--format", options->as_json, {{"table", false}, {"json", true}},
                     "A table by default");
  using enum DiffOrder;
  command.add_choice("--sort", options->order,
                     {{"self", kSelf}, {"total", kTotal}, {"calls", kCalls}, {"name", kName}},
                     "By the change in self time by default");
  options->limit.add_to(command, "The first N functions");
  command.add_flag("--noise", options->with_noise, "Also list the changes that are within noise");
  return command;
}

}  // namespace ftrace::commands
