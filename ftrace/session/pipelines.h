// A pipeline is the fast paths compiled for one TraceShape, with the stubs that lead to them. It is
// chosen when the sleds are patched, so an output that is not in use costs no test. The less usual
// shapes share one that has a test for each output.
#pragma once

#include <cstddef>

#include "ftrace/calls/clock.h"
#include "ftrace/patch/thunk_block.h"
#include "ftrace/session/output_list.h"

namespace ftrace {

struct Pipeline {
  size_t index;  // Of its key in the ProcessPage. It is 0 for the generic path.
  Stubs stubs;
};

// `has_scope` says whether --ftrace-under or --ftrace-depth may hide calls, and `has_filter`
// whether some functions may be left untraced.
Pipeline choose_pipeline(TraceShape shape, bool has_scope, bool has_filter);
Pipeline generic_pipeline();
// Call it before any sled is turned on with the pipeline's stubs.
void use_pipeline(const Pipeline& pipeline);

// For the functions that have values. `is_plain` says that nothing else is special about them.
Stubs stubs_with_values(Stubs generic, bool is_plain);

}  // namespace ftrace
