// Timing a call now and then tells little of a function whose time lies in a few long calls, or in
// the outermost of a recursion. So now and then a thread notes which dropped functions are on its
// stack. Those that are still there kPasses later get the time between. Only that thread uses this.
//
// Of a call that has P passes, these samples see the part (P - kPasses) / P. The rest is its
// *brief* part, which is left to the timed calls.
#pragma once

#include <cstddef>
#include <cstdint>

#include "ftrace/budget/gauge.h"

namespace ftrace {

struct StackSample {
  static constexpr int64_t kPasses = 256;
  // One begins at every so many looks.
  static constexpr uint32_t kLooks = 6;
  static constexpr size_t kMostCalls = 48;
  static constexpr int kFailureWeight = 16;

  struct Call {
    Gauge* gauge;
    uintptr_t slot;  // It holds the return address.
    uint32_t calls_before;
  };

  enum class State : uint8_t { kIdle, kAwaitsEntry, kOpen };

  // Calls must be added from the innermost. A recursion keeps its outermost.
  void add(const Call& call) {
    size_t i = 0;
    while (i < count && calls[i].gauge != call.gauge) i++;
    if (i == kMostCalls) i = next_to_replace++ % kMostCalls;
    count += i == count ? 1 : 0;
    calls[i] = call;
  }
  void note_walk(bool is_whole) {
    failures += (is_whole ? 0 : kFailureWeight) - (failures + 7) / 8;
  }
  // Whether the unwind tables have led all the way of late. If not, the timed calls have to stand
  // for all of their time.
  bool is_trusted() const { return failures < kFailureWeight * 2; }

  State state = State::kIdle;
  uint8_t failures = 0;
  uint32_t looks = 0;
  uint64_t began_at = 0;  // On a clock that stops in the generic path.
  uint64_t passes_before = 0;
  uintptr_t outer_exits_below = 0;  // Meter::exits_below as it was, for a survey.
  // Of all the samples so far. A review reads these two.
  int64_t ticks = 0;
  uint64_t passes = 0;
  size_t count = 0;
  size_t next_to_replace = 0;
  Call calls[kMostCalls] = {};
};

}  // namespace ftrace
