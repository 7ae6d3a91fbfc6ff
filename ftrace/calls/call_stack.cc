#include "ftrace/calls/call_stack.h"

#include <algorithm>
#include <utility>

#include "ftrace/base/bytes.h"
#include "ftrace/base/critical_section.h"
#include "ftrace/base/host.h"
#include "ftrace/base/signal_order.h"
#include "ftrace/base/system.h"
#include "ftrace/patch/return_sites.h"

namespace ftrace {
namespace {

// The base frame's function.
constexpr Function kNoFunction = {};

PlannedPlace planned(uintptr_t address) {
  return planned_place != nullptr ? planned_place(address) : PlannedPlace::kNone;
}

// Whether a return to this address makes an event.
bool is_return_seen(uintptr_t address) {
  return planned(address) == PlannedPlace::kReturnSiteOn ||
         (AwaitedSites::may_have(address) && is_return_site_on(address));
}

}  // namespace

void CallStack::reset(HomeStack home, ParkedCalls* parked, uint32_t run, ReentryGuard* guard) {
  forget_calls();
  fill(*base_, arch::as_seen_by_stub(home.top), load<uintptr_t>(home.top), &kNoFunction, 0);
  set_scope(0, kMaxDepth);
  home_ = home;
  signal_stack_ = {};
  changing_depth_ = 0;
  cannot_grow_ = false;
  rise_count_ = 0;
  parked_ = parked;
  least_relaying_target_ = parked != nullptr && parked->misses_calls ? 1 : kAnyTarget;
  doubts_jumps_ = parked != nullptr && parked->lacks_return_sites;
  run_ = run;
  guard_ = guard;
  unseen_callers_at_ = kAnywhere;
  lent_count_ = 0;
  come_home();
}

void CallStack::forget_calls() {
  if (fiber_ != nullptr) parked_->park(*fiber_, {}, 0);
  fiber_ = nullptr;
  top_ = base_;
}

void CallStack::free_memory() {
  while (growth_ != nullptr) {
    const Growth growth = *growth_;
    sys::unmap(growth_, growth.bytes);
    growth_ = growth.previous;
  }
}

void CallStack::set_scope(size_t depth, size_t levels) {
  floor_ = base_ + depth;
  ceiling_ = floor_ + std::min<size_t>(levels, last_ - floor_);
  levels_ = levels;
}

// Whether the frame's return address has been overwritten. False if that cannot be determined. With
// `may_ask`, the kernel is asked about memory that may have gone.
bool CallStack::is_overwritten(const Frame& frame, const Position& at, bool may_ask) const {
  const uintptr_t slot = frame.return_slot();
  if (!at.is_current) return false;
  if ((slot ^ arch::return_slot(at.stack_pointer)) < arch::kPageBytes ||
      (!home_.is_probed && home_.top - slot <= home_.top - home_.bottom)) {
    return load<uintptr_t>(slot) != frame.return_address;
  }
  return may_ask && !sys::may_hold(slot, frame.return_address);
}

// The depth of the open call nearest at or above `stack_pointer`; the innermost, in a tail chain.
size_t CallStack::depth_of_owner(uintptr_t stack_pointer) {
  while (rise_count_ != 0) {
    const Frame* rise = base_ + rises_[rise_count_ - 1];
    if (rise <= top_ && rise->stack_pointer > rise[-1].stack_pointer) break;
    rise_count_--;
  }
  const Frame* owner = nullptr;
  const Frame* end = top_ + 1;
  for (size_t rise = rise_count_ + 1; rise-- > 0;) {
    const Frame* first = base_ + (rise != 0 ? rises_[rise - 1] : 0);
    const Frame* below = std::partition_point(
        first, end, [&](const Frame& frame) { return frame.stack_pointer >= stack_pointer; });
    if (below != first && (owner == nullptr || below[-1].stack_pointer < owner->stack_pointer)) {
      owner = below - 1;
    }
    end = first;
  }
  if (owner != nullptr) return owner - base_;
  // The event is above every open call. So it is on a new stack, and belongs under the running
  // call.
  return rise_count_ < kMaxRises ? depth() : rises_[kMaxRises - 1] - 1;
}

void CallStack::close_to(size_t depth, CallObserver& observer) {
  while (top_ > base_ + depth) close_top(Closing::kUnwound, observer);
}

// The first of the tail calls that have led to the top frame, or else that frame.
const Frame* CallStack::first_of_chain() const {
  const Frame* first = top_;
  while (first - 1 > base_ && first[-1].stack_pointer == top_->stack_pointer) first--;
  return first;
}

void CallStack::close_chain(CallObserver& observer) {
  close_to(first_of_chain() - 1 - base_, observer);
}

// For an entry below the top call. Code that calls back does so again and again from one place, so
// the last answer is remembered.
bool CallStack::has_returned_unseen(const Position& at, uintptr_t return_address,
                                    CallObserver& observer) {
  if (!doubts_jumps_ || top_->tail_target == 0 || return_address == 0 || at.registers == nullptr ||
      !at.is_current || at.enters_signal_handler || !is_under_top_at_home(at.stack_pointer) ||
      is_return_seen(top_->return_address)) {
    return false;
  }
  // The returns of a hidden function are on if a traced one may jump to it.
  const Module* module = top_->function->module;
  if (module != nullptr && module->is_linked && module->trampolines != nullptr &&
      never_jumps_away(*module, top_->tail_target & ~Frame::kRelayed)) {
    return false;
  }
  const uintptr_t entry = at.stack_pointer + 3 * return_address + 5 * top_->stack_pointer;
  if (std::exchange(trusted_entry_, entry) == entry) return false;
  const JumpedCall call = check_jumped_call(*top_, at);
  if (call == JumpedCall::kUnknown) observer.guessed();
  if (call == JumpedCall::kOver) trusted_entry_ = 0;
  return call == JumpedCall::kOver;
}

// A call whose return address has been overwritten is over, though the stack is deeper again now.
void CallStack::close_overwritten(const Position& at, uintptr_t return_address,
                                  CallObserver& observer) {
  while (top_ > base_ && top_->stack_pointer > at.stack_pointer) {
    // Asking the kernel takes a system call, so an event that plainly fits does not ask.
    const bool is_in_doubt = top_->tail_target != 0 ||
                             (return_address != 0 && !top_->function->made_call(return_address));
    // Where some of a function's calls are hidden, the entry may come from an inner one of those.
    const bool has_returned =
        return_address != 0 && is_over(top_, at.stack_pointer, return_address) &&
        !(parked_ != nullptr && parked_->misses_recursions && is_return_seen(top_->return_address));
    if (!has_returned && !is_overwritten(*top_, at, is_in_doubt) &&
        !has_returned_unseen(at, return_address, observer)) {
      return;
    }
    close_chain(observer);
  }
}

void CallStack::settle(const Position& at, CallObserver& observer, const Entry& entry) {
  if (fiber_ != nullptr && (fiber_frames().empty() || has_lost_fiber())) suspend(observer);
  const bool is_near = is_near_top(at.stack_pointer);
  if (!is_near && (at.enters_signal_handler || signal_stack_.found_at != SignalStack::changes)) {
    const bool has_context = at.enters_signal_handler && at.is_current && at.registers != nullptr;
    signal_stack_ =
        SignalStack::find(has_context ? &at.registers->interrupted().uc_stack : nullptr);
  }
  // A fiber may go on in a handler after its thread has been given another signal stack.
  StackRange handlers = fiber_ != nullptr && fiber_->signal_stack.holds(top_->stack_pointer) &&
                                fiber_->signal_stack.holds(at.stack_pointer)
                            ? fiber_->signal_stack
                            : signal_stack_;
  const ucontext_t* hidden = is_near ? nullptr : find_hidden_handler(at, entry, handlers);
  // A handler's stack may be anywhere, even within a caller's frame. Going there ends no call.
  if (handlers.holds(at.stack_pointer)) {
    if (!handlers.holds(top_->stack_pointer))
      reach_signal_stack(at, entry, handlers, hidden, observer);
    while (top_ > base_ && handlers.holds(top_->stack_pointer) &&
           top_->stack_pointer < at.stack_pointer) {
      close_top(Closing::kUnwound, observer);
    }
  } else {
    if (at.enters_signal_handler && at.stack_pointer >= top_->stack_pointer + Frame::kNearBytes)
      return;
    if (lent_count_ != 0) take_back_stacks(at, entry.return_address);
    const bool may_switch = (!is_near || fiber_ != nullptr || lent_count_ != 0) &&
                            parked_ != nullptr && !at.enters_signal_handler;
    if (may_switch && !follow_switch(at, entry, observer)) return;
    if (!is_near_top(at.stack_pointer)) {
      const bool leaves_handler = signal_stack_.holds(top_->stack_pointer);
      if (at.stack_pointer >= top_->stack_pointer + arch::kPageBytes && !leaves_handler)
        risen_to_ = at.stack_pointer;
      close_to(depth_of_owner(at.stack_pointer), observer);
    }
  }
  close_overwritten(at, entry.return_address, observer);
}

// On glibc, a system call's frame lies one word into the red zone.
void CallStack::settle_interrupted(const Position& signal, uintptr_t instruction,
                                   CallObserver& observer) {
  Position at = {arch::as_seen_by_stub(signal.interrupted_at), false};
  if (top_->function->is_system_call && top_->return_slot() == at.stack_pointer)
    at.stack_pointer = top_->stack_pointer;
  if (signal.is_current) at.instruction = instruction;
  settle(at, observer);
  // No tables are followed from here, and all that a fiber has called of late may be hidden.
  if (parked_ != nullptr && parked_->has_dropped_calls && may_be_in_fiber(at.stack_pointer) &&
      !top_->function->made_call(in_own_function(at.instruction))) {
    observer.guessed();
  }
}

// For an entry at the top call's own stack pointer: whether the top call has jumped to it. Sets
// `is_guess` if a hidden function may have led to it.
bool CallStack::is_tail_call(const Function* function, uintptr_t return_address,
                             bool& is_guess) const {
  if (top_->tail_target == function->address) return true;
  if (top_->tail_target < least_relaying_target_ || return_address != top_->return_address)
    return false;
  const uintptr_t target =
      top_->tail_target == kAnyTarget ? kAnyTarget : top_->tail_target & ~Frame::kRelayed;
  if (target == function->address) return true;
  // The caller may be making another call from the same place, but a return site would have said
  // so.
  if (is_return_seen(return_address)) return true;
  const bool is_caller_ours =
      sites_around(return_address) != nullptr || planned(return_address) != PlannedPlace::kNone;
  const Module* module = top_->function->module;
  if (module != nullptr && module->is_linked && never_jumps_away(*module, target)) return false;
  // With no return site, this is a guess. A second call from that site would most likely go to the
  // first function of the chain again, so any other function counts as a tail call.
  const bool is_other = function != first_of_chain()->function;
  const bool is_hidden = sites_around(target) != nullptr || planned(target) != PlannedPlace::kNone;
  is_guess = is_hidden && (is_other || is_caller_ours);
  return is_other && (is_hidden || target == kAnyTarget);
}

// Whether it is the function's own head that calls `part`, rather than a copy of the head inlined
// in another caller.
bool CallStack::continues_top(const Function* part, uintptr_t return_address, bool is_tail) const {
  const Function* caller = top_->function;
  return top_ > base_ && caller != part && caller->symbol_hash == part->symbol_hash &&
         (is_tail || caller->made_call(return_address)) &&
         caller->first_name() == part->first_name();
}

bool CallStack::close_before(const Position& at, const Function* function, uintptr_t return_address,
                             CallObserver& observer) {
  const auto shares_slot = [&] { return top_ > base_ && top_->stack_pointer == at.stack_pointer; };
  // Calls that lie below the interrupted stack pointer are over. That is not so if this entry is a
  // tail call by a handler, whose arguments only make it look like a new signal.
  if (at.interrupted_at != 0 && !(shares_slot() && top_->tail_target == function->address)) {
    suspend_if_replaced(at, observer);
    settle_interrupted(at, at.instruction, observer);
  }
  settle(at, observer, {function, return_address});
  bool is_guess = false;
  const bool is_tail = shares_slot() && is_tail_call(function, return_address, is_guess);
  if (shares_slot() && !is_tail) {
    close_chain(observer);
    close_overwritten(at, return_address, observer);
  }
  if (is_guess) observer.guessed();
  return is_tail;
}

bool CallStack::enter(const Position& at, const Function* function, uintptr_t return_address,
                      CallObserver& observer) {
  const bool is_tail = close_before(at, function, return_address, observer);
  if (function->is_part && continues_top(function, return_address, is_tail)) {
    top_->tail_target = 0;
    return true;
  }
  if (is_tail && is_longest_chain(top_)) close_top(Closing::kReturned, observer);
  Frame call = {};
  fill(call, at.stack_pointer, return_address, function, stack_bytes_at(at.stack_pointer));
  if (parked_ != nullptr && fiber_frames().empty() && may_be_in_fiber(at.stack_pointer)) {
    begin_fiber(at, return_address, observer);
  }
  return open(call, nullptr, observer);
}

void CallStack::pass(const Position& at, const Function* function, uintptr_t return_address,
                     CallObserver& observer) {
  const uintptr_t relayed_to = top_->tail_target ^ Frame::kRelayed;
  const bool goes_on = top_->stack_pointer == at.stack_pointer &&
                       top_->return_address == return_address &&
                       (relayed_to == function->address || relayed_to == kAnyTarget);
  if (!goes_on) close_before(at, function, return_address, observer);
}

void CallStack::leave(const Position& at, CallObserver& observer) {
  settle(at, observer);
  // A call that is not open is returning, just after the thread has come up from far below. So that
  // call was wrongly closed earlier, and is probably in a fiber whose stack is an array on this
  // stack.
  if (!at.is_brief_exit && at.stack_pointer - std::exchange(risen_to_, 0) < kGranule &&
      top_->stack_pointer != at.stack_pointer && parked_ != nullptr && !parked_->began_late) {
    observer.guessed();
  }
  while (top_ > base_ && top_->stack_pointer == at.stack_pointer) {
    close_top(top_->may_return_at(at.return_site) ? Closing::kReturned : Closing::kUnwound,
              observer);
  }
}

void CallStack::jump(const Position& at, uintptr_t target, CallObserver& observer) {
  settle(at, observer);
  try_jump(at.stack_pointer, target);
}

void CallStack::close_all(CallObserver& observer) {
  suspend(observer);
  close_to(0, observer);
}

void CallStack::recover() {
  if (changing_depth_ != 0 && changing_depth_ == depth()) top_--;
  changing_depth_ = 0;
}

bool CallStack::open(const Frame& call, const Fiber* resumed, CallObserver& observer) {
  store_in_order(changing_depth_, depth() + 1);
  const bool fits = push_call(call);
  if (fits) observer.opened(resumed);
  store_in_order(changing_depth_, 0);
  return fits;
}

void CallStack::close_top(Closing why, CallObserver& observer) {
  store_in_order(changing_depth_, depth());
  observer.closing(why);
  top_--;
  store_in_order(changing_depth_, 0);
}

void CallStack::copy(const CallStack& other) {
  for (const Frame& frame : other.frames()) {
    if (!push_call(frame)) break;
  }
}

uint32_t CallStack::stack_bytes_at(uintptr_t stack_pointer) {
  const uintptr_t gap = top_->stack_pointer - stack_pointer;
  const bool changes_stack =
      gap >= kLargestFrame || ((gap >= Frame::kNearBytes || lent_count_ != 0) &&
                               is_at_home(top_->stack_pointer) && !is_at_home(stack_pointer));
  return changes_stack ? 0 : top_->stack_bytes + gap;
}

bool CallStack::push_call(const Frame& call) {
  if (top_ == last_ && !grow()) return false;
  if (call.stack_pointer > top_->stack_pointer) {
    while (rise_count_ != 0 && rises_[rise_count_ - 1] > depth()) rise_count_--;
    if (rise_count_ < kMaxRises) rises_[rise_count_++] = depth() + 1;
  }
  top_[1] = call;
  store_in_order(top_, top_ + 1);
  return true;
}

bool CallStack::grow() {
  // The old arrays stay mapped, so none of them may be large. The last step therefore goes straight
  // to kMaxDepth, if it can.
  constexpr size_t kLargestOld = kMaxDepth / 8;
  const size_t next = std::min(8 * depth(), kMaxDepth);
  cannot_grow_ = cannot_grow_ || next == depth() ||
                 !((next > kLargestOld && grow_to(kMaxDepth)) || grow_to(next));
  return !cannot_grow_;
}

bool CallStack::grow_to(size_t capacity) {
  const size_t bytes = (1 + kFramesBelow + 1 + capacity) * sizeof(Frame);
  char* memory = sys::map(bytes);
  if (memory == nullptr) return false;
  store(memory, Growth{growth_, bytes});
  growth_ = reinterpret_cast<Growth*>(memory);
  Frame* base = reinterpret_cast<Frame*>(memory) + 1 + kFramesBelow;
  Frame* top = std::copy(base_, top_ + 1, base) - 1;

  // Signals are blocked so that no handler sees the pointers half changed.
  CriticalSection::run([&] {
    const size_t floor = floor_ - base_;
    base_ = base;
    top_ = top;
    last_ = base + capacity;
    set_scope(floor, levels_);
  });
  return true;
}

}  // namespace ftrace
