// A thread's open calls, kept right by stack pointers alone. The inline functions push and pop
// while each event fits the top frame. The others deal with the rest: an unwind, a function with no
// exit sled, a signal stack or a coroutine.
//
// The rule: an event belongs under the open call whose stack pointer is the nearest above its own.
// Whatever was opened after that call has ended, or is parked if it was on another stack.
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

// Where an event happened.
struct Position {
  uintptr_t stack_pointer;
  // False for an event that waited in a queue: the stack has moved on, and must not be read.
  bool is_current = true;
  bool enters_signal_handler = false;
  uintptr_t interrupted_at = 0;  // then, the stack pointer that the signal found; 0 if unknown
};

// Hears of each change, while the frame concerned is the top one.
class CallObserver {
 public:
  virtual void opened(bool is_resumed) = 0;
  virtual void closing(bool has_returned) = 0;

 protected:
  ~CallObserver() = default;
};

class CallStack {
  struct Growth;

 public:
  static constexpr size_t kMaxDepth = 1 << 22;
  // The test for a long chain of tail calls looks this far below the top, whatever the depth.
  static constexpr size_t kFramesBelow = Frame::kMaxTailChain;
  static constexpr size_t kFirstCapacity = 224;
  static constexpr size_t kFirstFrames = kFramesBelow + 1 + kFirstCapacity;

  // `storage` is kFirstFrames zeroed frames. The stack must be reset before it is used.
  explicit CallStack(Frame* storage)
      : top_(storage + kFramesBelow),
        floor_(top_),
        ceiling_(top_),
        base_(top_),
        last_(top_ + kFirstCapacity) {}

  // Forgets all calls. The frames' memory stays, because another thread may be reading it.
  void reset(HomeStack home);
  void forget_calls() { top_ = base_; }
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
  HomeStack home() const { return home_; }

  // The scope is the `levels` frames that lie directly above the first `depth`. Only calls within
  // it are shown, and their depths count from its start.
  void set_scope(size_t depth, size_t levels);
  Frames shown() const {
    return {floor_ + 1, std::min(top_, ceiling_) - std::min(top_, floor_) + size_t{0}};
  }

  // The fast paths. Each looks only at the top frame, and fails for any event that needs more.
  // The log's hand-written stub (tuned_stubs.h in arch/) repeats prepare(), and must change with
  // it.

  Frame* top() const { return top_; }
  // Whether there is a call at the bottom of the scope, and it has this stack pointer.
  bool begins_scope(uintptr_t stack_pointer) const {
    return top_ > floor_ && floor_[1].stack_pointer == stack_pointer;
  }
  bool would_show_a_call() const { return top_ < ceiling_; }
  bool hides_top() const { return top_ > ceiling_; }
  size_t shown_depth_of(const Frame& frame) const { return &frame - floor_ - 1; }

  // Fills in the frame above the top and returns it, or returns null. push() then makes it open.
  // With `may_drop`, calls that are plainly over are popped first, and nobody hears of it.
  [[gnu::always_inline]] Frame* prepare(uintptr_t stack_pointer, const Function* function,
                                        bool is_shown, bool may_drop) {
    Frame* top = top_;
    while (!fits_under(top, stack_pointer, function)) [[unlikely]] {
        top = may_drop ? below_finished_chain(top, stack_pointer) : nullptr;
        if (top == nullptr) return nullptr;
        top_ = top;
      }
    if (top >= (is_shown ? ceiling_ : last_)) [[unlikely]]
      return nullptr;
    // A .part piece that is entered from its own function continues that call. enter() decides.
    if (__builtin_expect(function->is_part, 0) && top->function != function &&
        top->function->symbol_hash == function->symbol_hash) [[unlikely]] {
      return nullptr;
    }
    const uint32_t stack_bytes = top->stack_bytes + (top->stack_pointer - stack_pointer);
    fill(top[1],
         {stack_pointer, load<uintptr_t>(arch::return_slot(stack_pointer)), function, stack_bytes});
    return top + 1;
  }
  void push(Frame* prepared) { store_in_order(top_, prepared); }
  void pop(Frame* top) { store_in_order(top_, top - 1); }

  // True if an event at this place is plainly the top call's own or inside it, and so ends no call.
  bool is_near_top(uintptr_t stack_pointer) const {
    return top_->stack_pointer - stack_pointer < Frame::kNearBytes;
  }
  bool is_inside_top(uintptr_t stack_pointer) const {
    return top_->stack_pointer - stack_pointer - 1 < Frame::kNearBytes - 1;
  }
  // Notes where the top call jumps to, if it is the one at `stack_pointer`. That call goes on: as
  // the caller of the target if that is traced, and otherwise until an event shows that it is over.
  // A second jump from the same place is by a function that only another session traces.
  bool try_jump(uintptr_t stack_pointer, uintptr_t target) {
    if (top_->stack_pointer != stack_pointer) return false;
    if (top_->tail_target == 0) top_->tail_target = target;
    return true;
  }

