// Finds the leaders: every place to which control may come other than from the instruction before.
// A leader may start a window, and never lies inside one. One too many costs a little coverage, and
// one too few breaks the program, so whatever might be an address of code counts as one.
#pragma once

#include <span>

#include "tool/planner/code.h"

namespace ftrace::planner {

// Also notes in each piece what refers to it, and marks the instructions that must not move.
void mark_leaders(Code& code, std::span<const Symbol> symbols);

// The last step, once the sites have been found.
void mark_padding(Code& code);

}  // namespace ftrace::planner
