#include "ftrace/outputs/record/carried_blocks.h"

#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <utility>

#include "ftrace/outputs/record/event_encoder.h"

namespace ftrace {

size_t BlockPool::index_of(size_t bytes) { return std::bit_width((bytes - 1) >> kSmallestBits); }

// Each range is twice as large as the last, so that the pool uses few of the mappings that a
// process may have.
bool BlockPool::add_range() {
  constexpr size_t kLargestRange = 4 << 20;
  const size_t bytes = ranges_ != nullptr ? std::min(2 * ranges_->room.size(), kLargestRange)
                                          : LiveBlocks::kLargestBlock;
  Slot* record = arena_.allocate<Slot>();
  const LiveRange range = record != nullptr ? file_.map_live(bytes, bytes) : LiveRange();
  if (range.memory == nullptr) return false;
  *record = {{range.memory, bytes}, range.is_in_file(), ranges_};
  ranges_ = record;
  used_ = 0;
  return true;
}

BlockPool::Slot* BlockPool::take(size_t bytes) {
  const Lock::Held held(lock_);
  const size_t index = index_of(bytes);
  Slot*& spare = spare_[index];
  if (spare != nullptr) return std::exchange(spare, spare->next);
  const size_t size = size_t{1} << (kSmallestBits + index);
  if ((ranges_ == nullptr || used_ + size > ranges_->room.size()) && !add_range()) return nullptr;
  Slot* slot = arena_.allocate<Slot>();
  if (slot == nullptr) return nullptr;
  *slot = {{ranges_->room.data() + used_, size}, ranges_->is_in_file, nullptr};
  used_ += size;
  return slot;
}

void BlockPool::give_back(Slot& slot) {
  LiveBlocks::hide_copy(slot.room.data());
  const Lock::Held held(lock_);
  slot.next = std::exchange(spare_[index_of(slot.room.size())], &slot);
}

void BlockPool::trim() {
  const Lock::Held held(lock_);
  for (const Slot* range = ranges_; range != nullptr; range = range->next) {
    sys::call(SYS_madvise, range->room.data(), range->room.size(), MADV_REMOVE);
  }
}

void BlockPool::forget() {
  std::ranges::fill(spare_, nullptr);
  ranges_ = nullptr;
}

bool CarriedBlocks::hold(BlockPool& pool, size_t capacity, const LiveBlocks& blocks,
                         const char* cursor) {
  const size_t bytes = cursor - blocks.start() + sizeof(uint16_t);
  BlockPool::Slot* slot = bytes_ < capacity ? pool.take(bytes) : nullptr;
  if (slot == nullptr) {
    lost_calls_ += EventEncoder::scan({blocks.events(), cursor}).entries;
    return false;
  }
  blocks.hold_copy(cursor, slot->room);
  slot->next = nullptr;
  (first_ == nullptr ? first_ : last_->next) = slot;
  last_ = slot;
  bytes_ += bytes;
  return true;
}

void CarriedBlocks::release(BlockPool& pool) {
  RecordingFile& file = pool.file();
  if (lost_calls_ != 0) file.count_loss(lost_calls_, -ENOBUFS);
  for (const BlockPool::Slot* slot = first_; slot != nullptr; slot = slot->next) {
    file.count_loss(LiveBlocks::append_whole(file, {slot->room.data(), slot->room.size()}));
  }
  clear(pool);
}

void CarriedBlocks::clear(BlockPool& pool) {
  while (first_ != nullptr) pool.give_back(*std::exchange(first_, first_->next));
  *this = {};
}

}  // namespace ftrace
