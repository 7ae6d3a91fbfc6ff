// The full blocks of a call that --ftrace-slow watches, held back until it proves to be slow. They
// are live blocks of the file, so a call that hangs is whole in a snapshot and after SIGKILL.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "ftrace/outputs/record/live_blocks.h"

namespace ftrace {

class HeldBlocks {
 public:
  // Drops the blocks that it held. It will hold `capacity` bytes, and at least one block.
  void reset(RecordingFile& file, size_t capacity, size_t block_bytes);

  // Takes a copy of the current block. If there is no room, it notes the block's calls as lost and
  // returns false.
  bool hold(const LiveBlocks& blocks, const char* cursor);
  // The call was slow. Appends the blocks and counts the loss.
  void release();
  // The call was fast.
  void clear();
  // Clears it, and frees the disk space that it has used.
  void trim();
  // In a forked child, whose parent still holds them.
  void disown() { count_ = lost_calls_ = 0; }

  size_t capacity() const { return most_ * block_bytes_; }
  size_t size() const { return count_; }
  std::string_view block(size_t index) const { return {slot(index), block_bytes_}; }
  bool is_in_file(size_t index) const { return ranges_[range_of(index)].is_in_file(); }

 private:
  // Each range has room for twice as many blocks as the one before.
  static constexpr size_t kRanges = 17;
  static size_t range_of(size_t index) { return 63 - __builtin_clzl(index + 1); }
  static size_t first_of(size_t range) { return (size_t{1} << range) - 1; }
  size_t bytes_of_range(size_t range) const;
  char* slot(size_t index) const;

  RecordingFile* file_;
  size_t block_bytes_;
  size_t most_;
  size_t count_;
  uint64_t lost_calls_;
  LiveRange ranges_[kRanges];
};

}  // namespace ftrace
