// The file of a recording, which threads and processes share. They reserve ranges through a counter
// in its mapped header, so none waits for another. Use it inside a CriticalSection, unless a
// function says otherwise.
#pragma once

#include <atomic>
#include <cstdint>
#include <string_view>

#include "ftrace/base/lock.h"
#include "ftrace/base/memory.h"
#include "ftrace/format/recording.h"
#include "ftrace/outputs/output_file.h"
#include "ftrace/outputs/trace.h"
#include "ftrace/program/module.h"

namespace ftrace {

struct RecordedProcess {
  uint32_t serial;
  uint64_t offset;  // of its block; 0 if that could not be written
};

// Memory for blocks that change in place.
struct LiveRange {
  // If it is not in the file, whatever it holds is lost unless it is appended.
  bool is_in_file() const { return offset != 0; }

  char* memory;  // null if there is none
  uint64_t offset;
};

class RecordingFile {
 public:
  explicit RecordingFile(Clock& clock) : clock_(clock) {}

  // Each returns 0 or the error. Joining a recording moves the clock to its time line.
  long open(std::string_view path);
  long begin(Existing existing, uint32_t selection);
  // Live ranges leave the file but stay writable, as threads may be in the middle of an event.
  void close();
  void free_memory();

  const OutputFile& file() const { return file_; }
  OutputFile& file() { return file_; }
  int descriptor() { return file_.descriptor(); }
  bool is_mapped() const { return header_is_mapped_; }
  long latest_error() const { return cause_; }
  recording::FileHeader header_now();

  RecordedProcess add_process(uint32_t forked_from, uint32_t inherited_functions,
                              std::string_view flags);
  // The calling process is about to become a program that cannot be traced. Returns the offset of
  // its block, or 0.
  uint64_t add_untraced_process(std::string_view command);
  // Makes readers skip the block.
  void retract(uint64_t offset) { rewrite(offset, "VOID"); }
  void rewrite(uint64_t offset, std::string_view bytes);
  // `paused_at` is when tracing was turned off, or 0 if it is on.
  void set_ending(const RecordedProcess& process, recording::Ending how, int status,
                  uint64_t paused_at);
  // False if the names could not be written.
  bool add_module(uint32_t process, const Module& module, const ProbeTable& probes);
  // Returns the first of the entries, or null.
  recording::TallyEntry* add_tally(uint32_t process, size_t entries);
  uint32_t next_stream();

  // Appends whole blocks. Returns their offset, or 0 on failure.
  uint64_t append(std::string_view blocks);
  // Only the first bytes get room on the disk. The rest must be allocated before they are touched.
  LiveRange map_live(size_t bytes, size_t first_bytes);
  bool allocate(uint64_t offset, size_t bytes);
  // Maps a part of the file, over `memory` if that is given. Returns null on failure.
  char* map_range(uint64_t offset, size_t bytes, char* memory = nullptr);
  void unmap_live(char* memory, size_t bytes);

  void count_loss(uint64_t calls, long cause = 0);
  void note_short_ring() { has_short_ring_ = true; }
  void report_loss(Console& console, bool lacks_names);
  void forget_loss() { lost_calls_ = 0; }

  // Safe in any context. Brings the header's tick scale up to date.
  void calibrate(uint64_t ticks);
  // From a SIGBUS handler. If `address` is ours, someone has truncated the file, and the recording
  // is abandoned.
  bool rescue(uintptr_t address);

 private:
  struct Mapping {
    char* memory;  // It is null while this record is spare.
    size_t bytes;
    bool is_in_file;
    Mapping* next;
  };

  recording::FileHeader& header() const;
  bool holds_recording(bool of_any_run);
  void share_header_with_children();
  void write_header(uint32_t selection);
  bool keep(char* memory, size_t bytes, bool is_in_file);
  uint64_t reserve(size_t bytes, size_t alignment);
  void give_back(uint64_t offset, size_t bytes);
  void mark_written(uint64_t end);
  bool succeeded(long result);

  Clock& clock_;
  char* header_page_ = nullptr;  // It stays mapped, to the file or not.
  bool header_is_mapped_ = false;
  std::atomic<bool> was_truncated_ = false;
  std::atomic<bool> has_short_ring_ = false;
  Lock mappings_lock_;  // For changing the list. A SIGBUS handler reads it with no lock.
  std::atomic<Mapping*> mappings_ = nullptr;
  Arena arena_ = {};
  std::atomic<uint64_t> written_scale_ = 0;
  std::atomic<uint64_t> lost_calls_ = 0;
  std::atomic<long> cause_ = 0;
  OutputFile file_;
};

}  // namespace ftrace
