// Where the latest wait records are in a thread's block. --ftrace-min takes a short call back out
// of the block, and the waits in that call must then become its caller's.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace ftrace {

class WaitPlaces {
 public:
  // An offset in the block, or 0 if there is no record.
  uint32_t latest() const { return offsets_[0]; }

  void push(uint32_t offset) {
    std::copy_backward(offsets_, offsets_ + kKept - 1, offsets_ + kKept);
    offsets_[0] = offset;
  }
  void pop() {
    std::copy(offsets_ + 1, offsets_ + kKept, offsets_);
    offsets_[kKept - 1] = 0;
  }

 private:
  friend struct TunedLayout;

  // Neighbouring records are merged, so each open call that may yet be dropped has at most one.
  static constexpr size_t kKept = 32;

  uint32_t offsets_[kKept] = {};  // The latest comes first.
};

}  // namespace ftrace
