// Runs of a random program under --ftrace-budget.
#pragma once

#include "test/modes/mode.h"

namespace ftrace::test {

// A recording lacks only the calls that it says were dropped.
void check_budget(const Workspace& workspace, const Unrebuilt& unrebuilt);

}  // namespace ftrace::test
