// The log's time, one millisecond at a time. Within a window a time is one multiplication, and only
// its last six digits change. Each window is set by CLOCK_MONOTONIC afresh, so the log cannot
// drift. Value-initialise it.
#pragma once

#include <cstdint>
#include <optional>

#include "ftrace/calls/clock.h"

namespace ftrace {

class TimeWindow {
 public:
  static constexpr uint64_t kNs = 1'000'000;

  // Nanoseconds since the origin, never fewer than the last time. Nothing if `ticks` is past the
  // window.
  std::optional<uint64_t> nanoseconds(uint64_t ticks);

  // Moves on to the window that holds `ticks`, given that `now_ns` have passed at `now_ticks`.
  void move(uint64_t ticks, uint64_t now_ticks, uint64_t now_ns, uint64_t scale);

  // The fast path. It always writes the last six digits, so it is used only from the second window
  // on.
  bool holds(uint64_t ticks) const { return ticks - start_ticks_ < fast_ticks_; }
  uint32_t take_offset_ns(uint64_t ticks) {
    return last_offset_ns_ = (ticks - start_ticks_) * scale_ >> recording::kTickScaleBits;
  }

  uint64_t start_ns() const { return start_ns_; }

 private:
  friend struct TunedLayout;

  uint64_t start_ticks_;
  uint64_t fast_ticks_;  // The same as length_ticks_, or 0 in the first window.
  uint64_t scale_;
  uint64_t last_offset_ns_;
  uint64_t length_ticks_;
  uint64_t start_ns_;
};

}  // namespace ftrace
