// The full blocks of a call that --ftrace-slow watches, held back until it proves to be slow.
#pragma once

#include <cstddef>
#include <cstdint>

#include "ftrace/outputs/record/live_blocks.h"

namespace ftrace {

class HeldBlocks {
 public:
  // Frees what it had. It will take blocks until it holds `capacity` bytes, and always the first.
  void reset(size_t capacity);

  // Takes a copy of the current block. If there is no room, notes its calls as lost: false.
  bool hold(const LiveBlocks& blocks, const char* cursor);
  // The call was slow. Appends the blocks and counts the loss.
  void release(RecordingFile& file);
  // The call was fast.
  void clear() { bytes_ = lost_calls_ = 0; }

 private:
  size_t mapped_bytes() const { return capacity_ + LiveBlocks::kLargestBlock; }

  char* memory_;
  size_t capacity_;
  size_t bytes_;
  uint64_t lost_calls_;
};

}  // namespace ftrace
