#include "tool/view/index/indexer.h"

#include <mutex>
#include <utility>

#include "tool/reader/trace/values.h"

namespace ftrace::view {

void Indexer::mark(const reader::Marker& marker) {
  note_time(marker.time_ns);
  if (levels_[kMarkerRow].calls == 0) labels_[kMarkerRow] = label_of(marker);
  add_to_row(kMarkerRow, marker.time_ns, marker.time_ns);
}

void Indexer::gap(const reader::Gap& gap) {
  note_time(gap.start_ns);
  note_time(gap.end_ns);
  if (levels_[kGapRow].calls == 0) labels_[kGapRow] = label_of(gap);
  add_to_row(kGapRow, gap.start_ns, gap.end_ns, 0, 0, gap.cause);
  innermost().callees_ns += gap.end_ns - gap.start_ns;
}

void Indexer::wait(const reader::Wait& wait) {
  note_time(wait.start_ns);
  note_time(wait.end_ns);
  waits_.add(wait);
  innermost().callees_ns += wait.left_out_ns();
  if (wait.length() != 0) add_to_row(row_of(wait.kind), wait.start_ns, wait.end_ns);
}

void Indexer::values(std::string_view record) {
  has_values_ = true;
  if (values_.size() < depth_) values_.resize(depth_);
  if (!std::exchange(innermost().has_values, true)) values_[depth_ - 1].clear();
  reader::add_values(values_[depth_ - 1], record);
}

std::string_view Indexer::values_at(uint32_t depth) const {
  return levels_[kFirstCallRow + depth].has_values ? values_[depth] : std::string_view();
}

void Indexer::end_long_call(const EndedCall& ended) {
  ended_.emplace_back(ended, values_at(ended.call.depth));
  open_.pop_back();
}

void Indexer::set_values(const OpenCall& call, std::string_view values) {
  std::string& known = index_.long_calls[call.id].values;
  if (known.size() == values.size()) return;
  known = values;
  if (call.chunk < index_.chunks.size()) index_.chunks[call.chunk].has_values = true;
}

size_t Indexer::cost_of_cut() const {
  const size_t new_long_calls = depth_ - open_.size();
  size_t values_bytes = 0;
  for (size_t depth = open_.size(); depth < depth_; depth++)
    values_bytes += values_at(depth).size();
  // Each cut also visits every open call, which costs time. That is charged as one byte for each.
  return sizeof(Chunk) + depth_ + values_bytes + used_rows_.size() * sizeof(Run) +
         used_names_.size() * sizeof(ChunkFunction) +
         new_long_calls * (sizeof(LongCall) + sizeof(Run));
}

void Indexer::move_to_cell(size_t cell) {
  activity_.add(cell_, calls_ - std::exchange(counted_calls_, calls_));
  cell_ = cell;
  cell_end_ns_ = activity_.end_of(cell);
}

void Indexer::append_run(uint32_t row, const Level& level) {
  if (index_.rows.size() <= row) index_.rows.resize(row + 1);
  std::vector<Run>& runs = index_.rows[row];
  Run run = runs.empty() ? Run() : runs.back();
  run.start_ns = level.start_ns;
  run.end_ns = level.end_ns;
  run.total_busy_ns += level.busy_ns;
  run.total_calls += level.calls;
  run.name = level.name;
  run.chunk = index_.chunks.size();
  run.flags = level.flags;
  if (has_labels(row)) {
    run.name = index_.labels.size();
    index_.labels.push_back(labels_[row]);
  }
  runs.push_back(run);
}

// While a long call is open, it is the last run of its row.
void Indexer::extend_long_call(const EndedCall& until) {
  LongCall& call = index_.long_calls[until.call.id];
  Run& run = index_.rows[kFirstCallRow + until.call.depth].back();
  run.total_busy_ns -= call.duration_ns();
  call.end_ns = run.end_ns = until.end_ns;
  call.self_ns = until.self_ns;
  call.left_out_ns = until.left_out_ns;
  call.flags = run.flags = until.flags;
  run.total_busy_ns += call.duration_ns();
}

void Indexer::add_long_call(const Frame& frame) {
  const OpenCall call = {.id = static_cast<uint32_t>(index_.long_calls.size()),
                         .depth = static_cast<uint32_t>(open_.size()),
                         .chunk = static_cast<uint32_t>(index_.chunks.size())};
  index_.long_calls.push_back(
      {.frame = frame,
       .end_ns = frame.start_ns,
       .self_ns = 0,
       .left_out_before_ns = levels_[kFirstCallRow + call.depth].left_out_before_ns,
       .left_out_ns = 0,
       .caller = open_.empty() ? kNoLongCall : open_.back().id,
       .flags = 0});
  open_.push_back(call);
  append_run(
      kFirstCallRow + call.depth,
      {.start_ns = frame.start_ns, .end_ns = frame.start_ns, .calls = 1, .name = frame.name});
  // This reserves the function's entry. The real duration is added when the call ends.
  note_function(frame.name).add(0);
}

std::vector<ChunkFunction> Indexer::take_functions() {
  std::ranges::sort(used_names_);
  std::vector<ChunkFunction> taken;
  taken.reserve(used_names_.size());
  for (const NameId name : used_names_) {
    taken.emplace_back(std::exchange(functions_[name], {})).name = name;
  }
  used_names_.clear();
  return taken;
}

void Indexer::cut(const ChunkPlace& place, std::span<const Frame> open) {
  const std::unique_lock lock(index_.mutex);
  std::vector<Chunk>& chunks = index_.chunks;
  Chunk chunk = {.place = place,
                 .start_ns = chunks.empty() ? std::min(first_ns_, last_ns_) : chunks.back().end_ns,
                 .end_ns = last_ns_,
                 .open_at_start = chunks.empty() ? kNoLongCall : chunks.back().open_at_end,
                 .has_markers = levels_[kMarkerRow].calls != 0,
                 .has_values = std::exchange(has_values_, false),
                 .waits_before = std::exchange(waits_before_chunk_, waits_)};

  for (const auto& [ended, values] : ended_) {
    extend_long_call(ended);
    set_values(ended.call, values);
    const LongCall& call = index_.long_calls[ended.call.id];
    std::ranges::lower_bound(chunks[ended.call.chunk].functions, call.frame.name, {},
                             &ChunkFunction::name)
        ->add(call.duration_ns());
  }
  ended_.clear();

  for (const uint32_t row : used_rows_) {
    append_run(row, levels_[row]);
    levels_[row] = {.callees_ns = levels_[row].callees_ns,
                    .left_out_before_ns = levels_[row].left_out_before_ns,
                    .has_values = levels_[row].has_values};
  }
  used_rows_.clear();

  for (const Frame& frame : open.subspan(open_.size())) add_long_call(frame);
  for (const OpenCall& call : open_) {
    // Until it ends, a call is drawn up to the chunk's end, as one whose end is not known.
    const uint8_t flags = flags_of(open[call.depth].origin, reader::Exit::kUnseen);
    const uint64_t own_until =
        call.depth + 1 < open.size() ? open[call.depth + 1].start_ns : last_ns_;
    const Level& level = levels_[kFirstCallRow + call.depth];
    extend_long_call({call, last_ns_, own_until - open[call.depth].start_ns - level.callees_ns,
                      waits_.left_out_ns - level.left_out_before_ns, flags});
    set_values(call, values_at(call.depth));
  }

  chunk.open_at_end = open_.empty() ? kNoLongCall : open_.back().id;
  chunk.functions = take_functions();
  chunks.push_back(std::move(chunk));
  index_.calls = calls_;
  move_to_cell(cell_);
}

}  // namespace ftrace::view
