// A thread's open calls, tracked by their stack pointers alone. The inline functions push and pop
// while each event fits the top frame. The others deal with the rest: an unwind, a function with no
// exit sled, a signal stack or a fiber.
//
// The rule: an event belongs under the open call whose stack pointer is the nearest above its own.
// Whatever was opened after that call has ended. The calls on the thread's own stack come first,
// and then those of one fiber at most: an event on any other stack parks them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "ftrace/arch/code.h"
#include "ftrace/base/bytes.h"
#include "ftrace/base/signal_order.h"
#include "ftrace/calls/frame.h"
#include "ftrace/calls/home_stack.h"
#include "ftrace/calls/parked_calls.h"

namespace ftrace {

class ReentryGuard;

// Why a call stops being open on a thread.
enum class Closing : uint8_t {
  kReturned,
  kUnwound,  // It is over, but no return was seen.
  kParked,   // Its fiber has stopped, and may go on later.
  kMoved,    // Its fiber has stopped, and another thread has gone on with it already.
};

enum class JumpedCall : uint8_t { kOpen, kOver, kUnknown };

// Is told of each change, at a moment when the frame concerned is the top one.
class CallObserver {
 public:
  // `resumed` is the fiber of a call that goes on, or null for a new call.
  virtual void opened(const Fiber* resumed) = 0;
  // All of a fiber's calls are open again.
  virtual void resumed() {}
  // It is only a guess that the event is in the fiber whose calls are now open.
  virtual void guessed() {}
  virtual void closing(Closing why) = 0;

  uint64_t ticks = 0;  // The time of the event.

 protected:
  ~CallObserver() = default;
};

class CallStack {
  struct Growth;

 public:
  static constexpr size_t kMaxDepth = 1 << 22;
  // No frame of a function is larger, so a call further down is on a stack of its own.
  static constexpr uintptr_t kLargestFrame = 64 << 20;
  // The test for a long chain of tail calls looks this far below the top, whatever the depth.
  static constexpr size_t kFramesBelow = Frame::kMaxTailChain;
  static constexpr size_t kFirstCapacity = 224;
  static constexpr size_t kFirstFrames = kFramesBelow + 1 + kFirstCapacity;

  // Whether a call that has jumped away is among the callers of this entry, which lies below it. It
  // is null in a program that can use no plans.
  using JumpCheck = JumpedCall(const Frame& call, const Position& entry);
  static inline constinit JumpCheck* check_jumped_call = nullptr;

  // `storage` is kFirstFrames zeroed frames. The stack must be reset before it is used.
  explicit CallStack(Frame* storage)
      : top_(storage + kFramesBelow),
        floor_(top_),
        ceiling_(top_),
        base_(top_),
        last_(top_ + kFirstCapacity) {}

  // Forgets all calls. The frames' memory stays, because another thread may be reading it.
  // With no `parked`, fibers are not followed. `run` is the trace's, and `guard` the thread's.
  void reset(HomeStack home, ParkedCalls* parked, uint32_t run, ReentryGuard* guard);
  void forget_calls();
  void free_memory();

  // The frames' memory can pass to a later stack in place of being freed.
  struct Storage {
    Frame* base;
    Frame* last;
    Growth* growth;
  };
  Storage release_storage() { return {base_, last_, std::exchange(growth_, nullptr)}; }
  void adopt_storage(const Storage& storage) {
    top_ = floor_ = ceiling_ = base_ = storage.base;
    last_ = storage.last;
    growth_ = storage.growth;
  }

  Frames frames() const { return {base_ + 1, depth()}; }
  size_t depth() const { return top_ - base_; }
  const HomeStack& home() const { return home_; }
  // The fiber that this open call is in, or null.
  Fiber* fiber_of(const Frame& frame) const;
  // Whether another thread has taken over the running fiber. Its calls are then no longer open
  // here, and only the generic path will close them.
  bool has_lost_fiber() const { return fiber_ != nullptr && fiber_->state == Fiber::State::kMoved; }

  // These two are for another thread, which finds itself in the fiber that was last seen here.
  // The calls from the one at `root` on, which change as soon as the fiber has been parked.
  Frames peek_fiber(uintptr_t root) const;
  // That thread has taken the fiber over, and holds `copies` of the calls from `first` on.
  void lose_fiber(const Frame* first, Frames copies) const;

  // The scope is the `levels` frames that lie directly above the first `depth`. Only calls within
  // it are shown, and their depths count from its start.
  void set_scope(size_t depth, size_t levels);
  Frames shown() const {
    return {floor_ + 1, std::min(top_, ceiling_) - std::min(top_, floor_) + size_t{0}};
  }

  // The fast paths. Each looks only at the top frame, and fails for any event that needs more.
  // The hand-written stubs (tuned_parts.h in arch/) repeat prepare(), and must change with it.

