// Enforces indirect branch tracking and a shadow stack on any processor, by running a program one
// instruction at a time. Debian 12's libraries are not built for either, so a branch into one of
// them may land anywhere, and one of them may unwind the shadow stack, as longjmp does.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

#include "test/support/process.h"

namespace ftrace::test {

struct CheckedFlow {
  std::vector<std::string> violations;
  size_t steps_in_generated_code = 0;  // thunks and trampolines
  int exit_code = -1;
};

// Checks the main thread from when the program raises SIGSTOP until it exits or does so again.
CheckedFlow check_flow(const Arguments& command, const std::filesystem::path& directory);

}  // namespace ftrace::test
