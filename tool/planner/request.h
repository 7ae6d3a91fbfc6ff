// Gets the plan of a module's file, from the cache or by making it.
#pragma once

#include <string>

#include "tool/planner/cache.h"
#include "tool/planner/module_file.h"

namespace ftrace::planner {

// What a runtime that a tool has attached may need.
struct Wishes {
  bool with_names = false;     // It cannot read the module's symbols itself.
  bool ignores_sleds = false;  // It cannot use the module's sleds.
};

// For a file that is refused, it is a plan that says why.
std::string plan_of(ModuleFile& file, const Cache& cache, Wishes wishes = {});

}  // namespace ftrace::planner
