// Runs of a random program under --ftrace-skip.
#pragma once

#include "test/modes/mode.h"

namespace ftrace::test {

// The log of a run that hides some functions has the other calls of a whole recording.
void check_skipping(const Workspace& workspace, const Unrebuilt& unrebuilt, uint64_t seed);

}  // namespace ftrace::test
