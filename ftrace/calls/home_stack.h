// The stack that a thread started on and the one for its signal handlers, as against those of its
// coroutines.
#pragma once

#include <atomic>
#include <csignal>
#include <cstdint>

namespace ftrace {

struct HomeStack {
  // The calling thread's home stack, whichever stack it is on now.
  static HomeStack find(uintptr_t main_stack_top);

  bool holds(uintptr_t stack_pointer);

  uintptr_t top;  // a word that is always readable and never changes
  uintptr_t bottom;
  // Where the libc's record of a thread does not give the bottom, that moves down as it is needed,
  // until it meets the guard page. A stack with no guard may then take in its neighbours.
  bool is_probed = false;
  bool has_met_guard = false;
};

struct StackRange {
  bool holds(uintptr_t stack_pointer) const { return stack_pointer - bottom < top - bottom; }

  uintptr_t bottom;
  uintptr_t top;
};

inline StackRange range_of(const stack_t& stack) {
  const auto bottom = reinterpret_cast<uintptr_t>(stack.ss_sp);
  return {bottom, bottom + stack.ss_size};
}

struct SignalStack : StackRange {
  // The calling thread's signal stack. It holds nothing if there is none. With SS_AUTODISARM, the
  // kernel reports it only in the context of the handler that runs on it.
  static SignalStack find(const stack_t* in_context = nullptr);
  // How often the program has been seen to change any thread's signal stack.
  static inline std::atomic<uint32_t> changes;

  uint32_t found_at = UINT32_MAX;  // The value of `changes` when it was found.
};

}  // namespace ftrace