  Frame* top() const { return top_; }
  // Whether this is the stack pointer of the call at the bottom of the scope, or of the one below.
  bool begins_scope(uintptr_t stack_pointer) const {
    return floor_[top_ > floor_ ? 1 : 0].stack_pointer == stack_pointer;
  }
  bool would_show_a_call() const { return top_ < ceiling_; }
  bool hides_top() const { return top_ > ceiling_; }
  size_t shown_depth_of(const Frame& frame) const { return &frame - floor_ - 1; }

  // Fills in the frame above the top and returns it, or returns null. push() then makes it open.
  // With `may_drop`, calls that are plainly over are popped first, and no observer is told.
  [[gnu::always_inline]] Frame* prepare(uintptr_t stack_pointer, const Function* function,
                                        bool is_shown, bool may_drop) {
    while (!fits_under(top_, stack_pointer, function)) [[unlikely]] {
        if (!may_drop || !drop_finished_chain(stack_pointer)) return nullptr;
      }
    Frame* top = top_;
    if (top >= (is_shown ? ceiling_ : last_)) [[unlikely]]
      return nullptr;
    // A .part piece that is entered from its own function continues that call. enter() decides.
    if (__builtin_expect(function->is_part, 0) && top->function != function &&
        top->function->symbol_hash == function->symbol_hash) [[unlikely]] {
      return nullptr;
    }
    const uint32_t stack_bytes = top->stack_bytes + (top->stack_pointer - stack_pointer);
    fill(top[1], stack_pointer, load<uintptr_t>(arch::return_slot(stack_pointer)), function,
         stack_bytes);
    return top + 1;
  }
  void push(Frame* prepared) { store_in_order(top_, prepared); }
  void pop(Frame* top) { store_in_order(top_, top - 1); }

  // True if an event at this place is plainly the top call's own or inside it, and so ends no call.
  bool is_near_top(uintptr_t stack_pointer) const {
    return top_->stack_pointer - stack_pointer < near_bytes_;
  }
  bool is_inside_top(uintptr_t stack_pointer) const {
    return top_->stack_pointer - stack_pointer - 1 < near_bytes_ - 1;
  }
  // Whether the event lies below the top call on the thread's own stack, with no fiber between
  // them. Filters may leave the top call far above the event.
  bool is_under_top_at_home(uintptr_t stack_pointer) const {
    const uintptr_t top = top_->stack_pointer;
    return home_.bottom <= stack_pointer && stack_pointer < top && top <= home_.top &&
           lent_count_ == 0;
  }
  // If is_over() holds for the top call at this place, pops it and the calls that jumped to it, and
  // tells no observer. False if it is not over, or if that is in doubt.
  [[gnu::always_inline]] bool drop_finished_chain(uintptr_t stack_pointer) {
    Frame* top = top_;
    const uintptr_t finished = top->stack_pointer;
    if (!is_over(top, stack_pointer, 0) || top->tail_target >= least_relaying_target_ ||
        is_longest_chain(top))
      return false;
    while (top > floor_ && top->stack_pointer == finished) top--;
    if (top <= floor_) return false;
    top_ = top;
    return true;
  }
  // Notes where the top call jumps to, if it is the one at `stack_pointer`. That call goes on: as
  // the caller of the target if that is traced, and otherwise until an event shows that it is over.
  // A second jump from the same place is by a function that only another session traces.
  bool try_jump(uintptr_t stack_pointer, uintptr_t target) {
    if (top_->stack_pointer != stack_pointer) return false;
    if (top_->tail_target == 0) [[likely]] {
      top_->tail_target = target;
    } else if (top_->tail_target != kAnyTarget) {
      top_->tail_target = target ^ Frame::kRelayed;
    }
    return true;
  }

  // The generic paths.

  // False if the call could not be kept, being too deep.
  bool enter(const Position& at, const Function* function, uintptr_t return_address,
             CallObserver& observer);
  // The entry of a function that only another session traces. It may show that calls are over.
  void pass(const Position& at, const Function* function, uintptr_t return_address,
            CallObserver& observer);
  void leave(const Position& at, CallObserver& observer);
  void jump(const Position& at, uintptr_t target, CallObserver& observer);
  // Closes the calls that a system call at `at` shows to be over, and opens its frame if there is a
  // `function`. `word` is what its return slot holds for as long as it lasts.
  void enter_system_call(const Position& at, const Function* function, uintptr_t word,
                         CallObserver& observer);
  // The top call is a system call, and it has returned.
  void leave_system_call(CallObserver& observer) { close_top(Closing::kReturned, observer); }
  // As settle(), for the place at which this event's signal interrupted the thread.
  void settle_interrupted(const Position& signal, uintptr_t instruction, CallObserver& observer);
  // Closes the calls that cannot be open if the thread is at `at`.
  void settle(const Position& at, CallObserver& observer) { settle(at, observer, {}); }
  void close_all(CallObserver& observer);
  // Nothing will tell when the top call ends, so it is closed now.
  void abandon_top(CallObserver& observer) { close_top(Closing::kUnwound, observer); }
  // A fiber is about to run on this memory, which may be an array on the thread's own stack.
  void note_fiber_stack(StackRange stack, const Position& at, CallObserver& observer);
  // A signal handler has jumped out of a change. This drops a frame that was being opened or
  // closed, and tells no observer.
  void recover();
  // Copies the open calls of `other`, and tells no observer.
  void copy(const CallStack& other);

