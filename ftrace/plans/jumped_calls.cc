#include "ftrace/plans/jumped_calls.h"

#include "ftrace/calls/unwinder.h"
#include "ftrace/plans/unwinding.h"

namespace ftrace::plans {

JumpedCall check_jumped_call(const Frame& call, const Position& entry) {
  constexpr size_t kMostSteps = 1024;
  Unwinder unwinder(*call.function, entry, arch::return_slot(entry.stack_pointer));
  Image other;
  for (size_t steps = 0; unwinder.slot < call.return_slot(); steps++) {
    if (unwinder.image == nullptr || steps == kMostSteps || !unwinder.reaches(unwinder.slot))
      return JumpedCall::kUnknown;
    const uintptr_t caller = in_own_function(load<uintptr_t>(unwinder.slot));
    if (unwinder.image->code_from(caller).empty()) unwinder.image = &(other = image_around(caller));
    if (!unwinder.step()) return JumpedCall::kUnknown;
  }
  return unwinder.slot == call.return_slot() ? JumpedCall::kOpen : JumpedCall::kOver;
}

}  // namespace ftrace::plans
