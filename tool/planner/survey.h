// What can be traced in a module, function by function, whether it has sleds or needs a plan.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "tool/planner/code.h"

namespace ftrace::planner {

struct SurveyedFunction {
  enum Traced { kFull, kEntry, kNo };

  Address address;
  uint32_t bytes;
  Traced traced;
  Reason reason;
  std::string_view symbol = {};  // Empty if it has no name.
};

// By address. Throws a Refusal for a module that has no sleds and cannot be planned.
std::vector<SurveyedFunction> survey(const ElfModule& module, std::span<const Symbol> symbols);

}  // namespace ftrace::planner
