// Writes a unit's trampolines, and the windows that lead to them.
#pragma once

#include <span>

#include "tool/planner/placement.h"
#include "tool/planner/plan_file.h"

namespace ftrace::planner {

// Adds the unit's records to the plan. It must have a site.
void write_unit(const Code& code, const Unit& unit, std::span<const Step> steps, PlanParts& parts);

}  // namespace ftrace::planner
