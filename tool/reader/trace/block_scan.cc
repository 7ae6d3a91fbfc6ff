#include "tool/reader/trace/block_scan.h"

#include <algorithm>

#include "tool/reader/io/cursor.h"

namespace ftrace::reader {
namespace {

using namespace recording;

constexpr size_t kWindowBytes = 4096;
// After a block of this size, the next is likely to be large too, and only its head is read.
constexpr uint64_t kLargeBlockBytes = 16 << 10;
// In a run of zeros, how often to ask whether the file is sparse there.
constexpr uint64_t kHoleCheckBytes = 1 << 20;

// The size of the fixed fields; 0 for a type that this reader does not know.
size_t fixed_bytes(BlockType type) {
  switch (type) {
    case BlockType::kProcess:
      return sizeof(ProcessBlock);
    case BlockType::kModule:
      return sizeof(ModuleBlock);
    case BlockType::kEvents:
      return sizeof(EventsBlock);
    case BlockType::kTally:
      return sizeof(TallyBlock);
    case BlockType::kBudget:
      return sizeof(BudgetBlock);
  }
  return 0;
}

class Scanner {
 public:
  Scanner(const ByteStore& file, const FileHeader& header)
      : file_(file), size_(file.size()), written_(header.written_bytes) {
    seek(header.header_bytes);
  }

  BlockIndex scan() && {
    while (const std::optional<BlockHeader> header = next_header()) {
      const uint64_t offset = cursor_.offset();
      in_damage_ = !is_plausible(*header, offset);
      if (in_damage_) {
        if (!index_.first_damage) index_.first_damage = offset;
        cursor_.set_window(kWindowBytes);
        cursor_.skip(kBlockAlignment);
      } else {
        note(*header);
        cursor_.skip(header->bytes);
        read_ahead(header->bytes);
      }
    }
    return std::move(index_);
  }

 private:
  void seek(uint64_t offset) { cursor_.open(file_, offset, size_); }

  // Each head says where the next one is, so a file that is not in memory would cost a wait for the
  // disk at every block. But full buffers are nearly of one size, and so the next heads can be
  // guessed and fetched together.
  void read_ahead(uint64_t block_bytes) {
    constexpr uint64_t kGuesses = 128;
    constexpr uint64_t kSlackBytes = 128;
    const bool is_large = block_bytes >= kLargeBlockBytes;
    cursor_.set_window(is_large ? sizeof(EventsBlock) : kWindowBytes);
    if (!is_large) return;
    large_bytes_ += block_bytes;
    if (++large_blocks_ < kGuesses) return;
    for (uint64_t i = 1; i <= kGuesses; i++) {
      file_.expect(cursor_.offset() + i * large_bytes_ / kGuesses - kSlackBytes, 2 * kSlackBytes);
    }
    large_blocks_ = large_bytes_ = 0;
  }

  void skip_zeros() {
    while (try_load<uint64_t>(cursor_.peek(kBlockAlignment)) == 0U) {
      cursor_.set_window(kWindowBytes);
      cursor_.skip(kBlockAlignment);
      if (cursor_.offset() % kHoleCheckBytes != 0) continue;
      const uint64_t hole = file_.skip_hole(cursor_.offset()) - cursor_.offset();
      cursor_.skip(hole / kBlockAlignment * kBlockAlignment);
    }
  }

  // A writer may fill a range while its zeros are being skipped, which would end the skip in the
  // middle of a block. So the zeros count only when a second look finds the same.
  std::optional<BlockHeader> next_header() {
    const uint64_t start = cursor_.offset();
    skip_zeros();
    for (uint64_t found = start; !in_damage_ && found != cursor_.offset();) {
      found = cursor_.offset();
      seek(start);
      skip_zeros();
    }
    return try_load<BlockHeader>(cursor_.peek(sizeof(BlockHeader)));
  }

  bool is_plausible(const BlockHeader& header, uint64_t offset) const {
    const size_t fixed = fixed_bytes(header.type);
    if (header.bytes % kBlockAlignment != 0) return false;
    if (header.bytes < std::max(fixed, sizeof header)) return false;
    if (header.type == BlockType::kEvents && header.bytes > kMaxEventsBlockBytes) return false;
    // Amid damage, nearly any bytes would pass for a block of an unknown type.
    if (fixed == 0 && in_damage_) return false;
    // No whole block straddles the end of what was written.
    const uint64_t end = offset + header.bytes;
    if (offset < written_) return end <= std::max(written_, size_);
    return fixed != 0 || end <= size_;
  }

  template <typename Fields>
  std::optional<Block<Fields>> block_here() {
    const std::optional<Fields> fields = try_load<Fields>(cursor_.peek(sizeof(Fields)));
    if (!fields) return std::nullopt;
    const uint64_t offset = cursor_.offset();
    return {{*fields, offset + sizeof(Fields), std::min(offset + fields->block.bytes, size_)}};
  }

  void note(const BlockHeader& header) {
    switch (header.type) {
      case BlockType::kProcess:
        if (auto block = block_here<ProcessBlock>()) {
          index_.processes.emplace(block->fields.process, *block);
        }
        break;
      case BlockType::kModule:
        if (auto block = block_here<ModuleBlock>()) index_.modules.push_back(*block);
        break;
      case BlockType::kTally:
        if (auto block = block_here<TallyBlock>()) index_.tallies.push_back(*block);
        break;
      case BlockType::kBudget:
        if (auto block = block_here<BudgetBlock>()) {
          Block<BudgetBlock>& latest = index_.budgets[block->fields.process];
          if (block->fields.ticks >= latest.fields.ticks) latest = *block;
        }
        break;
      case BlockType::kEvents:
        if (auto block = block_here<EventsBlock>()) note_events(*block);
        break;
    }
  }

  void note_events(const Block<EventsBlock>& block) {
    const EventsBlock& fields = block.fields;
    const bool live = (fields.flags & kLiveBlock) != 0;
    StreamBlocks& stream = index_.streams[fields.stream];
    if (stream.segments.empty() || fields.sequence > stream.latest.sequence ||
        (fields.sequence == stream.latest.sequence && live)) {
      stream.latest = fields;
    }
    const auto bytes = static_cast<uint32_t>(block.end - block.body);
    stream.segments.push_back({.store = &file_,
                               .offset = block.body,
                               .sequence = fields.sequence,
                               .start_ticks = fields.start_ticks,
                               .bytes = bytes,
                               .live = live,
                               .cut = sizeof fields + bytes < fields.block.bytes});
  }

  const ByteStore& file_;
  const uint64_t size_;
  const uint64_t written_;
  Cursor cursor_{kWindowBytes};
  bool in_damage_ = false;
  // These count the blocks since read_ahead() last prefetched.
  uint64_t large_blocks_ = 0;
  uint64_t large_bytes_ = 0;
  BlockIndex index_;
};

}  // namespace

BlockIndex scan_blocks(const ByteStore& file, const FileHeader& header) {
  return Scanner(file, header).scan();
}

}  // namespace ftrace::reader
