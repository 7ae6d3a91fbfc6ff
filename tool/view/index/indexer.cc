#include "tool/view/index/indexer.h"

#include <mutex>
#include <utility>

namespace ftrace::view {

void Indexer::mark(const reader::Marker& marker) {
  note_time(marker.time_ns);
  if (levels_[kMarkerRow].calls == 0) labels_[kMarkerRow] = label_of(marker);
  add_to_row(kMarkerRow, marker.time_ns, marker.time_ns, 0, 0);
}

void Indexer::gap(const reader::Gap& gap) {
  note_time(gap.start_ns);
  note_time(gap.end_ns);
  if (levels_[kGapRow].calls == 0) labels_[kGapRow] = label_of(gap);
  add_to_row(kGapRow, gap.start_ns, gap.end_ns, 0, 0);
  innermost().callees_ns += gap.end_ns - gap.start_ns;
}

size_t Indexer::cost_of_cut() const {
  const size_t new_long_calls = depth_ - open_.size();
  // Each cut also visits every open call, which costs time. A byte a call stands for that.
  return sizeof(Chunk) + depth_ + used_rows_.size() * sizeof(Run) +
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
  if (row < kFirstCallRow) {
    run.name = index_.labels.size();
    index_.labels.push_back(labels_[row]);
  }
  runs.push_back(run);
}

// While a long call is open, it is the last run of its row.
void Indexer::extend_long_call(const OpenCall& open, uint64_t end_ns, uint64_t self_ns,
                               uint8_t flags) {
  LongCall& call = index_.long_calls[open.id];
  call.end_ns = end_ns;
  call.self_ns = self_ns;
  call.flags = flags;
  Run& run = index_.rows[kFirstCallRow + open.depth].back();
  run.total_busy_ns += end_ns - run.end_ns;
  run.end_ns = end_ns;
  run.flags = flags;
}

void Indexer::add_long_call(const Frame& frame) {
  const OpenCall call = {.id = static_cast<uint32_t>(index_.long_calls.size()),
                         .depth = static_cast<uint32_t>(open_.size()),
                         .chunk = static_cast<uint32_t>(index_.chunks.size())};
  index_.long_calls.push_back(
      {frame, frame.start_ns, 0, open_.empty() ? kNoLongCall : open_.back().id, 0});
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
                 .has_markers = levels_[kMarkerRow].calls != 0};

  for (const auto& [call, end_ns, self_ns, flags] : ended_) {
    extend_long_call(call, end_ns, self_ns, flags);
    const Frame& frame = index_.long_calls[call.id].frame;
    std::ranges::lower_bound(chunks[call.chunk].functions, frame.name, {}, &ChunkFunction::name)
        ->add(end_ns - frame.start_ns);
  }
  ended_.clear();

  for (const uint32_t row : used_rows_) {
    append_run(row, levels_[row]);
    levels_[row] = {.callees_ns = levels_[row].callees_ns};
  }
  used_rows_.clear();

  for (const Frame& frame : open.subspan(open_.size())) add_long_call(frame);
  for (const OpenCall& call : open_) {
    // Until it ends, a call is drawn up to the chunk's end, as one whose end is not known.
    const uint8_t flags = flags_of(open[call.depth].origin, reader::Exit::kUnseen);
    const uint64_t own_until =
        call.depth + 1 < open.size() ? open[call.depth + 1].start_ns : last_ns_;
    const uint64_t callees_ns = levels_[kFirstCallRow + call.depth].callees_ns;
    extend_long_call(call, last_ns_, own_until - open[call.depth].start_ns - callees_ns, flags);
  }

  chunk.open_at_end = open_.empty() ? kNoLongCall : open_.back().id;
  chunk.functions = take_functions();
  chunks.push_back(std::move(chunk));
  index_.calls = calls_;
  move_to_cell(cell_);
}

}  // namespace ftrace::view
