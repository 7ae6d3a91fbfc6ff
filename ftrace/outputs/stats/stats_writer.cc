#include "ftrace/outputs/stats/stats_writer.h"

#include <bit>

#include "ftrace/base/signal_order.h"

namespace ftrace {

// A forked child counts only its own calls, and the time that it spends in those that it inherits.
void StatsWriter::start(const Trace& trace, const ThreadCalls& thread, bool is_new) {
  trace_ = &trace;
  thread_ = &thread;
  if (is_new) {
    row_count_ = 0;
    first_row_ = nullptr;
    lacks_memory_ = false;
    arena_.free_all();
  }
  for (Frame& frame : thread.stack.shown()) {
    frame.start_ticks = trace.clock.ticks();
    enter({frame, 0, frame.start_ticks, true}, true);
  }
}

FunctionStats* StatsWriter::make_row(const Function& function) {
  const uint32_t shared_id = trace_->probes.of(function).stats_row;
  if (function.id >= row_count_) {
    const uint64_t count = std::bit_ceil(function.id + 1);
    auto** rows = arena_.allocate<FunctionStats*>(count);
    if (rows == nullptr) return nullptr;
    std::copy_n(rows_, row_count_, rows);
    // The old array stays, and the count grows last, because another thread may be reading both.
    std::atomic_ref(rows_).store(rows, std::memory_order_release);
    std::atomic_ref(row_count_).store(count, std::memory_order_release);
  }
  if (rows_[shared_id] == nullptr) {
    auto* row = arena_.allocate<FunctionStats>();
    if (row == nullptr) return nullptr;
    row->function = &function;
    row->next = first_row_;
    first_row_ = rows_[shared_id] = row;
  }
  return rows_[function.id] = rows_[shared_id];
}

void StatsWriter::enter(const Call& call, bool is_resumed) {
  FunctionStats* row = make_row(*call.frame.function);
  lacks_memory_ |= row == nullptr;
  if (row == nullptr) return;
  if (!is_resumed) return put_entry(call);
  open(call, *row);
  const uint64_t start = call.frame.start_ticks;
  set_duration(call, *row, std::max(call.ticks, start) - start);
  // The duration that the call had when it was parked is taken back, perhaps from another thread.
  // The counts wrap around, and their sum over the threads is right.
  if (call.parked_at == 0) return;
  if (uint64_t* count = count_of(*row, std::max(call.parked_at, start) - start)) --*count;
}

// Makes the call seem to have lasted `duration` by now. That counts for the percentiles and the
// maximum. The total and self times still grow only by the time that it is open on this thread.
void StatsWriter::set_duration(const Call& call, FunctionStats& row, uint64_t duration) {
  const uint64_t extra = duration - duration_of(call);
  call.frame.stats_start = call.ticks - tracer_ticks_ - duration;
  call.frame.total_before -= extra;
  row.self_ticks -= static_cast<int64_t>(extra);
  FunctionStats* caller = call.depth != 0 ? find_row((&call.frame)[-1]) : nullptr;
  if (caller != nullptr) caller->self_ticks += static_cast<int64_t>(extra);
}

uint64_t* StatsWriter::count_of(FunctionStats& row, uint64_t duration) {
  constexpr size_t kPerOctave = StatsBuckets::kPerOctave;
  constexpr size_t kShortOctaves = StatsBuckets::bucket_of(FunctionStats::kShortTicks) / kPerOctave;
  const size_t bucket = StatsBuckets::bucket_of(duration);
  const size_t octave = bucket / kPerOctave;
  if (row.octaves[octave] == nullptr) {
    const size_t first = octave < kShortOctaves ? 0 : octave;
    const size_t count = octave < kShortOctaves ? kShortOctaves : 1;
    auto* counts = arena_.allocate<uint64_t>(count * kPerOctave);
    // The fast path looks at the first, so that is set last.
    for (size_t i = count; counts != nullptr && i-- > 0;) {
      store_in_order(row.octaves[first + i], counts + i * kPerOctave);
    }
  }
  lacks_memory_ |= row.octaves[octave] == nullptr;
  if (row.octaves[octave] == nullptr) return nullptr;
  return row.octaves[octave] + bucket % StatsBuckets::kPerOctave;
}

// A parked call may never resume, so it counts with the duration that it has by now.
void StatsWriter::leave(const Call& call, bool has_returned) {
  FunctionStats* row = find_row(call.frame);
  if (row == nullptr) return;
  const uint64_t start = call.frame.start_ticks;
  const bool has_moved = call.closing == Closing::kMoved;
  if (call.is_suspended()) {
    set_duration(call, *row, has_moved ? 0 : std::max(call.ticks, start) - start);
  } else {
    row->has_unseen_end |= !has_returned;
  }
  uint64_t* count = count_of(*row, duration_of(call));
  if (count == nullptr) return;
  put_exit(call, {count, row, duration_of(call)});
  if (has_moved) --*count;
}

void StatsWriter::wait(const Wait& wait) {
  tracer_ticks_ += wait.record.tracer_ticks;
  if (FunctionStats* row = find_row(wait.open.back())) row->self_waits.add(wait.record);
  if (wait.record.owner_levels == 0) return;
  if (FunctionStats* owner = find_row(wait.open[wait.record.owner_levels - 1]))
    owner->self_waits.faults += wait.record.brief_faults;
}

// These calls are known to have lasted until then, so they count as having returned.
void StatsWriter::close_open_calls(uint64_t ticks) {
  closed_at_ = ticks;
  const Frames open = thread_->stack.shown();
  if (!open.empty()) wait({thread_->waits.unfinished(ticks), open, ticks});
  const CallStack& stack = thread_->stack;
  for (size_t depth = open.size(); depth-- > 0;) {
    const bool has_moved = stack.has_lost_fiber() && stack.fiber_of(open[depth]) != nullptr;
    leave({open[depth],
           depth,
           ticks,
           true,
           false,
           {},
           has_moved ? Closing::kMoved : Closing::kReturned},
          true);
  }
}

// Resets the counts. The open calls have been counted already, so only their time from now on is
// added. If the counts will be added to the earlier ones, each call is treated as a fiber's that
// resumes, and so has one duration.
void StatsWriter::count_anew(bool joins_earlier) {
  for (FunctionStats* row = first_row_; row != nullptr; row = row->next) {
    row->calls = row->total_ticks = row->max_ticks = 0;
    row->self_ticks = 0;
    row->self_waits = {};
    row->has_unseen_end = false;
    for (uint64_t* octave : row->octaves) {
      if (octave != nullptr) std::fill_n(octave, StatsBuckets::kPerOctave, 0);
    }
  }
  if (thread_ == nullptr) return;
  const Frames frames = thread_->stack.shown();
  for (size_t depth = 0; depth < frames.size(); depth++) {
    const Call call = {frames[depth], depth, closed_at_, true};
    FunctionStats* row = find_row(call.frame);
    if (row == nullptr) continue;
    const uint64_t duration = duration_of(call);
    open(call, *row);
    if (!joins_earlier) continue;
    set_duration(call, *row, duration);
    if (uint64_t* count = count_of(*row, duration)) --*count;
  }
}

}  // namespace ftrace
