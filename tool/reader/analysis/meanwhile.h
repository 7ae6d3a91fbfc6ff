// What the other threads were in while a slow call waited, with the likeliest cause first.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "tool/reader/analysis/slow_calls.h"

namespace ftrace::reader {

// One other thread during the slow call's wait (Silence, in slow_calls.h).
struct Bystander {
  // A call that lasted through half of the silence or more, and ended close to its end. A thread
  // that held a lock, or did the work that was waited for, has one.
  struct Release {
    NameId function;
    uint64_t end_ns;
  };

  const Thread* thread = nullptr;
  std::vector<NameId> path = {};  // to the deepest call that has most of the thread's time
  uint64_t time_ns = 0;           // in that call
  Waits waits = {};               // in that call
  uint64_t cpu_ns = 0;            // in all of the silence; 0 if the trace has no waits
  uint64_t preempted_ns = 0;      // likewise
  uint64_t calls = 0;             // that the thread began
  std::optional<Release> release = {};
  bool is_partial = false;   // its events from much of the silence are missing
  bool waits_alike = false;  // it sat in the same function as the slow call did
};

struct Meanwhile {
  std::vector<Bystander> likeliest;
  size_t more = 0;
  size_t unrecorded = 0;  // threads whose rings do not reach back that far
  size_t hidden = 0;      // threads that were only in calls that the filters hide
};

// One for each of `calls`. It is empty for a call that has no silence. Of the filters,
// only those that hide functions apply: any thread may be the cause.
std::vector<Meanwhile> find_meanwhile(const Selection& selection, std::span<const SlowCall> calls);

}  // namespace ftrace::reader
