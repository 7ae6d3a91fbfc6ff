// `ftrace run`.

#include "tool/run/run.h"

#include <algorithm>
#include <memory>

#include "tool/commands/commands.h"
#include "tool/run/flags.h"

namespace ftrace::commands {

Command run_command() {
  Command command = {
      "run", "Trace a program, rebuilt or not, and all that it starts",
      "  ftrace run --ftrace-record=git.ftrace -- git status\n"
      "  ftrace run --ftrace-stats -- make",
      "The whole command line is: ftrace run [FLAGS] -- PROGRAM [ARGS]\n"
      "FLAGS are the runtime's, which `ftrace run --ftrace-help` lists; with none, it is "
      "--ftrace.\n"
      "It ends as the program does, or with 127 if there is none and 126 if it cannot be run."};
  const auto request = std::make_shared<run::Request>();
  command.store_rest = [request](std::vector<std::string> flags) {
    for (const std::string& flag : flags) {
      if (run::is_tracing_flag(flag)) continue;
      throw UsageError("\"" + flag + "\" is not a tracing flag");
    }
    request->flags = std::move(flags);
  };
  command.store_program = [request](std::vector<std::string> words) {
    request->command = std::move(words);
  };
  command.run = [request] {
    if (request->command.empty() && std::ranges::count(request->flags, "--ftrace-help") == 0) {
      throw UsageError("give a program to run, after --");
    }
    return run::become(*request);
  };
  return command;
}

}  // namespace ftrace::commands
