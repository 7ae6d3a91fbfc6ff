// The bytes that a plan writes into its module, and where they send a thread that stands in them.
#pragma once

#include <span>

#include "tool/planner/placement.h"
#include "tool/planner/plan_file.h"

namespace ftrace::planner {

// A step, with its trampoline.
struct Copy : Step {
  const Site* arrival = nullptr;
  const Site* action = nullptr;
  Address falls_into = 0;
  bool stays = false;  // It is a jcc, and only its target changes.
  uint32_t entry = 0;  // The offset in the plan that its entrance leads to.
  uint32_t body = 0;   // The offset just past the arrival's sled, if it has one.
};

// Adds the windows and the moves of the plan's last unit.
void write_patches(const Code& code, std::span<const Copy> copies, PlanParts& parts);

}  // namespace ftrace::planner
