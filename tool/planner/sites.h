// Finds each unit's entry, exits, system calls, return sites and landings.
#pragma once

#include <vector>

#include "tool/planner/units.h"

namespace ftrace::planner {

// Fills in each unit's sites, and the reasons for those that it cannot have. It also finds the
// opaque pieces.
void find_sites(Code& code, std::vector<Unit>& units);

}  // namespace ftrace::planner
