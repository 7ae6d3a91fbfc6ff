// The fibers of one session, by the addresses of their stacks. A fiber is any code that runs on a
// stack other than its thread's own. Its open calls are parked here while it is not running, so
// whichever thread resumes it gets them back.
//
// Nothing here takes a lock. Records are never freed or unlinked before the session ends, and only
// a thread that is running on a stack adds or reuses the records for that stack.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "ftrace/calls/frame.h"
#include "ftrace/calls/home_stack.h"

namespace ftrace {

class CallStack;

// Fibers are listed by their places, to this precision.
inline constexpr uintptr_t kGranule = Frame::kNearBytesInFiber;

struct Fiber {
  enum class State : uint8_t {
    kFree,
    kRunning,  // Its calls are on `owner`, though that thread may have left it with no event since.
    kMoved,    // Another thread found it kRunning, and has resumed it under another record.
    kParked,
    kHandler,  // It only leads from a signal stack to the fiber that was `interrupted`.
  };

  Frames parked() const { return {calls, count}; }
  // Those of its calls that are on its own stack. The rest are a signal handler's.
  Frames own_part(Frames all) const;
  // Whether it is parked and, as far as can be determined, will resume.
  bool is_waiting(uint32_t present_run) const;
  // Whether there is room for another stack between an event and all that is known of this one.
  bool may_end_above(uintptr_t stack_pointer) const {
    return stack_pointer + 2 * Frame::kNearBytesInFiber <= lowest;
  }

  std::atomic<State> state;
  // Another fiber has been put on its stack since it last resumed. Unless stacks are copied, it is
  // dead.
  bool is_overlaid;
  uint32_t run;    // The trace's run number. Calls from an earlier run may have ended unseen.
  uint32_t epoch;  // The process_epoch() of the process that parked it.
  uint32_t count;
  uint32_t capacity;
  uint32_t
      twins;  // How many more fibers are parked here with the same callers, and have no record.
  uintptr_t root;    // The stack pointer of its outermost call.
  uintptr_t lowest;  // Its stack is known to reach down to here.
  CallStack* owner;
  Frame* calls;             // A `start_ticks` of 0 is not known.
  uint64_t parked_at;       // In ticks; 0 if no durations were counted up to then.
  uint64_t serial;          // It is higher for a fiber that began later.
  void* attachment;         // For the recording's own use. It stays when the record is reused.
  StackRange signal_stack;  // Where a handler has last run on top of its calls.
  Fiber* interrupted;
  Fiber* next;
};

// Whether an entry below the call seems to have come from it through untraced code, rather than
// from `rival`. The return address that shows it may be left over from earlier calls.
bool seems_to_come_from(const Frame& call, const Position& at, const Frame* rival = nullptr);
// The same, through one small frame at most.
bool seems_to_come_straight_from(Frame call, const Position& at);

// A fiber's outermost return address proves little: the next fiber on that stack has the same one
// in the same place. So this looks for a return address into the call's own function, between it
// and a call that is being made at `stack_pointer`. True if it cannot tell.
bool may_be_calling(const Frame& outermost, uintptr_t stack_pointer);

// The context of the signal whose handler has led to this entry on a signal stack, or null.
const ucontext_t* context_above(const Function& entered, const Position& at);

// Whether an event below a call is inside that call.
enum class Link : uint8_t {
  kDisproved,  // The unwind tables lead from the event to no frame of this fiber's.
  kNone,
  kLikely,  // It comes from the call's function, which has no table to say where its frame is.
  kProven,
};

// How far the unwind tables are followed from an event.
enum class Walk : uint8_t {
  kDirect,  // The event must be in the call's own function, or the entry of a call that this made.
  kShort,   // For the running fiber, where every call may need it.
  kWhole,
};

class ParkedCalls {
 public:
  // With no unwind tables, a fiber is found up to this far below its innermost call.
  static constexpr uintptr_t kReach = 256 << 10;

  // A record for a fiber that runs on `owner`. Null if there is no memory.
  Fiber* begin(uintptr_t root, CallStack& owner, uint32_t run);
  // The program has made a stack for a new fiber, so the earlier fibers on it are probably dead.
  void renew(uintptr_t bottom, uintptr_t top);
  // A new fiber's first call is at this stack pointer.
  void note_root(uintptr_t root);
  // A handler runs on top of the fiber's calls, from this stack pointer down.
  void note_handler(Fiber& fiber, StackRange signal_stack, uintptr_t stack_pointer);
  // A running fiber has been seen at this stack pointer.
  void extend(Fiber& fiber, uintptr_t stack_pointer);
  // Gives up a running fiber's record. False if another thread has taken the fiber over.
  bool park(Fiber& fiber, Frames calls, uint64_t ticks);
  // An event that may be the first after a switch.
  struct Arrival {
    const Position& at;
    uintptr_t return_address;      // An entry's, or 0.
    uintptr_t limit;               // Only fibers that begin below this count.
    const Frame* rival = nullptr;  // The running fiber's call whose large frame may hold it.
    bool must_be_direct = false;   // Only a fiber whose own function has made the call counts.
    const Fiber* likely =
        nullptr;  // The running fiber, if its innermost call is likely to have made it.
    // An entry's function. If it is given, only a fiber that the unwind tables lead to counts.
    const Function* entered = nullptr;
    bool is_guess = false;  // An output: the choice of fiber is only a guess.
  };
  // Finds the fiber that a thread has switched to, and makes it run on `owner`. Its calls are then
  // in parked().
  Fiber* resume(Arrival& arrival, CallStack& owner, uint32_t run);

