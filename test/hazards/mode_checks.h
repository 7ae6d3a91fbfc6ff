// Runs a hazard in the modes of test/modes, and checks each trace against a whole recording.
#pragma once

#include <string>

#include "test/hazards/hazard.h"
#include "test/modes/mode.h"
#include "test/support/workspace.h"

namespace ftrace::test {

struct BuiltHazard {
  const Hazard& hazard;
  const Workspace& workspace;
  std::string program;  // compiled with hook_flags()
  std::string untraced_output;
  bool has_traced_libc;
  Unrebuilt unrebuilt;
};

// `turn` picks the share of the modes.
void check_modes(const BuiltHazard& built, size_t turn);

}  // namespace ftrace::test
