// Plans `argN/format` and `result/format` where the tool cannot be asked. It does as the tool does
// for a function with no debug information.
#pragma once

#include <span>

#include "ftrace/base/memory.h"
#include "ftrace/outputs/options.h"
#include "ftrace/values/capture.h"

namespace ftrace {

// `chosen` has a bit for each flag that names the function. Returns whether all those were served.
bool plan_by_position(std::span<const ValueFlag> flags, uint64_t chosen, Arena& arena,
                      values::FunctionValues& values);

}  // namespace ftrace
