// Remembers the open calls of coroutines that are not running, so that they get their callers back
// when they resume. It is a cache: one that it has forgotten resumes with no callers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "ftrace/calls/frame.h"

namespace ftrace {

struct ParkedCall {
  uintptr_t stack_pointer;
  uintptr_t return_address;
  const Function* function;
  uint64_t stack_bytes;
};

class ParkedCalls {
 public:
  static constexpr size_t kMaxCalls = 31;  // the innermost, for each coroutine

  void park(Frames frames);

  // Removes and returns the calls of the coroutine that stopped near `stack_pointer`, outermost
  // first. They are valid until the next park().
  std::span<const ParkedCall> take(uintptr_t stack_pointer);

  void clear();

 private:
  struct Run {
    size_t count;
    ParkedCall calls[kMaxCalls];
  };

  static constexpr int kSlotBits = 12;
  static constexpr size_t kBytes = sizeof(Run) << kSlotBits;

  Run& slot_of(uintptr_t stack_pointer) const;

  Run* runs_ = nullptr;
};

}  // namespace ftrace
