#include "ftrace/plans/jumped_calls.h"

#include "ftrace/calls/unwinder.h"

namespace ftrace::plans {

JumpedCall check_jumped_call(const Frame& call, const Position& entry) {
  constexpr size_t kMostSteps = 1024;
  Unwinder unwinder(*call.function, entry, arch::return_slot(entry.stack_pointer));
  unwinder.goes_anywhere = true;
  for (size_t steps = 0; unwinder.slot < call.return_slot(); steps++) {
    if (steps == kMostSteps || !unwinder.step()) return JumpedCall::kUnknown;
  }
  return unwinder.slot == call.return_slot() ? JumpedCall::kOpen : JumpedCall::kOver;
}

}  // namespace ftrace::plans
