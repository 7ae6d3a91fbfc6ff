// The long calls of dropped functions on one thread's stack. An interpreter's main loop is one: its
// function is hot, and its outermost call lasts for the whole run. No sample would ever time that
// call, so its time is added up here. Only that thread uses this.
//
// A *survey* finds them. It lasts for a millisecond in which every sled is on. A call that lies
// above all the exits of that time has been open throughout.
#pragma once

#include <cstddef>
#include <cstdint>

#include "ftrace/budget/gauge.h"

namespace ftrace {

class HiddenCalls {
 public:
  // Adds a call that may have been open `since` those ticks. `slot` holds its return address. It
  // gets no more of that earlier time than it goes on to last, for it may be a short one.
  void add(Gauge& gauge, uintptr_t slot, uint64_t since, uint64_t now);
  // Forgets those that are over, now that the thread is at `stack_pointer`. The time of the rest
  // goes to their gauges.
  void follow(uintptr_t stack_pointer, uint64_t now);
  // So many ticks have been the tracer's own.
  void skip(uint64_t ticks) { followed_at_ += ticks; }
  // Forgets those that lie below this place.
  void forget_below(uintptr_t stack_pointer);

  uint32_t period = 0;       // That of the last survey, by Budget::periods().
  uint64_t survey_from = 0;  // The ticks at which the one under way began, or 0.
  uint64_t surveyed_at = 0;  // And at which the last one ended.
  uint64_t follow_at = 0;
  long preemptions =
      0;  // When the survey began. One in which the thread did not run shows nothing.

 private:
  struct Call {
    Gauge* gauge;
    uintptr_t slot;
    uintptr_t return_address;
    uint64_t owed_ticks;
  };

  static constexpr size_t kMostCalls = 16;

  size_t count_ = 0;
  uint64_t followed_at_ = 0;
  Call calls_[kMostCalls] = {};
};

}  // namespace ftrace
