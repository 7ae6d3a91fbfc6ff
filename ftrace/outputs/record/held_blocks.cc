#include "ftrace/outputs/record/held_blocks.h"

#include <cerrno>

#include "ftrace/base/bytes.h"
#include "ftrace/outputs/record/event_encoder.h"

namespace ftrace {

void HeldBlocks::reset(size_t capacity) {
  sys::unmap(memory_, mapped_bytes());
  *this = {};
  capacity_ = capacity;
}

bool HeldBlocks::hold(const LiveBlocks& blocks, const char* cursor) {
  if (memory_ == nullptr) memory_ = sys::map(mapped_bytes());
  if (memory_ == nullptr || bytes_ >= capacity_) {
    lost_calls_ += EventEncoder::scan({blocks.events(), cursor}).entries;
    return false;
  }
  bytes_ += blocks.copy(cursor, memory_ + bytes_);
  return true;
}

void HeldBlocks::release(RecordingFile& file) {
  if (lost_calls_ != 0) file.count_loss(lost_calls_, -ENOBUFS);
  for (std::string_view rest(memory_, bytes_); !rest.empty();) {
    const std::string_view block = head(rest, load<recording::BlockHeader>(rest.data()).bytes);
    if (file.append(block) == 0) {
      file.count_loss(EventEncoder::scan(tail(block, sizeof(recording::EventsBlock))).entries);
    }
    rest = tail(rest, std::max<size_t>(block.size(), 1));
  }
  clear();
}

}  // namespace ftrace