  uint32_t stack_bytes_at(uintptr_t stack_pointer);

 private:
  friend struct BudgetLayout;
  friend struct TunedLayout;

  // Stack pointers fall from each frame to the next, except where a callee runs on another stack
  // that lies above its caller's. Such a frame is called a rise.
  static constexpr size_t kMaxRises = 8;

  static constexpr uintptr_t kAnywhere = UINTPTR_MAX;

  // It is all zeros for an event that is no entry.
  struct Entry {
    const Function* function;
    uintptr_t return_address;
  };

  // Fiber stacks that are local arrays of one call on the home stack, the lender. The record lasts
  // for as long as that call is open.
  struct LentStack {
    StackRange range;
    size_t depth;  // The lender's depth. For thread-local memory, the lender is the base frame.
    uintptr_t stack_pointer;
    const Function* function;
  };
  static constexpr size_t kMaxLenders = 8;

  // The header of a grown array of frames. The old ones stay mapped, as another thread may read
  // them.
  struct Growth {
    Growth* previous;
    size_t bytes;
  };

  static void fill(Frame& frame, uintptr_t stack_pointer, uintptr_t return_address,
                   const Function* function, uint32_t stack_bytes) {
    frame.stack_pointer = stack_pointer;
    frame.return_address = return_address;
    frame.function = function;
    frame.tail_target = 0;
    frame.stack_bytes = stack_bytes;
  }

  static bool is_longest_chain(const Frame* top) {
    return (top + 1 - Frame::kMaxTailChain)->stack_pointer == top->stack_pointer;
  }

  // The rule for a call that ends with no exit: it is over once the thread is back in its caller.
  // An event shows that by lying at the call's place or just above it. In a fiber the call must
  // also have jumped away, as other fibers may be copied to the same addresses. An entry further
  // down shows it if its `return_address` is in the caller. The caller has then grown its frame,
  // and left the old return address untouched.
  //
  // This assumes that the caller is traced. Where it is not, a return site or a landing ends the
  // call.
  [[gnu::always_inline]] bool is_over(const Frame* top, uintptr_t stack_pointer,
                                      uintptr_t return_address) const {
    const uintptr_t rise = stack_pointer - top->stack_pointer;
    if (return_address == 0)
      return rise < readable_gap_ || (rise < Frame::kNearBytesInFiber && top->tail_target != 0);
    if (top->tail_target == 0) return false;
    const Frame* caller = top - 1;
    while (caller->stack_pointer == top->stack_pointer) caller--;
    return caller->function->made_call(return_address);
  }

  // Whether a new call is plainly a callee of `top`. It is if it lies a little below a frame whose
  // return address is intact, or exactly at a frame that has jumped to it. On a fiber's stack, the
  // frame's function must also have made the call, because an intact return address may be left
  // from a dead fiber. That stack may also have been freed, so it is read only if it shares a page
  // with the new call.
  [[gnu::always_inline]] bool fits_under(const Frame* top, uintptr_t stack_pointer,
                                         const Function* function) const {
    const uintptr_t gap = top->stack_pointer - stack_pointer;
    const uintptr_t slot = arch::return_slot(stack_pointer);
    const auto is_in_place = [&] {
      return load<uintptr_t>(top->return_slot()) == top->return_address;
    };
    if (gap - 1 < readable_gap_) [[likely]] {
      return is_in_place() &&
             (__builtin_expect(top->tail_target == 0, 1) ||
              !(doubts_jumps_ || is_over(top, stack_pointer, load<uintptr_t>(slot))));
    }
    if (gap != 0) {
      static_assert(arch::kPageBytes % Frame::kNearBytesInFiber == 0);
      return gap < near_bytes_ && top->tail_target == 0 &&
             top->function->made_call(load<uintptr_t>(slot)) &&
             (gap > ~slot % Frame::kNearBytesInFiber || is_in_place());
    }
    return top->tail_target == function->address && !is_longest_chain(top);
  }

