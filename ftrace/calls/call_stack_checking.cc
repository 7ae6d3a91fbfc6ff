// --ftrace-budget hides the calls that would tell a fiber from one that had its stack before. So
// the calls that are taken to be open in it are checked against the frames that are really there.

#include "ftrace/calls/call_stack.h"
#include "ftrace/calls/unwinder.h"

namespace ftrace {

void CallStack::check_fiber(const Position& at, const Entry& entry, CallObserver& observer) {
  const Frames calls = fiber_frames();
  if (calls.empty() || fiber_->own_part(calls).size() != calls.size()) return;
  const bool is_at_an_end = entry.function != nullptr || at.is_return;
  Unwinder unwinder(*calls.front().function, at,
                    is_at_an_end ? arch::return_slot(at.stack_pointer) : at.stack_pointer);
  size_t unchecked = calls.size();
  const auto next_is_up_to = [&](uintptr_t slot) {
    return unchecked != 0 && calls[unchecked - 1].return_slot() <= slot;
  };
  while (next_is_up_to(unwinder.slot)) unchecked--;

  size_t true_calls = calls.size();
  bool is_wrong = false;
  while (unchecked != 0 && unwinder.step() && unwinder.reaches(unwinder.slot)) {
    // These have no frame. One that has jumped away may simply be over.
    while (next_is_up_to(unwinder.slot - 1)) {
      true_calls = --unchecked;
      is_wrong |= calls[unchecked].tail_target == 0;
    }
    const Function* running = Unwinder::function_around(unwinder.return_address - 1);
    if (!next_is_up_to(unwinder.slot)) {
      is_wrong |= running != nullptr && !running->is_part && !parked_->began_late &&
                  observer.hears_every_call_of(*running);
      continue;
    }
    const Frame& call = calls[unchecked - 1];
    const bool fits = load<uintptr_t>(unwinder.slot) == call.return_address &&
                      (running == nullptr || call.tail_target != 0 ||
                       running->symbol_hash == call.function->symbol_hash);
    while (next_is_up_to(unwinder.slot)) unchecked--;
    if (!fits) true_calls = unchecked;
    is_wrong |= !fits;
  }
  close_to(fiber_depth_ - 1 + true_calls, observer);
  if (is_wrong) observer.guessed();
}

}  // namespace ftrace
