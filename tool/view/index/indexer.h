// Builds a ThreadIndex from one pass over a thread's events. It collects a chunk in private, and
// changes the index only when the chunk is cut, so queries can run while it works.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "tool/view/index/activity.h"
#include "tool/view/index/thread_index.h"

namespace ftrace::view {

class Indexer final : public reader::CallSink {
 public:
  // `functions` has an empty entry for each name, and each cut empties the entries again. Indexers
  // take turns to use it, because a trace may have very many names and very many threads.
  Indexer(ThreadIndex& index, Activity& activity, std::vector<ChunkFunction>& functions)
      : index_(index), activity_(activity), functions_(functions) {}

  void enter(const Frame& frame) override {
    note_time(frame.start_ns);
    if (frame.start_ns >= cell_end_ns_) [[unlikely]] {
      move_to_cell(activity_.cell_of(frame.start_ns));
    }
    if (++depth_ + kFirstCallRow >= levels_.size()) [[unlikely]] {
      levels_.resize(2 * levels_.size());
    }
    innermost().callees_ns = 0;
    innermost().has_values = false;
    innermost().left_out_before_ns = waits_.left_out_ns;
    calls_ += frame.origin == reader::Origin::kCalled ? 1 : 0;
  }

  void leave(const Frame& frame, uint64_t end_ns, reader::Exit exit) override {
    last_ns_ = end_ns;
    const uint64_t length = end_ns - frame.start_ns;
    const uint64_t self_ns = length - innermost().callees_ns;
    const uint64_t left_out_ns = waits_.left_out_ns - innermost().left_out_before_ns;
    const uint8_t flags = flags_of(frame.origin, exit);
    depth_--;
    innermost().callees_ns += length;
    if (depth_ < open_.size()) [[unlikely]] {
      return end_long_call({open_.back(), end_ns, self_ns, left_out_ns, flags});
    }
    add_to_row(kFirstCallRow + depth_, frame.start_ns, end_ns, left_out_ns, frame.name, flags);
    note_function(frame.name).add(length - left_out_ns);
  }

  void mark(const reader::Marker& marker) override;
  void values(std::string_view record) override;
  void gap(const reader::Gap& gap) override;
  void wait(const reader::Wait& wait) override;

  // The values so far of the call at this depth, which is open or has just been left.
  std::string_view values_at(uint32_t depth) const;

  // About how much memory the index would grow by, if the chunk were cut now.
  size_t cost_of_cut() const;
  // Ends the chunk. `open` are the frames that have been entered and not left.
  void cut(const ChunkPlace& place, std::span<const Frame> open);

 private:
  // One row's part of the chunk so far.
  struct Level {
    uint64_t start_ns = 0;
    uint64_t end_ns = 0;
    uint64_t busy_ns = 0;
    uint64_t calls = 0;
    uint64_t longest_ns = 0;
    // These two are of the call that is open in this row. The first is all of its time that is not
    // self time.
    uint64_t callees_ns = 0;
    uint64_t left_out_before_ns = 0;
    NameId name = 0;
    uint8_t flags = 0;
    bool has_values = false;  // This too is of the open call.
  };
  struct OpenCall {
    uint32_t id;  // in the index's long calls
    uint32_t depth;
    uint32_t chunk;  // where it began
  };
  struct EndedCall {
    OpenCall call;
    uint64_t end_ns;
    uint64_t self_ns;
    uint64_t left_out_ns;
    uint8_t flags;
  };

  // Outside all calls this is a row of waits, whose callees_ns nothing reads.
  Level& innermost() { return levels_[kFirstCallRow + depth_ - 1]; }

  void note_time(uint64_t time_ns) {
    first_ns_ = std::min(first_ns_, time_ns);
    last_ns_ = time_ns;
  }

  void add_to_row(uint32_t row, uint64_t start_ns, uint64_t end_ns, uint64_t left_out_ns = 0,
                  NameId name = 0, uint8_t flags = 0) {
    Level& level = levels_[row];
    if (level.calls++ == 0) [[unlikely]] {
      level.start_ns = start_ns;
      used_rows_.push_back(row);
    }
    level.end_ns = end_ns;
    level.busy_ns += end_ns - start_ns - left_out_ns;
    level.flags = flags;
    if (end_ns - start_ns >= level.longest_ns) {
      level.longest_ns = end_ns - start_ns;
      level.name = name;
    }
  }

  // The caller adds a duration to the result.
  ChunkFunction& note_function(NameId name) {
    ChunkFunction& function = functions_[name];
    if (function.octaves == 0) [[unlikely]] {
      used_names_.push_back(name);
    }
    return function;
  }

  void move_to_cell(size_t cell);
  void append_run(uint32_t row, const Level& level);
  void extend_long_call(const EndedCall& until);
  [[gnu::noinline]] void end_long_call(const EndedCall& ended);
  void set_values(const OpenCall& call, std::string_view values);
  void add_long_call(const Frame& frame);
  std::vector<ChunkFunction> take_functions();

  ThreadIndex& index_;
  Activity& activity_;
  std::vector<ChunkFunction>& functions_;
  std::vector<NameId> used_names_;
  std::vector<Level> levels_ = std::vector<Level>(16);  // by row
  std::vector<uint32_t> used_rows_;
  std::string labels_[kFirstWaitRow];  // of the chunk's first marker and first gap

  bool has_values_ = false;
  std::vector<std::string> values_;  // by depth

  uint32_t depth_ = 0;
  std::vector<OpenCall> open_;                            // the long calls that are still open
  std::vector<std::pair<EndedCall, std::string>> ended_;  // with their values
  uint64_t first_ns_ = UINT64_MAX;
  uint64_t last_ns_ = 0;
  uint64_t calls_ = 0;
  WaitTotals waits_;
  WaitTotals waits_before_chunk_;

  // The calls after the first `counted_calls_` began in this cell, and are yet to be added to it.
  size_t cell_ = 0;
  uint64_t cell_end_ns_ = 0;
  uint64_t counted_calls_ = 0;
};

}  // namespace ftrace::view
