#include "tool/reader/trace/frame_stack.h"

#include <algorithm>

namespace ftrace::reader {

void FrameStack::grow() {
  const size_t top = top_ - frames_.data();
  frames_.resize(frames_.size() + frames_.size() / 2);
  top_ = &frames_[top];
  last_ = &frames_.back();
}

size_t FrameStack::count_open(std::span<const Frame> listed) const {
  const std::span<const Frame> frames(frames_.data(), top_ + 1);
  size_t count = 0;
  for (size_t i = 0; i < listed.size() && listed[i].depth < depth_; i++) {
    const Frame& frame = listed[i];
    const Frame& open =
        *std::prev(std::ranges::upper_bound(frames, frame.depth, {}, &Frame::depth));
    if (open.origin == Origin::kUnknown) continue;
    // Older runtimes do not give a resumed frame's first entry.
    const bool same_entry = open.entry_ns == frame.entry_ns || open.origin == Origin::kResumed;
    if (open.symbol != frame.symbol || !same_entry) break;
    count = i + 1;
  }
  return count;
}

}  // namespace ftrace::reader
