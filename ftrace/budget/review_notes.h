// What session/budget_review keeps from one glance at the cost to the next. Only the holder of the
// Controller may use it, but for `due_at`.
#pragma once

#include <atomic>
#include <cstdint>

namespace ftrace {

struct ReviewNotes {
  std::atomic<uint64_t> due_at = 0;  // In ticks: when the next event asks if a review is due.
  // The last reading of the process's CPU clock, and its ticks.
  uint64_t cpu_read_ns = 0;
  uint64_t cpu_read_at = 0;
  // A change in either of these makes the figures begin anew.
  uint32_t run = 0;
  uint32_t epoch = 0;
  bool has_failed_to_patch = false;
  uint32_t stuck_reviews = 0;  // In a row, in which windows that are out could not go back in.
  bool has_told_of_excess = false;
};

}  // namespace ftrace
