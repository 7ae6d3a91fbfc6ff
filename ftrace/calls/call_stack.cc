#include "ftrace/calls/call_stack.h"

#include <algorithm>

#include "ftrace/base/bytes.h"
#include "ftrace/base/signal_order.h"
#include "ftrace/base/system.h"

namespace ftrace {
namespace {

// The base frame's function.
constexpr Function kNoFunction = {};

// No frame of a function is larger, so a call further down is on a stack of its own.
constexpr uintptr_t kLargestFrame = 64 << 20;

}  // namespace

void CallStack::reset(HomeStack home) {
  top_ = base_;
  fill(*base_, {arch::as_seen_by_stub(home.top), load<uintptr_t>(home.top), &kNoFunction, 0});
  set_scope(0, kMaxDepth);
  home_ = home;
  signal_stack_ = {};
  changing_depth_ = 0;
  cannot_grow_ = false;
  rise_count_ = 0;
  parked_.clear();
}

void CallStack::free_memory() {
  while (growth_ != nullptr) {
    const Growth growth = *growth_;
    sys::unmap(growth_, growth.bytes);
    growth_ = growth.previous;
  }
  parked_.clear();
}

void CallStack::set_scope(size_t depth, size_t levels) {
  floor_ = base_ + depth;
  ceiling_ = floor_ + std::min<size_t>(levels, last_ - floor_);
  levels_ = levels;
}

// A frame far away may be on a stack that has been freed.
bool CallStack::can_read_top(uintptr_t stack_pointer) {
  return is_near_top(stack_pointer) ||
         (home_.holds(stack_pointer) && home_.holds(top_->stack_pointer) &&
          (!home_.is_probed || sys::is_readable(top_->return_slot())));
}

bool CallStack::may_be_in_coroutine(uintptr_t stack_pointer) {
  return !home_.holds(stack_pointer) && !signal_stack_.holds(stack_pointer);
}

// A call that is far from its caller is on another stack, unless that has a large frame.
bool CallStack::top_begins_coroutine() {
  const Frame& caller = top_[-1];
  return caller.stack_pointer - top_->stack_pointer >= Frame::kNearBytes &&
         may_be_in_coroutine(top_->stack_pointer) &&
         (!caller.function->made_call(top_->return_address) || home_.holds(caller.stack_pointer));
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
  // A stack above all that we know: a new one, under the running call.
  return rise_count_ < kMaxRises ? depth() : rises_[kMaxRises - 1] - 1;
}

void CallStack::close_to(size_t depth, CallObserver& observer) {
  Frame* run_end = top_ + 1;
  while (top_ > base_ + depth) {
    if (top_begins_coroutine()) {
      parked_.park({top_, run_end});
      run_end = top_;
    }
    close_top(false, observer);
  }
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

// A call whose return address has been overwritten is over, though the stack is deeper again now.
void CallStack::close_overwritten(const Position& at, CallObserver& observer) {
  while (at.is_current && top_ > base_ && top_->stack_pointer > at.stack_pointer &&
         can_read_top(at.stack_pointer) &&
         load<uintptr_t>(top_->return_slot()) != top_->return_address) {
    close_chain(observer);
  }
}

void CallStack::resume_parked(uintptr_t stack_pointer, CallObserver& observer) {
  std::span<const ParkedCall> calls = parked_.take(stack_pointer);
  while (!calls.empty() && calls.back().stack_pointer < stack_pointer) {
    calls = calls.first(calls.size() - 1);
  }
  if (calls.empty()) return;

  // The memory may have been freed or given to another coroutine since.
  const uintptr_t slot = arch::return_slot(calls.back().stack_pointer);
  const bool same_page = (slot ^ stack_pointer) < arch::kPageBytes;
  if (!same_page && !sys::is_readable(slot)) return;
  if (load<uintptr_t>(slot) != calls.back().return_address) return;

  for (const ParkedCall& call : calls) open(call, true, observer);
}

void CallStack::settle(const Position& at, CallObserver& observer) {
  if (!is_near_top(at.stack_pointer)) {
    if (at.enters_signal_handler || signal_stack_.found_at != SignalStack::changes) {
      signal_stack_ = SignalStack::find();
    }
    // A handler's stack may be anywhere, even within a caller's frame. Going there ends no call.
    const bool is_far_above = at.stack_pointer > top_->stack_pointer &&
                              at.stack_pointer - top_->stack_pointer >= Frame::kNearBytes;
    const bool reaches_signal_stack =
        signal_stack_.holds(at.stack_pointer) && !signal_stack_.holds(top_->stack_pointer);
    if (is_far_above && (at.enters_signal_handler || reaches_signal_stack)) return;
    close_to(depth_of_owner(at.stack_pointer), observer);
    if (at.is_current && !is_near_top(at.stack_pointer) && may_be_in_coroutine(at.stack_pointer)) {
      resume_parked(at.stack_pointer, observer);
    }
  }
  close_overwritten(at, observer);
}

bool CallStack::is_tail_call(const Function* function, uintptr_t return_address) const {
  if (top_->tail_target == function->address) return true;
  if (top_->tail_target != kAnyTarget) return false;
  // Unless the caller is calling the first of the chain again.
  return return_address == top_->return_address && function != first_of_chain()->function;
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
  // What lay below the interrupted code is over, unless a handler is passing its arguments on.
  if (at.interrupted_at != 0 && !(shares_slot() && top_->tail_target == function->address)) {
    settle({arch::as_seen_by_stub(at.interrupted_at), false}, observer);
  }
  settle(at, observer);
  const bool is_tail = shares_slot() && is_tail_call(function, return_address);
  if (shares_slot() && !is_tail) {
    close_chain(observer);
    close_overwritten(at, observer);
  }
  return is_tail;
}

bool CallStack::enter(const Position& at, const Function* function, uintptr_t return_address,
                      CallObserver& observer) {
  const bool is_tail = close_before(at, function, return_address, observer);
  if (function->is_part && continues_top(function, return_address, is_tail)) {
    top_->tail_target = 0;
    return true;
  }
  if (is_tail && is_longest_chain(top_)) close_top(true, observer);
  return open({at.stack_pointer, return_address, function, stack_bytes_at(at.stack_pointer)}, false,
              observer);
}

void CallStack::leave(const Position& at, CallObserver& observer) {
  settle(at, observer);
  while (top_ > base_ && top_->stack_pointer == at.stack_pointer) close_top(true, observer);
}

void CallStack::jump(const Position& at, uintptr_t target, CallObserver& observer) {
  settle(at, observer);
  try_jump(at.stack_pointer, target);
}

void CallStack::close_all(CallObserver& observer) {
  while (top_ > base_) close_top(false, observer);
}

void CallStack::recover() {
  if (changing_depth_ != 0 && changing_depth_ == depth()) top_--;
  changing_depth_ = 0;
}

bool CallStack::open(const ParkedCall& call, bool is_resumed, CallObserver& observer) {
  store_in_order(changing_depth_, depth() + 1);
  const bool fits = push_call(call);
  if (fits) observer.opened(is_resumed);
  store_in_order(changing_depth_, 0);
  return fits;
}

void CallStack::close_top(bool has_returned, CallObserver& observer) {
  store_in_order(changing_depth_, depth());
  observer.closing(has_returned);
  top_--;
  store_in_order(changing_depth_, 0);
}

void CallStack::copy(const CallStack& other) {
  for (const Frame& frame : other.frames()) {
    if (!push_call(
            {frame.stack_pointer, frame.return_address, frame.function, frame.stack_bytes})) {
      break;
    }
    top_->start_ticks = frame.start_ticks;
  }
}

uint32_t CallStack::stack_bytes_at(uintptr_t stack_pointer) {
  const uintptr_t gap = top_->stack_pointer - stack_pointer;
  const bool changes_stack =
      gap >= kLargestFrame ||
      (gap >= Frame::kNearBytes && home_.holds(top_->stack_pointer) && !home_.holds(stack_pointer));
  return changes_stack ? 0 : top_->stack_bytes + gap;
}

bool CallStack::push_call(const ParkedCall& call) {
  if (top_ == last_ && !grow()) return false;
  if (call.stack_pointer > top_->stack_pointer) {
    while (rise_count_ != 0 && rises_[rise_count_ - 1] > depth()) rise_count_--;
    if (rise_count_ < kMaxRises) rises_[rise_count_++] = depth() + 1;
  }
  fill(top_[1], call);
  top_++;
  return true;
}

bool CallStack::grow() {
  // The old arrays stay, so none may be large: the last step goes all the way, if it can.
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

  // The pointers must change as one.
  sys::SignalSet mask = ~sys::SignalSet{0};
  sys::call(SYS_rt_sigprocmask, SIG_BLOCK, &mask, &mask, sizeof mask);
  const size_t floor = floor_ - base_;
  base_ = base;
  top_ = top;
  last_ = base + capacity;
  set_scope(floor, levels_);
  sys::call(SYS_rt_sigprocmask, SIG_SETMASK, &mask, nullptr, sizeof mask);
  return true;
}

}  // namespace ftrace