  // The outermost calls of fibers return to a few places only.
  void note_start(uintptr_t return_address);
  bool is_start(uintptr_t return_address) const;

  // `call` is one of the fiber's. `return_address` is an entry's, or 0.
  Link link_to(const Fiber& fiber, const Frame& call, const Position& at, uintptr_t return_address,
               Walk walk) const;

  // Whether every fiber has a record from its very first call on.
  bool sees_all_calls() const { return !misses_calls && !began_late; }

  bool has_had_any() const { return begun_ != 0; }

  // Zeroed memory that lasts until free_memory(), or null.
  void* allocate(size_t bytes);
  void free_memory();

  // A filter leaves functions untraced. So a call that is one fiber's first may be another's tenth.
  bool misses_calls = false;
  // A function may be traced only where it opens a scope, and not where it is called again inside
  // that scope.
  bool misses_recursions = false;
  // Some calls are hidden, and the trace may have modules with no sleds.
  bool lacks_return_sites = false;
  // --ftrace-budget has hidden calls, perhaps all that lie between a fiber's and the next event.
  std::atomic<bool> has_dropped_calls = false;
  // Fibers may have been under way before tracing was turned on.
  bool began_late = false;
  // In a forked child, calls that began before these ticks are its parent's.
  uint64_t forked_at = 0;

 private:
  struct Chunk {
    Chunk* previous;
    size_t bytes;
    std::atomic<size_t> used;
  };

  // A hash table in which an address may take any of kStartWays slots in a row.
  static constexpr size_t kStarts = 61;
  static constexpr size_t kStartWays = 4;
  // A tree leads from an address to the list of the fibers whose outermost call lies in that
  // granule.
  static constexpr int kLevels = 3;
  static constexpr int kNodeBits = 12;
  static constexpr size_t kNodeSlots = 1 << kNodeBits;

  static Fiber* first_of(const std::atomic<void*>* list) {
    return list != nullptr ? static_cast<Fiber*>(list->load()) : nullptr;
  }
  std::atomic<void*>* list_at(uintptr_t address, bool creates);
  // Visits the lists of the granules from `start` up to `end`, which `visit` may lower.
  template <typename Visit>
  void for_each_list(uintptr_t start, const uintptr_t& end, Visit visit) {
    const std::atomic<void*>* list = nullptr;
    for (uintptr_t granule = start / kGranule; granule * kGranule < end; granule++) {
      list = list != nullptr && granule % kNodeSlots != 0 ? list + 1
                                                          : list_at(granule * kGranule, false);
      if (list == nullptr) granule |= kNodeSlots - 1;
      if (Fiber* first = first_of(list)) visit(*first);
    }
  }
  // Marks the earlier fibers that began in this memory, which now is `heir`'s or a new fiber's.
  void overlay(uintptr_t bottom, uintptr_t top, const Fiber* heir = nullptr);
  // The top of a stack that no fiber has begun on, if this is just below it.
  uintptr_t new_top_above(uintptr_t stack_pointer) const {
    const uintptr_t top = new_top_;
    return top - stack_pointer - 1 < Frame::kNearBytes ? top : UINTPTR_MAX;
  }
  // Another fiber that is parked on its stack with the same calls, or null.
  Fiber* twin_of(const Fiber& fiber);
  Fiber* add_record(std::atomic<void*>& list);
  bool fill(Fiber& fiber, Frames calls);
  Fiber* take(Fiber& found, Frames calls, CallStack& owner);

  std::atomic<void*> tree_ = nullptr;
  std::atomic<Chunk*> chunk_ = nullptr;
  std::atomic<uintptr_t> deepest_ = 0;  // The most stack that any fiber is known to have used.
  // A fiber has gone on after another had its stack, so the program copies stacks in and out.
  std::atomic<bool> has_seen_copying_ = false;
  alignas(64) std::atomic<uint64_t> begun_ = 0;
  // The top of the stack that was made last, until a fiber has begun on it. Otherwise 0.
  std::atomic<uintptr_t> new_top_ = 0;
  alignas(64) std::atomic<uintptr_t> starts_[kStarts + kStartWays - 1] = {};
};

}  // namespace ftrace
