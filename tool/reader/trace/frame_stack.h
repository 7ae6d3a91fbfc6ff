// The open frames of one thread, and which of them a recording's stack record repeats.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "tool/reader/trace/call_sink.h"

namespace ftrace::reader {

// A frame of Origin::kUnknown covers all levels up to the next frame's, or up to `depth`. One such
// frame, of no levels, lies at the bottom, so that there is always a top.
class FrameStack {
 public:
  FrameStack() : frames_(kFirstCapacity), top_(frames_.data()), last_(&frames_.back()) {
    top_->origin = Origin::kUnknown;
  }
  FrameStack(const FrameStack&) = delete;
  FrameStack& operator=(const FrameStack&) = delete;

  uint32_t depth() const { return depth_; }
  const Frame& top() const { return *top_; }
  void tag_top(uint16_t tag) { top_->tag = tag; }
  // These are all but the bottom one.
  std::span<const Frame> frames() const {
    return std::span<const Frame>(frames_.data(), top_ + 1).subspan(1);
  }

  // Opens `levels` levels, and returns their frame for the caller to fill in.
  Frame& push(uint32_t levels = 1) {
    if (top_ == last_) [[unlikely]] {
      grow();
    }
    (++top_)->depth = depth_;
    depth_ += levels;
    return *top_;
  }

  // The top frame is not of Origin::kUnknown.
  void pop() { depth_ = (top_--)->depth; }

  // Calls `leave` with each frame that goes.
  template <typename Leave>
  void pop_to(uint32_t depth, Leave leave) {
    for (; top_ != frames_.data() && top_->depth >= depth; top_--) leave(*top_);
    depth_ = depth;
  }

  // How many of `listed`, which are in order of depth, are open already. If one is open, all those
  // outside it count as open too.
  size_t count_open(std::span<const Frame> listed) const;

 private:
  static constexpr size_t kFirstCapacity = 16;

  void grow();

  std::vector<Frame> frames_;
  Frame* top_;
  Frame* last_;
  uint32_t depth_ = 0;
};

}  // namespace ftrace::reader
