// The held blocks of a watched call in a fiber. Each yield ends a block, so most are small, and
// thousands of fibers may each have a few. They lie in live ranges of the file that all the fibers
// share, so a call that is waiting is in a snapshot and outlives SIGKILL. Use them inside a
// CriticalSection.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "ftrace/base/lock.h"
#include "ftrace/base/memory.h"
#include "ftrace/outputs/record/live_blocks.h"

namespace ftrace {

class BlockPool {
 public:
  struct Slot {
    std::span<char> room;
    bool is_in_file;
    Slot* next;
  };

  explicit BlockPool(RecordingFile& file) : file_(file) {}

  RecordingFile& file() const { return file_; }
  // Null if there is no memory.
  Slot* take(size_t bytes);
  // Frees the slot, and hides its block from readers.
  void give_back(Slot& slot);
  // Frees the pool's disk space. No slot may be in use.
  void trim();
  // In a forked child, the slots are still the parent's.
  void forget();
  void free_memory() { arena_.free_all(); }

 private:
  // A slot's size is a power of two. It stays the same, because readers step from block to block.
  static constexpr int kSmallestBits = 8;
  static constexpr int kSizes = 9;
  static_assert(size_t{1} << (kSmallestBits + kSizes - 1) == LiveBlocks::kLargestBlock);

  static size_t index_of(size_t bytes);
  bool add_range();

  RecordingFile& file_;
  Lock lock_;
  Slot* spare_[kSizes] = {};
  Slot* ranges_ = nullptr;  // The latest comes first.
  size_t used_ = 0;         // The bytes in use in the latest range.
  Arena arena_ = {};
};

class CarriedBlocks {
 public:
  // Takes a copy of the current block. If it holds `capacity` bytes already, or there is no room,
  // it notes the block's calls as lost and returns false.
  bool hold(BlockPool& pool, size_t capacity, const LiveBlocks& blocks, const char* cursor);
  // The call was slow. Appends the blocks and counts the loss.
  void release(BlockPool& pool);
  // The call was fast.
  void clear(BlockPool& pool);

  bool is_clear() const { return first_ == nullptr && lost_calls_ == 0; }
  const BlockPool::Slot* first() const { return first_; }

 private:
  BlockPool::Slot* first_;
  BlockPool::Slot* last_;
  size_t bytes_;
  uint64_t lost_calls_;
};

}  // namespace ftrace