  size_t home_depth() const { return fiber_frames().empty() ? depth() : fiber_depth_ - 1; }
  bool is_at_home(uintptr_t stack_pointer);
  void lend_stack(StackRange stack);
  void take_back_stacks(const Position& at, uintptr_t return_address);
  bool may_be_in_fiber(uintptr_t stack_pointer);
  Frames fiber_frames() const;
  bool is_overwritten(const Frame& frame, const Position& at, bool may_ask) const;
  bool is_on_other_stack(Frames running, const Position& at, uintptr_t return_address,
                         Link link) const;
  bool is_next_fiber(Frames above, const Position& at, const Entry& entry) const;
  bool follow_switch(const Position& at, const Entry& entry, CallObserver& observer);
  void switch_to(Fiber* fiber, uintptr_t stack_pointer, bool is_guess, CallObserver& observer);
  const ucontext_t* find_hidden_handler(const Position& at, const Entry& entry,
                                        StackRange& handlers);
  void reach_signal_stack(const Position& at, const Entry& entry, StackRange handlers,
                          const ucontext_t* hidden, CallObserver& observer);
  bool follows_unseen_callers(uintptr_t stack_pointer, uintptr_t reach) const;
  void begin_fiber(const Position& at, uintptr_t return_address, CallObserver& observer);
  void run_fiber(Fiber* fiber);
  void come_home();
  void suspend(CallObserver& observer);
  void suspend_if_replaced(const Position& at, CallObserver& observer);
  void forget_hidden_starts(const Frame* first, Frames copies) const;

  void settle(const Position& at, CallObserver& observer, const Entry& entry);
  size_t depth_of_owner(uintptr_t stack_pointer);
  void close_to(size_t depth, CallObserver& observer);
  const Frame* first_of_chain() const;
  void close_chain(CallObserver& observer);
  bool has_returned_unseen(const Position& at, uintptr_t return_address, CallObserver& observer);
  void close_overwritten(const Position& at, uintptr_t return_address, CallObserver& observer);
  // Closes the calls that an entry shows to be over. True if that entry is a tail call by the top.
  bool close_before(const Position& at, const Function* function, uintptr_t return_address,
                    CallObserver& observer);
  bool is_tail_call(const Function* function, uintptr_t return_address, bool& is_guess) const;
  bool continues_top(const Function* part, uintptr_t return_address, bool is_tail) const;
  bool push_call(const Frame& call);
  bool open(const Frame& call, const Fiber* resumed, CallObserver& observer);
  void close_top(Closing why, CallObserver& observer);
  bool grow();
  bool grow_to(size_t capacity);

  Frame* top_;
  Frame* floor_;    // The frame below the scope.
  Frame* ceiling_;  // The scope's last frame, or the array's if that comes first.
  Frame* base_;     // It stands for the top of the home stack, below the first call.
  Frame* last_;     // The array's last frame.
  uintptr_t near_bytes_ = Frame::kNearBytes;
  // Just short of near_bytes_ while all the calls are surely on the home stack, and otherwise 0.
  uintptr_t readable_gap_ = 0;
  // A call that has jumped to this address or a higher one may come to a traced function by further
  // jumps that nobody sees. With a filter, any may.
  uintptr_t least_relaying_target_ = kAnyTarget;
  // A call that has jumped away may have neither a return site nor a traced caller.
  bool doubts_jumps_ = false;
  // Identifies the last entry for which such a call was taken to be open.
  uintptr_t trusted_entry_ = 0;
  HomeStack home_ = {};
  size_t levels_ = 0;
  SignalStack signal_stack_ = {};  // As it was at the last event that was far from its caller.
  Growth* growth_ = nullptr;
  size_t changing_depth_ = 0;  // of the frame that is being opened or closed; else 0
  bool cannot_grow_ = false;
  uint32_t rise_count_ = 0;
  uint32_t rises_[kMaxRises] = {};  // depths; those that pop() has removed are pruned late

  ParkedCalls* parked_ = nullptr;
  ReentryGuard* guard_ = nullptr;
  uint32_t run_ = 0;
  // The fiber that ran last. The fast paths may have closed all of its calls since.
  Fiber* fiber_ = nullptr;
  size_t fiber_depth_ = 0;    // That of its outermost call.
  uintptr_t guessed_at_ = 0;  // The last event that was only guessed to be in this fiber.
  uintptr_t risen_to_ = 0;    // The last event that lay a page or more above the top call.
  // A stack pointer near which the thread has lately run in a fiber, under callers that are not
  // open here. It is 0 if there is none.
  uintptr_t unseen_callers_at_ = 0;
  size_t lent_count_ = 0;
  LentStack lent_[kMaxLenders] = {};  // The outermost lender's comes first.
};

}  // namespace ftrace