  // The general paths.

  // False if the call could not be kept, being too deep.
  bool enter(const Position& at, const Function* function, uintptr_t return_address,
             CallObserver& observer);
  // Closes the calls that an entry shows to be over. True if that entry is a tail call by the top.
  bool close_before(const Position& at, const Function* function, uintptr_t return_address,
                    CallObserver& observer);
  void leave(const Position& at, CallObserver& observer);
  void jump(const Position& at, uintptr_t target, CallObserver& observer);
  // Closes the calls that cannot be open if the thread is at `at`.
  void settle(const Position& at, CallObserver& observer);
  void close_all(CallObserver& observer);
  // A signal handler has jumped out of a change. Drops, unheard, a frame that was coming or going.
  void recover();
  // Takes on the open calls of `other`, unheard.
  void copy(const CallStack& other);

  uint32_t stack_bytes_at(uintptr_t stack_pointer);

 private:
  friend struct TunedLayout;

  // Frames lie at falling addresses, except where a stack above its caller's begins.
  static constexpr size_t kMaxRises = 8;

  // What a grown array starts with. The old ones stay mapped, as another thread may read them.
  struct Growth {
    Growth* previous;
    size_t bytes;
  };

  static void fill(Frame& frame, const ParkedCall& call) {
    frame.stack_pointer = call.stack_pointer;
    frame.return_address = call.return_address;
    frame.function = call.function;
    frame.tail_target = 0;
    frame.stack_bytes = call.stack_bytes;
  }

  static bool is_longest_chain(const Frame* top) {
    return (top + 1 - Frame::kMaxTailChain)->stack_pointer == top->stack_pointer;
  }

  // A call fits a little way below a frame that still has its return address, or in the very place
  // of one that has jumped to it.
  [[gnu::always_inline]] static bool fits_under(const Frame* top, uintptr_t stack_pointer,
                                                const Function* function) {
    const uintptr_t gap = top->stack_pointer - stack_pointer;
    if (gap - 1 < Frame::kNearBytes - 1) [[likely]] {
      return load<uintptr_t>(top->return_slot()) == top->return_address;
    }
    return gap == 0 && top->tail_target == function->address && !is_longest_chain(top);
  }

  // A call at the new one's place, or a little way below it, is over: it had no exit sled, or it
  // jumped into code with none. Returns the frame under it and its tail calls, or null if in doubt.
  [[gnu::always_inline]] Frame* below_finished_chain(Frame* top, uintptr_t stack_pointer) const {
    const uintptr_t finished = top->stack_pointer;
    if (stack_pointer - finished >= Frame::kNearBytes || top->tail_target == kAnyTarget ||
        is_longest_chain(top)) {
      return nullptr;
    }
    while (top > floor_ && top->stack_pointer == finished) top--;
    return top > floor_ ? top : nullptr;
  }

  bool can_read_top(uintptr_t stack_pointer);
  bool may_be_in_coroutine(uintptr_t stack_pointer);
  bool top_begins_coroutine();
  size_t depth_of_owner(uintptr_t stack_pointer);
  void close_to(size_t depth, CallObserver& observer);
  const Frame* first_of_chain() const;
  void close_chain(CallObserver& observer);
  void close_overwritten(const Position& at, CallObserver& observer);
  void resume_parked(uintptr_t stack_pointer, CallObserver& observer);
  bool is_tail_call(const Function* function, uintptr_t return_address) const;
  bool continues_top(const Function* part, uintptr_t return_address, bool is_tail) const;
  bool push_call(const ParkedCall& call);
  bool open(const ParkedCall& call, bool is_resumed, CallObserver& observer);
  void close_top(bool has_returned, CallObserver& observer);
  bool grow();
  bool grow_to(size_t capacity);

  Frame* top_;
  Frame* floor_;    // The frame below the scope.
  Frame* ceiling_;  // The scope's last frame, or the array's if that comes first.
  Frame* base_;     // It stands for the top of the home stack, below the first call.
  Frame* last_;     // The array's last frame.
  size_t levels_ = 0;
  HomeStack home_ = {};
  SignalStack signal_stack_ = {};  // As it was at the last event that was far from its caller.
  Growth* growth_ = nullptr;
  size_t changing_depth_ = 0;  // of the frame that the observer is hearing about; else 0
  bool cannot_grow_ = false;
  uint32_t rise_count_ = 0;
  uint32_t rises_[kMaxRises] = {};  // depths; those that pop() has removed are pruned late
  ParkedCalls parked_;
};

}  // namespace ftrace
