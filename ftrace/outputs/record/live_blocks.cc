#include "ftrace/outputs/record/live_blocks.h"

#include <sys/mman.h>
#include <sys/prctl.h>

#include <atomic>
#include <utility>

#include "ftrace/base/bytes.h"
#include "ftrace/outputs/record/event_encoder.h"

namespace ftrace {

using namespace recording;

namespace {

// Room for a checkpoint and the longest marker.
constexpr size_t kSmallestBlock = 2 << 10;
// A ring overwrites one block at a time, so with this many blocks it is always nearly full.
constexpr size_t kBlocksInRing = 16;
constexpr size_t kMostBlocksAtOnce = 64;

}  // namespace

char* LiveBlocks::older(size_t age) const {
  const size_t latest = (block_ - range_.memory) / block_bytes_;
  return range_.memory + (latest + count_ - age) % count_ * block_bytes_;
}

size_t LiveBlocks::used_blocks() const {
  return has_wrapped_ ? count_ : (end() - range_.memory) / block_bytes_;
}

LiveBlocks::Shape LiveBlocks::shape_of(uint64_t ring_bytes) {
  if (ring_bytes == 0) return {kLargestBlock, 1};
  const size_t block_bytes = std::clamp(round_down(ring_bytes / kBlocksInRing, kBlockAlignment),
                                        kSmallestBlock, kLargestBlock);
  return {block_bytes, ring_bytes / block_bytes};
}

bool LiveBlocks::map(RecordingFile& file, Shape shape) {
  file_ = &file;
  block_bytes_ = shape.block_bytes;
  count_ = shape.count;
  mapped_bytes_ = shape.bytes();
  allocated_bytes_ = std::min(mapped_bytes_, 2 * block_bytes_);
  range_ = file.map_live(mapped_bytes_, allocated_bytes_);
  block_ = range_.memory;
  has_wrapped_ = false;
  return is_mapped();
}

void LiveBlocks::unmap() {
  if (is_mapped()) file_->unmap_live(range_.memory, mapped_bytes_);
  range_ = {};
}

void LiveBlocks::begin_stream(uint32_t process, uint32_t tid, uint32_t flags) {
  identity_ = {};
  identity_.block = {BlockType::kEvents, static_cast<uint32_t>(block_bytes_)};
  identity_.process = process;
  identity_.stream = file_->next_stream();
  identity_.tid = tid;
  identity_.flags = kLiveBlock | flags;
  sys::call(SYS_prctl, PR_GET_NAME, identity_.thread_name);
}

bool LiveBlocks::read_name(Text& folder, char (&name)[sizeof EventsBlock::thread_name]) {
  const size_t size = sys::read_file((folder << "/comm").c_str(), name).size();
  if (size != 0) std::fill(name + size - 1, std::end(name), 0);
  return size != 0;
}

void LiveBlocks::read_thread_name(bool is_own_thread) {
  char name[sizeof identity_.thread_name] = {};
  if (is_own_thread) {
    sys::call(SYS_prctl, PR_GET_NAME, name);
  } else if (FixedText<48> folder;
             !read_name(folder << "/proc/self/task/" << identity_.tid, name)) {
    return;
  }
  store_text(identity_.thread_name, bytes_of(name));
  store_text(header().thread_name, bytes_of(name));
}

void LiveBlocks::hide(uint64_t start_ticks) {
  std::atomic_ref(header().sequence).store(0, std::memory_order_relaxed);
  std::atomic_signal_fence(std::memory_order_seq_cst);
  EventsBlock fresh = identity_;
  fresh.sequence = 0;
  if (block_ != range_.memory) fresh.flags |= kContinuesRing;
  fresh.start_ticks = start_ticks;
  // Until its type and size are there, a reader takes any other word for a block's start.
  store(block_, fresh.block);
  std::atomic_signal_fence(std::memory_order_seq_cst);
  header() = fresh;
}

void LiveBlocks::show() {
  std::atomic_ref(header().sequence).store(++identity_.sequence, std::memory_order_release);
}

void LiveBlocks::next_in_ring() {
  const size_t room = count_ * block_bytes_ - allocated_bytes_;
  if (room != 0 && end() == range_.memory + allocated_bytes_ && is_in_file()) {
    const size_t most = std::min({room, allocated_bytes_, kMostBlocksAtOnce * block_bytes_});
    const auto grow = [&](size_t bytes) {
      const bool has_grown = file_->allocate(range_.offset + allocated_bytes_, bytes);
      if (has_grown) allocated_bytes_ += bytes;
      return has_grown;
    };
    if (!grow(most) && !grow(block_bytes_)) {
      count_ = used_blocks();
      file_->note_short_ring();
    }
  }
  const bool wraps = end() == range_.memory + count_ * block_bytes_;
  has_wrapped_ |= wraps;
  block_ = wraps ? range_.memory : end();
  // The block's pages are touched now, so that no traced call is charged with these page faults.
  for (size_t at = block_bytes_; !has_wrapped_ && at != 0; at -= std::min(at, arch::kPageBytes))
    *static_cast<volatile char*>(block_ + at - 1) = 0;
}

void LiveBlocks::keep_since(uint64_t ticks) {
  for (size_t age = 0; age < used_blocks(); age++) {
    auto& block = *reinterpret_cast<EventsBlock*>(older(age));
    if (block.sequence == 0) return;
    block.flags |= kKeptBlock;
    if (block.start_ticks <= ticks) return;
  }
}

// A block ends where the next one starts.
bool LiveBlocks::oldest_reaches(uint64_t ticks) const {
  return has_wrapped_ && load<EventsBlock>(older(count_ - 1)).start_ticks >= ticks;
}

size_t LiveBlocks::seal_copy(char* copy, size_t bytes, uint32_t flags) {
  const size_t padded = round_up(bytes, kBlockAlignment);
  std::fill(copy + bytes, copy + padded, 0);
  store(copy, BlockHeader{BlockType::kEvents, static_cast<uint32_t>(padded)});
  reinterpret_cast<EventsBlock*>(copy)->flags &= flags;
  return padded;
}

// It runs on a CriticalSection's stack, which has room for this buffer.
bool LiveBlocks::append_copy(RecordingFile& file, const char* block, const char* cursor) {
  alignas(64) char copy[kLargestBlock];
  const size_t bytes = seal_copy(copy, store_text(copy, {block, cursor}) - copy, kStreamFlags);
  return file.append({copy, bytes}) != 0;
}

uint64_t LiveBlocks::append_whole(RecordingFile& file, std::string_view block) {
  const std::string_view events = tail(block, sizeof(EventsBlock));
  const EventEncoder::Contents contents = EventEncoder::scan(events);
  return append_copy(file, block.data(), events.data() + contents.whole_bytes) ? 0
                                                                               : contents.entries;
}

void LiveBlocks::hold_copy(const char* cursor, std::span<char> room) const {
  EventsBlock fields = header();
  fields.block.bytes = room.size();
  fields.flags = (fields.flags & kStreamFlags) | kLiveBlock | kHeldBlock;
  const uint64_t sequence = std::exchange(fields.sequence, 0);
  // Until its type and size are there, a reader takes any other word for a block's start.
  store(room.data(), fields.block);
  std::atomic_signal_fence(std::memory_order_seq_cst);
  store(store_text(store(room.data(), fields), {events(), cursor}), uint16_t{0});
  std::atomic_ref(reinterpret_cast<EventsBlock*>(room.data())->sequence).store(sequence);
}

uint64_t LiveBlocks::append_ring() const {
  uint64_t lost = 0;
  for (size_t age = 0; age < used_blocks(); age++) {
    const std::string_view block(older(age), block_bytes_);
    lost += lost == 0 ? append_whole(*file_, block)
                      : EventEncoder::scan(tail(block, sizeof(EventsBlock))).entries;
  }
  return lost;
}

void LiveBlocks::trim(const char* cursor) const {
  // The longest event that may be under way.
  constexpr size_t kMargin = 2 << 10;
  const uintptr_t from = round_up(address_of(cursor) + kMargin, arch::kPageBytes);
  const uintptr_t to =
      round_down(address_of(range_.memory) + count_ * block_bytes_, arch::kPageBytes);
  if (is_in_file() && !has_wrapped_ && from < to)
    sys::call(SYS_madvise, from, to - from, MADV_REMOVE);
}

}  // namespace ftrace
