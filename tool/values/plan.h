// Answers the runtime's request with a value plan (ftrace/abi/value_plan.h).
#pragma once

#include <string>

#include "tool/planner/module_file.h"
#include "tool/values/request.h"

namespace ftrace::values {

struct Plan {
  std::string bytes;
  // False if it lacks debug information that the user may yet install, so that it is not to be
  // cached.
  bool is_lasting;
};

// `name` is what messages call the module. Throws a planner::Refusal if the file is malformed.
Plan make_plan(const Request& request, planner::ModuleFile& file, std::string_view name);

}  // namespace ftrace::values
