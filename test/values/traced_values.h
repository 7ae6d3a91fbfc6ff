// Runs a program with flags for values, and reads its log.
#pragma once

#include <string>
#include <vector>

#include "test/support/workspace.h"

namespace ftrace::test {

struct TracedValues {
  std::vector<std::string> calls;     // The text of each FUN and RET line.
  std::vector<std::string> messages;  // With no "ftrace: ".
  std::string out;
};

// Through `ftrace run`, with a cache in the workspace. Throws if the program fails.
TracedValues trace_values(const Workspace& space, const std::string& program,
                          const Arguments& flags);

}  // namespace ftrace::test
