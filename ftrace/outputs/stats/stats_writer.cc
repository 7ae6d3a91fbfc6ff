#include "ftrace/outputs/stats/stats_writer.h"

#include <bit>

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
  if (row != nullptr) is_resumed ? open(call, *row) : put_entry(call);
}

// The fast path declines an exit whose octave is missing, and the call has lasted longer by the
// time that it gets here. So a short call provides for all the shorter ones too, or theirs would
// never stop coming.
void StatsWriter::leave(const Call& call, bool has_returned) {
  constexpr size_t kShortOctaves = StatsBuckets::bucket_of(2048) / StatsBuckets::kPerOctave;
  FunctionStats* row = find_row(call.frame);
  if (row == nullptr) return;
  row->has_unseen_end |= !has_returned;
  const size_t octave = bucket_of(call) / StatsBuckets::kPerOctave;
  for (size_t i = octave < kShortOctaves ? 0 : octave; i <= octave; i++) {
    if (row->octaves[i] == nullptr) {
      row->octaves[i] = arena_.allocate<uint64_t>(StatsBuckets::kPerOctave);
    }
  }
  if (can_put_exit(call)) return put_exit(call);
  lacks_memory_ = true;
}

void StatsWriter::wait(const Wait& wait) {
  tracer_ticks_ += wait.record.tracer_ticks;
  if (FunctionStats* row = find_row(wait.open.back())) row->self_waits.add(wait.record);
}

// These calls are known to have lasted until then, so they count as having returned.
void StatsWriter::close_open_calls(uint64_t ticks) {
  const Frames open = thread_->stack.shown();
  if (!open.empty()) wait({thread_->waits.unfinished(ticks), open, ticks});
  for (size_t depth = open.size(); depth-- > 0;) leave({open[depth], depth, ticks, true}, true);
}

}  // namespace ftrace
