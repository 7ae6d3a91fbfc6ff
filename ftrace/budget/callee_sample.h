// A long call that is traced may have few events, and then no StackSample sees its time. So when
// one is timed, the thread notes which dropped functions it lies directly beneath. That gives a
// second estimate for each of those. Only that thread uses this.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <span>
#include <utility>

#include "ftrace/budget/gauge.h"

namespace ftrace {

class CalleeSample {
 public:
  // `calls` is the thread's count for the callee, with this call.
  void begin(uint32_t function, uint32_t calls) {
    next_ = {function, calls, 0};
    count_ = 0;
  }

  // Callers must be added from the innermost. One that is open further up too, beyond a traced
  // call, is left to that call.
  void add(Gauge& caller, bool is_direct) {
    count_ = std::remove(callers_, callers_ + count_, &caller) - callers_;
    if (is_direct && count_ < std::size(callers_)) callers_[count_++] = &caller;
  }

  // The call stands for all of its function's since the last sample, as far as they fit between.
  void end(uint64_t duration, uint64_t ticks) {
    if (next_.calls == 0) return;
    next_.ended_at = ticks;
    const Mark last = std::exchange(marks_[next_.function % std::size(marks_)], next_);
    if (last.calls != 0 && last.function == next_.function)
      duration = std::min(duration * (next_.calls - last.calls), ticks - last.ended_at);
    for (Gauge* caller : std::span(callers_, count_)) caller->callee_ticks += duration;
  }

  void forget() { next_.calls = 0; }

  uint64_t due_at = 0;   // None begins before these ticks.
  uint32_t to_skip = 0;  // Nor until so many more long calls have.

 private:
  struct Mark {
    uint32_t function;
    uint32_t calls;  // It is 0 if there is no such sample.
    uint64_t ended_at;
  };

  Mark next_ = {};
  Mark marks_[16] = {};
  size_t count_ = 0;
  Gauge* callers_[8] = {};
};

}  // namespace ftrace
