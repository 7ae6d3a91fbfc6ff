// How a CallStack follows its thread from one stack to another. No switch is ever seen: it shows
// only in the stack pointer of the next event.

#include <algorithm>
#include <utility>

#include "ftrace/calls/call_stack.h"
#include "ftrace/calls/reentry_guard.h"

namespace ftrace {
namespace {

// Two calls that are further apart are on different stacks, unless one has made the other itself.
constexpr uintptr_t kLargestUnseenFrames = 1 << 20;

}  // namespace

void CallStack::note_fiber_stack(StackRange stack, const Position& at, CallObserver& observer) {
  if (parked_ == nullptr || stack.bottom >= stack.top) return;
  if (fiber_ != nullptr && stack.holds(fiber_->root) && !stack.holds(at.stack_pointer))
    suspend(observer);
  parked_->renew(stack.bottom, stack.top);
  if (home_.holds(stack.bottom)) lend_stack(stack);
}

void CallStack::lend_stack(StackRange stack) {
  take_back_stacks({}, 0);
  if (!is_at_home(stack.bottom) && !is_at_home(stack.top - 1)) return;
  size_t lender = home_depth();
  while (lender != 0 && base_[lender].stack_pointer < stack.top) lender--;
  LentStack* const end = lent_ + lent_count_;
  LentStack* place = lent_;
  while (place != end && place->depth < lender) place++;
  if (place != end && place->depth == lender) {
    // No open call lies between two arrays of one lender.
    place->range = {std::min(place->range.bottom, stack.bottom),
                    std::max(place->range.top, stack.top)};
  } else if (lent_count_ != kMaxLenders) {
    std::copy_backward(place, end, end + 1);
    *place = {stack, lender, base_[lender].stack_pointer, base_[lender].function};
    lent_count_++;
  }
  // The fast paths must now look at each call as closely as they do in a fiber.
  near_bytes_ = Frame::kNearBytesInFiber;
  readable_gap_ = 0;
}

bool CallStack::is_at_home(uintptr_t stack_pointer) {
  for (const LentStack& lent : std::span(lent_, lent_count_)) {
    if (lent.range.holds(stack_pointer)) return false;
  }
  return home_.holds(stack_pointer);
}

// Forgets the lent stacks that have gone, innermost first. The function that owns such an array may
// be untraced. Its end then shows as an event above the array, or as a call by the lender whose
// frame lies inside the array.
void CallStack::take_back_stacks(const Position& at, uintptr_t return_address) {
  for (; lent_count_ != 0; lent_count_--) {
    const LentStack& lent = lent_[lent_count_ - 1];
    const Frame& lender = base_[std::min(lent.depth, home_depth())];
    const uintptr_t pointer = at.stack_pointer;
    const bool has_gone = lender.stack_pointer != lent.stack_pointer ||
                          lender.function != lent.function ||
                          (pointer >= lent.range.top && is_at_home(pointer)) ||
                          (lent.range.holds(pointer) && return_address != 0 && &lender == top_ &&
                           lender.function->made_call(return_address));
    if (!has_gone) return;
  }
  if (fiber_ == nullptr) come_home();
}

bool CallStack::may_be_in_fiber(uintptr_t stack_pointer) {
  return !is_at_home(stack_pointer) && !signal_stack_.holds(stack_pointer);
}

Frames CallStack::fiber_frames() const {
  Frame* first = base_ + fiber_depth_;
  if (fiber_ == nullptr || first > top_ || first->stack_pointer != fiber_->root) return {};
  return {first, top_ + 1};
}

Fiber* CallStack::fiber_of(const Frame& frame) const {
  const Frames frames = fiber_frames();
  return static_cast<size_t>(&frame - frames.data()) < frames.size() ? fiber_ : nullptr;
}

// The walk stays within one array of frames, even if the thread moves on to a larger one.
Frames CallStack::peek_fiber(uintptr_t root) const {
  Frame* const top = __atomic_load_n(&top_, __ATOMIC_ACQUIRE);
  Frame* first = top;
  // Below the base frame there are zeros.
  while (first->stack_pointer != root && first->stack_pointer != 0) first--;
  if (first->stack_pointer != root) return {};
  while (first[-1].stack_pointer == root) first--;
  return {first, top + 1};
}

// A call that the filters hide reads no clock, so its start time is stale and is cleared here.
void CallStack::forget_hidden_starts(const Frame* first, Frames copies) const {
  for (Frame& copy : copies) {
    if ((first <= floor_ || first > ceiling_) && copy.start_ticks != Frame::kFailedTest)
      copy.start_ticks = 0;
    first++;
  }
}

void CallStack::lose_fiber(const Frame* first, Frames copies) const {
  forget_hidden_starts(first, copies);
  // The fiber may come back before this thread has had an event, and then fit the fast paths.
  if (guard_ != nullptr) guard_->set_key(ReentryGuard::kNoKey);
}

// The fiber's outermost call must be the next to be opened. `fiber` is null if there was no memory
// for its record.
void CallStack::run_fiber(Fiber* fiber) {
  fiber_depth_ = depth() + 1;
  near_bytes_ = Frame::kNearBytesInFiber;
  readable_gap_ = 0;
  store_in_order(fiber_, fiber);
}

void CallStack::come_home() {
  if (lent_count_ != 0) return;
  near_bytes_ = Frame::kNearBytes;
  readable_gap_ = home_.is_probed || parked_ == nullptr ? 0 : near_bytes_ - sizeof(uintptr_t);
}

void CallStack::suspend(CallObserver& observer) {
  if (fiber_ == nullptr) return;
  const Frames frames = fiber_frames();
  if (frames.empty()) unseen_callers_at_ = fiber_->root;
  forget_hidden_starts(frames.data(), frames);
  Fiber& fiber = *fiber_;
  store_in_order(fiber_, nullptr);
  const bool is_parked = parked_->park(fiber, frames, observer.ticks);
  for (size_t i = 0; i < frames.size(); i++) {
    close_top(is_parked ? Closing::kParked : Closing::kMoved, observer);
  }
  come_home();
}

// An event lies well below the running fiber's innermost call. Either there are large frames in
// between, or the thread has switched to a fiber that has no parked calls.
bool CallStack::is_on_other_stack(Frames running, const Position& at, uintptr_t return_address,
                                  Link link) const {
  const uintptr_t stack_pointer = at.stack_pointer;
  const Frame& innermost = running.back();
  const uintptr_t gap = innermost.stack_pointer - stack_pointer;
  if (gap >= kLargestFrame) return true;
  if (gap < Frame::kNearBytesInFiber) return false;
  if (link != Link::kNone) return link == Link::kDisproved;
  // The returning call's entry was not seen, so it cannot be inside a call whose entry was.
  if (at.is_return && !parked_->misses_calls)
    return parked_->began_late || gap >= kLargestUnseenFrames;
  if (return_address == 0)
    return gap >= kLargestUnseenFrames && stack_pointer + Frame::kNearBytes < fiber_->lowest;
  const bool is_first_call =
      parked_->is_start(return_address) &&
      (gap >= Frame::kNearBytes || return_address == running.front().return_address);
  if (gap >= kLargestUnseenFrames && (is_first_call || parked_->began_late)) return at.is_current;
  return (gap >= kLargestUnseenFrames ? at.is_current : is_first_call) &&
         !seems_to_come_from(innermost, at);
}

// Whether an entry under these calls, from a place at which fibers have begun, begins a new fiber
// in their memory. The previous fiber may have ended inside them, and left its return addresses
// where they were. This is used where the unwind tables give no answer.
bool CallStack::is_next_fiber(Frames above, const Position& at, const Entry& entry) const {
  // In a trace that began late, what was taken for a first call may be a recursion.
  if (entry.function == above[0].function && !parked_->misses_calls &&
      (!parked_->began_late || (entry.return_address == above[0].return_address &&
                                !seems_to_come_straight_from(above.back(), at)))) {
    return true;
  }
  return above.size() == 1 &&
         (is_overwritten(above[0], at, true) || !may_be_calling(above[0], at.stack_pointer));
}

bool CallStack::follows_unseen_callers(uintptr_t stack_pointer, uintptr_t reach) const {
  return parked_->began_late && unseen_callers_at_ - stack_pointer + reach < 2 * reach;
}

// A signal may come as a new fiber begins on the running one's stack, just before its first call.
void CallStack::suspend_if_replaced(const Position& at, CallObserver& observer) {
  const Frames running = fiber_frames();
  if (!running.empty() && is_overwritten(running.front(), at, true)) suspend(observer);
}

void CallStack::begin_fiber(const Position& at, uintptr_t return_address, CallObserver& observer) {
  const bool is_guess = guessed_at_ == at.stack_pointer;
  suspend(observer);
  // A handler may just as well have interrupted a fiber that was not recognised.
  if (!at.enters_signal_handler) parked_->note_root(at.stack_pointer);
  run_fiber(parked_->begin(at.stack_pointer, *this, run_));
  // If the fiber was already running when tracing began, its first traced call says nothing about
  // where fibers begin.
  const bool was_under_way = (parked_->began_late && unseen_callers_at_ == kAnywhere) ||
                             follows_unseen_callers(at.stack_pointer, ParkedCalls::kReach);
  if (!at.enters_signal_handler && !was_under_way && !is_guess) parked_->note_start(return_address);
  unseen_callers_at_ = was_under_way ? at.stack_pointer : 0;
}

// Parks the running fiber if the thread has left it, and resumes the one that it has come to.
// False if no open call is on the stack that it is on now.
bool CallStack::follow_switch(const Position& at, const Entry& entry, CallObserver& observer) {
  const uintptr_t pointer = at.stack_pointer;
  const uintptr_t return_address = entry.return_address;
  if (is_at_home(pointer)) {
    suspend(observer);
    unseen_callers_at_ = 0;
    return true;
  }
  // The running fiber's calls that the event may be inside of.
  const Frames running = fiber_ != nullptr ? fiber_->own_part(fiber_frames()) : Frames();
  const uintptr_t least = pointer + (return_address != 0 ? 1 : 0);
  auto outside = running.end();
  while (outside != running.begin() && outside[-1].stack_pointer < least) outside--;
  const bool is_inside = fiber_ != nullptr && outside != running.begin();
  const bool is_below = is_inside && outside == running.end() && !is_near_top(pointer) &&
                        running.back().stack_pointer != pointer;
  // Where stacks are copied in and out, another fiber has the same addresses.
  const bool is_replaced =
      is_inside && outside[-1].tail_target == 0 && is_overwritten(outside[-1], at, false);
  // A new fiber may begin in the memory of these calls. With a filter, any call may be its first.
  const bool is_indirect = is_inside && return_address != 0 && at.is_current &&
                           !outside[-1].function->made_call(return_address);
  const bool may_be_first = is_indirect && parked_->is_start(return_address);
  const Link far_link =
      may_be_first || (is_indirect && !is_below && parked_->misses_calls)
          ? parked_->link_to(*fiber_, outside[-1], at, return_address, Walk::kShort)
          : Link::kNone;
  const bool is_in_doubt = may_be_first && far_link == Link::kNone;
  const bool is_successor = far_link == Link::kDisproved ||
                            (is_in_doubt && is_next_fiber({running.begin(), outside}, at, entry));
  const bool seems_to_stay = is_inside && !is_below && !is_replaced && !is_successor;
  // A fiber that is copied in may agree with all the return addresses that are checked.
  if (seems_to_stay &&
      (return_address == 0 || !at.is_current || outside[-1].function->made_call(return_address))) {
    return true;
  }
  if (!running.empty() && running.back().stack_pointer == pointer &&
      running.back().tail_target != 0)
    return true;

  // Calls that are parked on the running fiber's own stack belong to a dead fiber.
  uintptr_t limit = seems_to_stay ? fiber_->root + Frame::kNearBytesInFiber : UINTPTR_MAX;
  if (is_below && !is_replaced) {
    limit = std::min(running.back().stack_pointer, fiber_->root - Frame::kNearBytesInFiber);
  }
  const bool must_be_direct = seems_to_stay || follows_unseen_callers(pointer, Frame::kNearBytes);
  const bool may_stay =
      is_below && !is_replaced && running.back().stack_pointer - pointer < kLargestUnseenFrames;
  Link link = may_stay
                  ? parked_->link_to(*fiber_, running.back(), at, return_address, Walk::kDirect)
                  : Link::kNone;
  ParkedCalls::Arrival arrival = {at,
                                  return_address,
                                  limit,
                                  may_stay ? &running.back() : nullptr,
                                  must_be_direct,
                                  link == Link::kLikely ? fiber_ : nullptr};
  Fiber* fiber = link != Link::kProven ? parked_->resume(arrival, *this, run_) : nullptr;
  // A return site that ends no call is too little evidence of which fiber is running.
  if (fiber == nullptr && at.return_site != 0) return false;
  if (fiber == nullptr && is_below && link == Link::kNone) {
    const Walk walk = may_stay ? Walk::kShort : Walk::kWhole;
    link = parked_->link_to(*fiber_, running.back(), at, return_address, walk);
  }
  if (fiber == nullptr && is_inside && !is_successor &&
      !(is_below && is_on_other_stack(running, at, return_address, link))) {
    const bool is_sure =
        may_stay && (link > Link::kNone || running.back().function->made_call(return_address));
    if (is_sure) parked_->extend(*fiber_, pointer);
    const bool is_guess = arrival.is_guess || (is_in_doubt && !is_replaced) ||
                          (may_stay && !is_sure && return_address != 0 && at.is_current &&
                           fiber_->may_end_above(pointer) &&
                           pointer + arch::kPageBytes <= running.back().stack_pointer &&
                           !seems_to_come_from(running.back(), at));
    // A loop in code with no sleds may call from the same place any number of times.
    if (is_guess && std::exchange(guessed_at_, pointer) != pointer) observer.guessed();
    return true;
  }
  // Before it counts as a new fiber, the unwind tables are followed as far as they go.
  if (fiber == nullptr && at.is_current && entry.function != nullptr) {
    arrival.entered = entry.function;
    fiber = parked_->resume(arrival, *this, run_);
  }
  const bool is_guess = arrival.is_guess && (fiber != nullptr || arrival.entered != nullptr);
  switch_to(fiber, pointer, is_guess, observer);
  if (fiber == nullptr && return_address == 0 && at.is_current) unseen_callers_at_ = pointer;
  return fiber != nullptr;
}

// With no `fiber`, it only parks the running one.
void CallStack::switch_to(Fiber* fiber, uintptr_t stack_pointer, bool is_guess,
                          CallObserver& observer) {
  suspend(observer);
  // The last calls on the thread's own stack may have ended unseen before the switch.
  while (top_ > base_ && is_overwritten(*top_, {stack_pointer}, top_->tail_target != 0))
    close_chain(observer);
  if (fiber != nullptr) {
    unseen_callers_at_ = 0;
    run_fiber(fiber);
    for (const Frame& call : fiber->parked()) open(call, fiber, observer);
    observer.resumed();
  }
  if (is_guess) observer.guessed();
  guessed_at_ = is_guess ? stack_pointer : 0;
}

// A handler that is not traced has no call to park, and its stack may no longer be the thread's. If
// an entry has come from one, this gives its context, and sets `handlers` to its stack.
const ucontext_t* CallStack::find_hidden_handler(const Position& at, const Entry& entry,
                                                 StackRange& handlers) {
  if (parked_ == nullptr || entry.function == nullptr || at.enters_signal_handler) return nullptr;
  const bool is_worth_a_walk =
      handlers.holds(at.stack_pointer)
          ? !handlers.holds(top_->stack_pointer)
          : parked_->misses_calls && SignalStack::changes != 0 && !is_at_home(at.stack_pointer);
  const ucontext_t* context = is_worth_a_walk ? context_above(*entry.function, at) : nullptr;
  if (context != nullptr) handlers = range_of(context->uc_stack);
  return context;
}

// Either a signal has come, or a handler that switched to another stack goes on. Its calls are then
// parked with the fiber that it interrupted, or else are still open under the running one.
void CallStack::reach_signal_stack(const Position& at, const Entry& entry, StackRange handlers,
                                   const ucontext_t* hidden, CallObserver& observer) {
  if (parked_ == nullptr) return;
  if (!at.enters_signal_handler) {
    ParkedCalls::Arrival arrival = {at, entry.return_address, handlers.top};
    Fiber* fiber = parked_->resume(arrival, *this, run_);
    if (fiber != nullptr || handlers.holds(base_[home_depth()].stack_pointer))
      return switch_to(fiber, at.stack_pointer, arrival.is_guess, observer);
    if (hidden != nullptr) {
      Position signal = at;
      signal.interrupted_at = arch::stack_pointer_of(*hidden);
      settle_interrupted(signal, arch::saved_instruction_of(*hidden), observer);
    }
  }
  if (fiber_ != nullptr) parked_->note_handler(*fiber_, handlers, at.stack_pointer);
}

}  // namespace ftrace
