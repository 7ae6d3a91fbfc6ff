#include "ftrace/outputs/record/snapshot.h"

#include <fcntl.h>

#include <atomic>
#include <cerrno>
#include <utility>

#include "ftrace/base/bytes.h"
#include "ftrace/base/critical_section.h"
#include "ftrace/outputs/record/event_encoder.h"

namespace ftrace {
namespace {

using namespace recording;

constexpr size_t kBufferBytes = 1 << 20;

// Orders live blocks by age: a thread that takes over a ring has a later stream than the one
// before.
using BlockId = std::pair<uint32_t, uint64_t>;

BlockId id_of(const char* live_block) {
  std::atomic_thread_fence(std::memory_order_acquire);
  const auto& header = *reinterpret_cast<const volatile EventsBlock*>(live_block);
  const uint64_t sequence = header.sequence;
  const uint32_t stream = header.stream;
  std::atomic_thread_fence(std::memory_order_acquire);
  return sequence != 0 ? BlockId(stream, sequence) : BlockId();
}

class Snapshot {
 public:
  Snapshot(RecordingFile& file, LiveBlocks::Shape shape, int to)
      : file_(file),
        shape_(shape),
        from_(file.descriptor()),
        to_(to),
        header_(file.header_now()),
        first_missing_(header_.streams + 1),
        buffer_(kBufferBytes) {}

  // A thread's live block lies before the blocks that it has appended. Those that were appended
  // before the live one was copied may lie past the end that the file had at first.
  long run() {
    if (!first_missing_ || !buffer_) return -ENOMEM;
    const uint64_t middle = copy_blocks(header_.header_bytes, header_.written_bytes, true);
    FileHeader header = file_.header_now();
    copy_blocks(middle, header.written_bytes, false);
    flush();
    header.reserved_bytes = header.written_bytes = written_;
    check(sys::write_at(to_, bytes_of(header), 0));
    check(sys::truncate(to_, written_));
    return error_;
  }

 private:
  void check(long result) { error_ = error_ == 0 && result < 0 ? result : error_; }

  void flush() {
    check(sys::write_at(to_, {buffer_.begin(), buffered_}, written_));
    written_ += std::exchange(buffered_, 0);
  }

  char* room(size_t bytes) {
    if (buffered_ + bytes > kBufferBytes) flush();
    return buffer_.begin() + buffered_;
  }

  void read(char* to, size_t bytes, uint64_t offset) {
    const long got = sys::read_at(from_, {to, bytes}, offset);
    check(got);
    std::fill(to + std::max(got, 0L), to + bytes, 0);
  }

  // Returns where it has stopped.
  uint64_t copy_blocks(uint64_t offset, uint64_t end, bool takes_live_blocks) {
    while (offset < end && error_ == 0) {
      char bytes[4096];
      read(bytes, sizeof bytes, offset);
      size_t skipped = 0;
      while (skipped < sizeof bytes && !starts_block(load<BlockHeader>(bytes + skipped))) {
        skipped += kBlockAlignment;
      }
      offset += skipped;
      if (skipped != 0) continue;

      const auto block = load<EventsBlock>(bytes);
      const bool has_events = block.block.type == BlockType::kEvents;
      if (has_events && (block.flags & kLiveBlock) != 0) {
        const bool is_ours = block.block.bytes == shape_.block_bytes;
        const LiveBlocks::Shape shape = is_ours ? shape_ : LiveBlocks::Shape{block.block.bytes, 1};
        if (takes_live_blocks) copy_live_blocks(offset, shape);
        offset += shape.bytes();
        continue;
      }
      if (!has_events || is_wanted(block)) copy_bytes(offset, block.block.bytes);
      offset += block.block.bytes;
    }
    return offset;
  }

  static bool starts_block(BlockHeader header) {
    return (header.type == BlockType::kProcess || header.type == BlockType::kModule ||
            header.type == BlockType::kEvents || header.type == BlockType::kTally) &&
           header.bytes != 0 && header.bytes % kBlockAlignment == 0;
  }

  bool is_wanted(const EventsBlock& appended) const {
    if (appended.stream > header_.streams) return false;
    const uint64_t first_missing = first_missing_.room()[appended.stream];
    return first_missing == 0 || appended.sequence < first_missing;
  }

