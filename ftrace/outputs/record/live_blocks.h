// The blocks that one thread writes events into, mapped into the recording so that they outlive
// SIGKILL: a single one, which is appended to the file each time it fills, or a ring of them.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "ftrace/format/recording.h"
#include "ftrace/outputs/record/recording_file.h"

namespace ftrace {

class LiveBlocks {
 public:
  static constexpr size_t kLargestBlock = 64 << 10;

  struct Shape {
    size_t bytes() const { return block_bytes * count; }

    size_t block_bytes;
    size_t count;
  };
  // `ring_bytes` is 0 for a single block.
  static Shape shape_of(uint64_t ring_bytes);
  // Turns the copy of a live block's first `bytes` into a block of its own, and returns its size.
  // Of its flags, those in `flags` stay.
  static size_t seal_copy(char* copy, size_t bytes, uint32_t flags);
  // Appends a copy of a live block whose events end at `cursor`. False if it was lost.
  static bool append_copy(RecordingFile& file, const char* block, const char* cursor);
  // The same for a block that is no longer being written. It returns how many calls were lost.
  static uint64_t append_whole(RecordingFile& file, std::string_view block);
  // Reads a thread's name from this folder of /proc. False if it cannot.
  static bool read_name(Text& folder, char (&name)[sizeof recording::EventsBlock::thread_name]);

  // False if there is no memory.
  bool map(RecordingFile& file, Shape shape);
  void unmap();
  // Puts private memory in their place.
  void leave_file() const {
    if (is_mapped()) sys::replace_with_private(range_.memory, count_ * block_bytes_);
  }
  bool is_mapped() const { return range_.memory != nullptr; }
  bool is_in_file() const { return range_.is_in_file(); }
  bool is_ring() const { return count_ > 1; }
  bool has_wrapped() const { return has_wrapped_; }
  std::string_view all() const { return {range_.memory, count_ * block_bytes_}; }

  // The blocks that follow are the calling thread's, as a new stream.
  void begin_stream(uint32_t process, uint32_t tid, uint32_t flags);
  // It may be swapped for another stream's identity, which takes effect at the next hide().
  recording::EventsBlock& identity() { return identity_; }
  // Any thread may call this.
  void read_thread_name(bool is_own_thread);

  // Empties the current block. Readers see it, as the stream's next, once it is shown.
  void hide(uint64_t start_ticks);
  void show();
  // Moves to the ring's next block. A ring allocates its disk space as it grows. If the disk is
  // full, the ring stays at the size that it has reached.
  void next_in_ring();
  // Sets the flag in the current block and in the stream's later ones.
  void add_flag(uint32_t flag) {
    identity_.flags |= flag;
    std::atomic_ref(header().flags) |= flag;
  }

  // Marks the ring's blocks that have events from `ticks` on. Any thread may, with the writer's
  // lock.
  void keep_since(uint64_t ticks);
  // These two are about the current block, after next_in_ring() and before hide().
  bool is_kept() const { return (header().flags & recording::kKeptBlock) != 0; }
  bool oldest_reaches(uint64_t ticks) const;

  char* start() const { return block_; }
  char* events() const { return block_ + sizeof(recording::EventsBlock); }
  char* end() const { return block_ + block_bytes_; }
  size_t block_bytes() const { return block_bytes_; }

  // Appends the current block, whose events end at `cursor`. False if it was lost.
  bool append(const char* cursor) const { return append_copy(*file_, block_, cursor); }
  // Makes `room` a held block with the same events. It needs two bytes more than they take.
  void hold_copy(const char* cursor, std::span<char> room) const;
  static void hide_copy(char* copy) {
    std::atomic_ref(reinterpret_cast<recording::EventsBlock*>(copy)->sequence).store(0);
  }
  // Appends a ring that could not be mapped into the file, latest block first. Returns how many
  // calls found no room.
  uint64_t append_ring() const;
  // Frees the file's pages that lie well past `cursor`, unless a ring uses them.
  void trim(const char* cursor) const;

 private:
  friend struct TunedLayout;

  recording::EventsBlock& header() const {
    return *reinterpret_cast<recording::EventsBlock*>(block_);
  }
  // The block that is `age` turns older than the current one.
  char* older(size_t age) const;
  size_t used_blocks() const;

  char* block_;
  RecordingFile* file_;
  LiveRange range_;
  size_t block_bytes_;
  size_t count_;
  size_t mapped_bytes_;
  size_t allocated_bytes_;
  bool has_wrapped_;
  recording::EventsBlock identity_;  // the fields that every block of the stream has
};

}  // namespace ftrace
