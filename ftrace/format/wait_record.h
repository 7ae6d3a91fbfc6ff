// A recording's wait record. It says where the time went since the thread's last entry, exit or
// control record other than an advance. In the rest of that stretch, the thread was running.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace ftrace::recording {

// A stretch with no event is always measured if it is this long.
inline constexpr uint64_t kShortestMeasuredNs = 20'000;

// The fields are stored in this order, as LEB128 numbers. Those that are missing at the end are 0.
struct WaitRecord {
  // Adds another record to this one. If both have brief faults, the outer of the two owners gets
  // them all.
  void add(const WaitRecord& more);
  bool has_other_owner(const WaitRecord& other) const {
    return owner_levels != 0 && other.owner_levels != 0 && owner_levels != other.owner_levels;
  }

  uint64_t tracer_ticks = 0;
  uint64_t blocked_ticks = 0;
  uint64_t preempted_ticks = 0;
  uint64_t faults = 0;
  uint64_t unmeasured_ticks = 0;
  // Page faults from before the stretch, among calls too brief to be measured one by one. They
  // belong to the innermost call that was open through all of those: the last of the outermost
  // `owner_levels`.
  uint64_t brief_faults = 0;
  uint64_t owner_levels = 0;
};

inline constexpr size_t kMostWaitBytes = 70;

// Returns the end of what it stored.
char* store_wait(char* to, const WaitRecord& record);
WaitRecord load_wait(std::string_view payload);

}  // namespace ftrace::recording
