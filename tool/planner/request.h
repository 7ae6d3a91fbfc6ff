// Gets the plan of a module's file, from the cache or by making it.
#pragma once

#include <string>

#include "tool/planner/cache.h"
#include "tool/planner/module_file.h"

namespace ftrace::planner {

// For a file that is refused, it is a plan that says why. `with_names` is for a runtime that cannot
// read the module's symbols itself.
std::string plan_of(ModuleFile& file, const Cache& cache, bool with_names = false);

}  // namespace ftrace::planner