  void copy_bytes(uint64_t offset, size_t bytes) {
    while (bytes != 0) {
      const size_t piece = std::min(bytes, kBufferBytes);
      read(room(piece), piece, offset);
      buffered_ += piece;
      offset += piece;
      bytes -= piece;
    }
  }

  // A busy thread may go round a small ring while we are off the processor. Then we try again.
  void copy_live_blocks(uint64_t offset, LiveBlocks::Shape shape) {
    constexpr int kTries = 16;
    const uint64_t start = round_down(offset, arch::kPageBytes);
    const size_t bytes = offset - start + shape.bytes();
    char* memory = file_.map_range(start, bytes);
    if (memory == nullptr) return check(-ENOMEM);
    for (int tries = 1; error_ == 0; tries++) {
      flush();
      const uint64_t before = written_;
      if (copy_ring(memory + (offset - start), shape) || tries == kTries) break;
      written_ = before;
      buffered_ = 0;
    }
    file_.unmap_live(memory, bytes);
  }

  // It goes from the newest block back, because the writer takes the oldest next. False if the
  // writer has taken more than a quarter of the ring first.
  bool copy_ring(const char* ring, LiveBlocks::Shape shape) {
    const auto block_at = [&](size_t index) { return ring + index * shape.block_bytes; };
    size_t index = 0;
    BlockId newer = {};
    for (size_t i = 0; i < shape.count; i++) {
      if (const BlockId id = id_of(block_at(i)); id > newer) index = i, newer = id;
    }
    newer.second++;
    for (size_t copied = 0; copied < shape.count; copied++) {
      const char* block = block_at((index + shape.count - copied) % shape.count);
      const BlockId id = id_of(block);
      const bool is_unused = id.first == 0 && (copied != 0 || shape.count == 1);
      if (is_unused) return copied != 0;
      if (id >= newer || !copy_live_block(block, shape.block_bytes, id)) {
        return 4 * copied >= 3 * shape.count;
      }
      newer = id;
    }
    if (shape.count == 1 && newer.first <= header_.streams) {
      first_missing_.room()[newer.first] = newer.second;
    }
    return true;
  }

  // A copy is not atomic, so it may catch half of an event. What the block still holds was whole.
  bool copy_live_block(const char* block, size_t bytes, BlockId id) {
    if (bytes < sizeof(EventsBlock) || bytes > LiveBlocks::kLargestBlock) return false;
    char* copy = room(bytes);
    store_text(copy, {block, bytes});
    const char* events = copy + sizeof(EventsBlock);
    const char* agreed = events;
    while (copy + bytes - agreed >= 2 &&
           load<uint16_t>(agreed) == load<uint16_t>(block + (agreed - copy))) {
      agreed += 2;
    }
    if (id.first == 0 || id_of(block) != id) return false;
    buffered_ += LiveBlocks::seal_copy(
        copy, sizeof(EventsBlock) + EventEncoder::scan({events, agreed}).whole_bytes);
    return true;
  }

  RecordingFile& file_;
  const LiveBlocks::Shape shape_;
  const int from_;
  const int to_;
  const FileHeader header_;
  // For each stream, the sequence from which its appended blocks are left out, or 0.
  const Scratch<uint64_t> first_missing_;
  const Scratch<char> buffer_;
  size_t buffered_ = 0;
  uint64_t written_ = kHeaderBytes;
  long error_ = 0;
};

}  // namespace

long write_snapshot(RecordingFile& file, LiveBlocks::Shape shape, const char* path) {
  const int from = file.descriptor();
  if (from < 0 || !file.is_mapped()) return from < 0 ? from : -EINVAL;
  const int to = sys::open(path, O_WRONLY | O_CREAT | O_NONBLOCK);
  if (to < 0) return to;
  long result = file.file().is_same_file(to) ? -EINVAL : sys::truncate(to, 0);
  if (result == 0) result = Snapshot(file, shape, to).run();
  CriticalSection::current().retract_signal_of(result);
  sys::close(to);
  return result;
}

}  // namespace ftrace
