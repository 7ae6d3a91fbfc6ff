// A plan lacks the return sites that did not fit. So a call that has jumped to code with no sleds
// may have ended unseen. If its caller is hidden, its return address may lie untouched inside some
// later frame, and only the unwind tables tell that from a call that is still open.
#pragma once

#include "ftrace/calls/call_stack.h"

namespace ftrace::plans {

// As CallStack::check_jumped_call.
JumpedCall check_jumped_call(const Frame& call, const Position& entry);

}  // namespace ftrace::plans
