#include "ftrace/outputs/log/time_window.h"

#include <algorithm>

namespace ftrace {

std::optional<uint64_t> TimeWindow::nanoseconds(uint64_t ticks) {
  // An event that has waited in a queue may be older than the window.
  const uint64_t offset = ticks > start_ticks_ ? ticks - start_ticks_ : 0;
  if (offset >= length_ticks_) return std::nullopt;
  last_offset_ns_ = std::max(last_offset_ns_, ticks_to_ns(offset, scale_));
  return start_ns_ + last_offset_ns_;
}

void TimeWindow::move(uint64_t ticks, uint64_t now_ticks, uint64_t now_ns, uint64_t scale) {
  const uint64_t age_ns = now_ticks > ticks ? ticks_to_ns(now_ticks - ticks, scale) : 0;
  const uint64_t earliest_ns = length_ticks_ != 0 ? start_ns_ + kNs : 0;
  const uint64_t ns = std::max(now_ns - std::min(age_ns, now_ns), earliest_ns);
  last_offset_ns_ = ns % kNs;
  start_ns_ = ns - last_offset_ns_;
  scale_ = scale;
  start_ticks_ = ticks - ns_to_ticks(last_offset_ns_, scale);
  length_ticks_ = ns_to_ticks(kNs - 1, scale) + 1;
  fast_ticks_ = start_ns_ != 0 ? length_ticks_ : 0;
}

}  // namespace ftrace
