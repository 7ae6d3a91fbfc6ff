// Parses the `ftrace` tool's command line and prints its help.
#pragma once

#include <span>

#include "tool/commands/command.h"

namespace ftrace::commands {

// Runs the one of `commands` that the arguments name, and returns the exit status.
int run_command_line(std::span<const Command> commands, int argc, char** argv);

}  // namespace ftrace::commands
