// The commands of the `ftrace` tool, in the order of its help. To add one, define
// `Command NAME_command()` in tool/commands/NAME.cc and give it a line here.
#pragma once

#include "tool/commands/command.h"

// clang-format off
#define FTRACE_COMMANDS(X) \
  X(run) \
  X(view) \
  X(tree) \
  X(report) \
  X(calls) \
  X(callers) \
  X(log) \
  X(flame) \
  X(export) \
  X(diff) \
  X(info) \
  X(functions) \
  X(plan) \
  X(plan_values) \
  X(attach)
// clang-format on

namespace ftrace::commands {

#define FTRACE_DECLARE_COMMAND(name) Command name##_command();
FTRACE_COMMANDS(FTRACE_DECLARE_COMMAND)
#undef FTRACE_DECLARE_COMMAND

}  // namespace ftrace::commands
