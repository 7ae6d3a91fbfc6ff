// One thread's counts and histograms for --ftrace-stats. The fast path updates them once a function
// and an octave of durations have their memory. A later thread adds to the same ones.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "ftrace/base/memory.h"
#include "ftrace/format/histogram.h"
#include "ftrace/outputs/output.h"

namespace ftrace {

struct FunctionStats {
  static constexpr size_t kOctaves = StatsBuckets::kBuckets / StatsBuckets::kPerOctave;
  // The octaves of shorter durations get their memory together, in one piece.
  static constexpr uint64_t kShortTicks = 2048;

  uint64_t calls;
  uint64_t total_ticks;
  int64_t self_ticks;  // A callee's time is taken off before its caller's has been added.
  uint64_t max_ticks;
  uint64_t* octaves[kOctaves];  // Each has kPerOctave counts, or is null.
  recording::WaitRecord self_waits;
  recording::LeftOut left_out;  // By --ftrace-budget. It is filled in at the end.
  bool has_unseen_end;
  const Function* function;
  FunctionStats* next;
};

class StatsWriter : public OutputWriter {
 public:
  static constexpr bool kHearsExits = true;

  // The hand-written stubs (tuned_stats.h in arch/) repeat these four, and must change with them.
  bool can_put_entry(const Call& call) const { return find_row(call.frame) != nullptr; }
  void put_entry(const Call& call) {
    FunctionStats& row = *find_row(call.frame);
    row.calls++;
    open(call, row);
  }

  struct Room {
    explicit operator bool() const { return count != nullptr; }

    uint64_t* count;  // In the histogram.
    FunctionStats* row;
    uint64_t duration;
  };
  Room room_for_exit(const Call& call) const {
    FunctionStats* row = find_row(call.frame);
    if (row == nullptr) [[unlikely]]
      return {};
    const uint64_t duration = duration_of(call);
    const size_t bucket = StatsBuckets::bucket_of(duration);
    uint64_t* octave = row->octaves[bucket / StatsBuckets::kPerOctave];
    if (octave == nullptr) [[unlikely]]
      return {};
    return {octave + bucket % StatsBuckets::kPerOctave, row, duration};
  }
  void put_exit(const Call& call, const Room& room) {
    FunctionStats& row = *room.row;
    const uint64_t duration = room.duration;
    ++*room.count;
    FunctionStats* caller = call.depth != 0 ? find_row((&call.frame)[-1]) : nullptr;
    if (caller != nullptr) caller->self_ticks -= static_cast<int64_t>(duration);
    // This takes the place of whatever recursive calls inside it have added.
    row.total_ticks = call.frame.total_before + duration;
    row.self_ticks += static_cast<int64_t>(duration);
    if (duration > row.max_ticks) [[unlikely]]
      row.max_ticks = duration;
  }

  void enter(const Call& call, bool is_resumed);
  void leave(const Call& call, bool has_returned);
  void wait(const Wait& wait);
  void restart(uint64_t paused_at) { close_open_calls(paused_at); }
  void free_memory() { arena_.free_all(); }

 private:
  friend class StatsOutput;
  friend struct TunedLayout;

  uint64_t duration_of(const Call& call) const {
    return std::max(call.ticks - tracer_ticks_, call.frame.stats_start) - call.frame.stats_start;
  }
  void open(const Call& call, const FunctionStats& row) const {
    call.frame.stats_start = call.ticks - tracer_ticks_;
    call.frame.total_before = row.total_ticks;
  }
  FunctionStats* find_row(const Frame& frame) const {
    return frame.function->id < row_count_ ? rows_[frame.function->id] : nullptr;
  }

  void start(const Trace& trace, const ThreadCalls& thread, bool is_new);
  FunctionStats* make_row(const Function& function);
  void set_duration(const Call& call, FunctionStats& row, uint64_t duration);
  uint64_t* count_of(FunctionStats& row, uint64_t duration);
  void close_open_calls(uint64_t ticks);
  void count_anew(bool joins_earlier);

  FunctionStats** rows_ = nullptr;  // By function id. A function's clones share a row.
  uint64_t row_count_ = 0;
  uint64_t closed_at_ = 0;                           // When close_open_calls() last ran.
  uint64_t tracer_ticks_ = 0;                        // All of the tracer's pauses so far.
  std::atomic<FunctionStats*> first_row_ = nullptr;  // Another thread may walk this list.
  const Trace* trace_ = nullptr;
  const ThreadCalls* thread_ = nullptr;
  Arena arena_ = {};
  bool lacks_memory_ = false;
};

}  // namespace ftrace
