#include "ftrace/outputs/record/held_blocks.h"

#include <sys/mman.h>

#include <cerrno>

#include "ftrace/base/bytes.h"
#include "ftrace/outputs/record/event_encoder.h"

namespace ftrace {

size_t HeldBlocks::bytes_of_range(size_t range) const {
  return (std::min(first_of(range + 1), most_) - first_of(range)) * block_bytes_;
}

char* HeldBlocks::slot(size_t index) const {
  const size_t range = range_of(index);
  return ranges_[range].memory + (index - first_of(range)) * block_bytes_;
}

// In a forked child the blocks are still the parent's, so it must not hide them.
void HeldBlocks::reset(RecordingFile& file, size_t capacity, size_t block_bytes) {
  for (size_t range = 0; range < kRanges && ranges_[range].memory != nullptr; range++) {
    file_->unmap_live(ranges_[range].memory, bytes_of_range(range));
  }
  *this = {};
  file_ = &file;
  block_bytes_ = block_bytes;
  most_ = std::min((capacity + block_bytes - 1) / block_bytes, first_of(kRanges));
}

bool HeldBlocks::hold(const LiveBlocks& blocks, const char* cursor) {
  const size_t range = range_of(count_);
  if (count_ < most_ && ranges_[range].memory == nullptr) {
    ranges_[range] = file_->map_live(bytes_of_range(range), bytes_of_range(range));
  }
  if (count_ == most_ || ranges_[range].memory == nullptr) {
    lost_calls_ += EventEncoder::scan({blocks.events(), cursor}).entries;
    return false;
  }
  blocks.hold_copy(cursor, {slot(count_), block_bytes_});
  count_++;
  return true;
}

void HeldBlocks::release() {
  if (lost_calls_ != 0) file_->count_loss(lost_calls_, -ENOBUFS);
  for (size_t i = 0; i < count_; i++) file_->count_loss(LiveBlocks::append_whole(*file_, block(i)));
  clear();
}

// The oldest goes first, so that what a reader finds has no gap.
void HeldBlocks::clear() {
  for (size_t i = 0; i < count_; i++) LiveBlocks::hide_copy(slot(i));
  count_ = lost_calls_ = 0;
}

void HeldBlocks::trim() {
  clear();
  for (size_t range = 0; range < kRanges && ranges_[range].memory != nullptr; range++) {
    sys::call(SYS_madvise, ranges_[range].memory,
              round_down(bytes_of_range(range), arch::kPageBytes), MADV_REMOVE);
  }
}

}  // namespace ftrace
