// Gets value plans (abi/value_plan.h) from the cache or from the tool. Unlike the rest of this
// folder, it serves static programs too.
#pragma once

#include "ftrace/plans/plans.h"

namespace ftrace::plans {

// Lets the sessions ask for them. Call it before the runtime starts. It only stores pointers.
void connect_values(const Process& facts);

}  // namespace ftrace::plans
