// Copies a recording to a file of its own, while threads and forked processes go on writing it. No
// writer waits for the copy, unless its blocks are in memory. Each thread's events in it are one
// unbroken run. After an error the steps do nothing, and finish() returns it.
#pragma once

#include <cstdint>
#include <string_view>

#include "ftrace/base/memory.h"
#include "ftrace/base/text.h"
#include "ftrace/outputs/record/built_block.h"
#include "ftrace/outputs/record/recording_file.h"

namespace ftrace {

class Snapshot {
 public:
  // `process` is the caller's serial number. `paused_at` is when it turned tracing off, or 0.
  Snapshot(RecordingFile& file, const char* path, uint32_t process, uint64_t ticks,
           uint64_t paused_at);

  // A ring, or a single live block, that is not in the file. These come first.
  void add_live(std::string_view blocks, size_t block_bytes);
  void add_file();
  void add(const BuiltBlock& built);
  // Returns 0 or the error. A snapshot that fails leaves the file at its path as it was.
  long finish();

 private:
  using EventsBlock = recording::EventsBlock;

  void open();
  void check(long result) { error_ = error_ == 0 && result < 0 ? result : error_; }
  void flush();
  char* room(size_t bytes);
  void read(std::span<char> to, uint64_t offset);
  bool find_block(uint64_t& offset, uint64_t end, EventsBlock& block);
  uint64_t copy_live_range(uint64_t offset, size_t block_bytes);
  bool copy_ring(std::string_view ring, size_t block_bytes, bool is_last_try);
  bool copy_live_block(const char* block, size_t bytes);
  void rename_thread(uint32_t tid, uint64_t copy);
  void copy_block(uint64_t offset, const EventsBlock& block);
  void note_ending(char* block);
  bool is_writer(uint32_t id) const;

  RecordingFile& file_;
  const char* const path_;
  const uint32_t process_;
  const uint64_t ticks_;
  const uint64_t paused_at_;
  const uint32_t streams_;  // Those that begin later are left out.
  // For each stream, the sequence of its newest live block, or 0. Nothing after that is copied.
  const Scratch<uint64_t> newest_;
  const Scratch<char> buffer_;
  const int from_;
  int to_ = -1;
  size_t buffered_ = 0;
  uint64_t written_ = recording::kHeaderBytes;
  long error_ = 0;
  Path draft_;  // The file that is being written, if that is to be renamed.
};

}  // namespace ftrace
