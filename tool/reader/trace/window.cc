#include "tool/reader/trace/window.h"

#include <algorithm>

namespace ftrace::reader {

bool WindowFilter::move_to(uint64_t time_ns) {
  if (phase_ == Phase::kBefore && time_ns >= window_.from_ns) {
    phase_ = Phase::kInside;
    for (Frame& frame : open_) {
      frame.start_ns = window_.from_ns;
      if (is_timed(frame.origin)) frame.origin = Origin::kBeforeWindow;
      next_.enter(frame);
    }
  }
  if (phase_ == Phase::kInside && time_ns >= window_.to_ns) {
    phase_ = Phase::kAfter;
    for (; !open_.empty(); open_.pop_back()) {
      next_.leave(open_.back(), window_.to_ns, Exit::kPastWindow);
    }
  }
  return phase_ == Phase::kInside;
}

void WindowFilter::enter(const Frame& frame) {
  if (move_to(frame.start_ns)) next_.enter(frame);
  if (phase_ != Phase::kAfter) open_.push_back(frame);
}

void WindowFilter::leave(const Frame& frame, uint64_t end_ns, Exit exit) {
  if (phase_ != Phase::kAfter) open_.back().values = frame.values;
  // A call that ends exactly on an edge lies wholly before that edge.
  if (move_to(std::max<uint64_t>(end_ns, 1) - 1)) next_.leave(open_.back(), end_ns, exit);
  if (phase_ != Phase::kAfter) open_.pop_back();
}

void WindowFilter::mark(const Marker& marker) {
  if (move_to(marker.time_ns)) next_.mark(marker);
}

void WindowFilter::gap(const Gap& gap) {
  Gap part = gap;
  if (gap.end_ns > window_.from_ns) part.start_ns = std::max(gap.start_ns, window_.from_ns);
  part.end_ns = std::min(gap.end_ns, window_.to_ns);
  if (move_to(part.start_ns)) next_.gap(part);
}

void WindowFilter::wait(const Wait& wait) {
  Wait part = wait;
  if (wait.end_ns > window_.from_ns) part.start_ns = std::max(wait.start_ns, window_.from_ns);
  part.end_ns = std::min(wait.end_ns, window_.to_ns);
  if (move_to(part.start_ns)) next_.wait(part);
}

void WindowFilter::slow_call() {
  if (phase_ == Phase::kInside) next_.slow_call();
}

}  // namespace ftrace::reader
