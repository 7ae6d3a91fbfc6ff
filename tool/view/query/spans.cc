#include "tool/view/query/spans.h"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

namespace ftrace::view {
namespace {

using Row = Picture::Row;

uint64_t cell_end(uint64_t time_ns, uint64_t grain_ns) {
  return time_ns - time_ns % grain_ns + grain_ns;
}

// Collects the spans of the calls that begin and end within one chunk.
class ChunkPainter final : public reader::CallSink {
 public:
  ChunkPainter(const PictureRequest& request, const Lane& lane, uint32_t depth)
      : request_(request), first_row_(lane.first_row), row_count_(lane.row_count), older_(depth) {}

  void enter(const Frame& /*frame*/) override { left_out_before_ns_.push_back(left_out_ns_); }

  void leave(const Frame& frame, uint64_t end_ns, reader::Exit exit) override {
    if (left_out_before_ns_.empty()) {
      older_ -= older_ != 0 ? 1 : 0;
      return;
    }
    const uint64_t left_out_ns = left_out_ns_ - left_out_before_ns_.back();
    left_out_before_ns_.pop_back();
    add(kFirstCallRow + older_ + left_out_before_ns_.size(), frame.start_ns, end_ns, frame.name,
        flags_of(frame.origin, exit), left_out_ns);
  }

  void mark(const reader::Marker& marker) override {
    if (add(kMarkerRow, marker.time_ns, marker.time_ns, labels.size(), 0)) {
      labels.push_back(label_of(marker));
    }
  }

  void gap(const reader::Gap& gap) override {
    if (add(kGapRow, gap.start_ns, gap.end_ns, labels.size(), gap.cause)) {
      labels.push_back(label_of(gap));
    }
  }

  void wait(const reader::Wait& wait) override {
    left_out_ns_ += wait.left_out_ns();
    if (wait.length() != 0) add(row_of(wait.kind), wait.start_ns, wait.end_ns, 0, 0);
  }

  struct PaintedRow {
    Row spans;
    uint64_t cell_end_ns = 0;  // calls that begin before this may join the last span
    uint64_t longest_ns = 0;   // in the last span
  };
  std::vector<PaintedRow> rows;  // from the lane's first
  std::vector<std::string> labels;

 private:
  // Returns whether that began a span.
  bool add(uint32_t row_number, uint64_t start_ns, uint64_t end_ns, NameId name, uint8_t flags,
           uint64_t left_out_ns = 0) {
    const uint32_t place = row_number - first_row_;
    if (place >= row_count_ || end_ns < request_.from_ns || start_ns > request_.to_ns) return false;
    if (place >= rows.size()) rows.resize(place + 1);
    PaintedRow& row = rows[place];
    const uint64_t duration = end_ns - start_ns;
    const bool is_small = duration < request_.grain_ns;
    if (!is_small || start_ns >= row.cell_end_ns) {
      row.spans.push_back({start_ns, end_ns, duration - left_out_ns, 1, name, flags});
      row.cell_end_ns = is_small ? cell_end(start_ns, request_.grain_ns) : 0;
      row.longest_ns = duration;
      return true;
    }
    Span& sum = row.spans.back();
    sum.end_ns = end_ns;
    sum.busy_ns += duration - left_out_ns;
    sum.calls++;
    sum.flags = flags;
    if (duration > row.longest_ns && row_number >= kFirstCallRow) {
      row.longest_ns = duration;
      sum.name = name;
    }
    return false;
  }

  const PictureRequest& request_;
  uint32_t first_row_;
  uint32_t row_count_;
  uint32_t older_;  // how many of the open calls began in earlier chunks
  uint64_t left_out_ns_ = 0;
  std::vector<uint64_t> left_out_before_ns_;  // for each of the other open calls
};

// A span from the index. If it is too wide a sum, its chunk's own spans may replace it.
struct IndexedSpan {
  Span span;
  uint32_t chunk;
  bool is_too_wide;
};

Span sum_of(std::span<const Run> row, size_t first, size_t last) {
  const Run before = first == 0 ? Run() : row[first - 1];
  const uint64_t busy_ns = row[last].total_busy_ns - before.total_busy_ns;
  // The sum is named after the run in the middle of its busy time, which favours long calls.
  const Run& typical =
      *std::ranges::lower_bound(row.subspan(first, last - first + 1),
                                before.total_busy_ns + busy_ns / 2, {}, &Run::total_busy_ns);
  return {row[first].start_ns,
          row[last].end_ns,
          busy_ns,
          row[last].total_calls - before.total_calls,
          typical.name,
          static_cast<uint8_t>(row[last].flags)};
}

// This takes a few binary searches for each cell, however many runs there are.
std::vector<IndexedSpan> scan_row(std::span<const Run> row, const PictureRequest& request) {
  const uint64_t grain = request.grain_ns;
  const auto is_small = [&](size_t i) { return row[i].end_ns - row[i].start_ns < grain; };
  std::vector<IndexedSpan> spans;
  size_t first = std::ranges::lower_bound(row, request.from_ns, {}, &Run::end_ns) - row.begin();
  while (first < row.size() && row[first].start_ns <= request.to_ns) {
    size_t last = first;
    if (is_small(first)) {
      const uint64_t limit = cell_end(row[first].start_ns, grain);
      size_t step = 1;
      while (first + step < row.size() && row[first + step].start_ns < limit) step *= 2;
      const auto near = row.subspan(first, std::min(step, row.size() - first));
      last += std::ranges::lower_bound(near, limit, {}, &Run::start_ns) - near.begin() - 1;
      // Only the last run that begins in a cell can be longer than one.
      if (!is_small(last)) last--;
    }
    const Span span = sum_of(row, first, last);
    const bool is_too_wide = span.calls > 1 && !is_small(last);
    spans.push_back({span, row[first].chunk, is_too_wide});
    first = last + 1;
  }
  return spans;
}

class PictureMaker {
 public:
  PictureMaker(const Index& index, const PictureRequest& request)
      : index_(index), request_(request), indexed_(request.lanes.size()) {}

  Picture make(const Cancellation& cancellation) && {
    for (size_t lane = 0; lane < request_.lanes.size(); lane++) scan_lane(lane);
    const std::vector<Wanted*> chosen = choose_chunks();
    run_in_parallel(chosen.size(), [&](size_t number, size_t /*worker*/) {
      cancellation.check();
      paint(*chosen[number]);
    });
    for (size_t lane = 0; lane < request_.lanes.size(); lane++) assemble_lane(lane);
    return std::move(picture_);
  }

 private:
  // A chunk that holds a sum which is too wide.
  struct Wanted {
    size_t lane = 0;
    uint32_t chunk = 0;
    uint64_t bytes = 0;
    uint64_t widest_ns = 0;
    std::optional<ChunkPainter> painter = {};
  };

  const ThreadIndex& thread_of(size_t lane) const {
    return index_.threads().at(request_.lanes[lane].thread);
  }

  void scan_lane(size_t number) {
    const Lane& lane = request_.lanes[number];
    const ThreadIndex& thread = thread_of(number);
    const std::shared_lock lock(thread.mutex);
    const size_t end_row =
        std::min<size_t>(size_t{lane.first_row} + lane.row_count, thread.rows.size());
    for (size_t row = lane.first_row; row < end_row; row++) {
      for (IndexedSpan& found :
           indexed_[number].emplace_back(scan_row(thread.rows[row], request_))) {
        if (has_labels(row)) found.span.name = add_label(thread.labels[found.span.name]);
        if (!found.is_too_wide) continue;
        const Wanted first = {number, found.chunk, thread.chunks[found.chunk].place.bytes};
        Wanted& wanted = wanted_.try_emplace({number, found.chunk}, first).first->second;
        wanted.widest_ns = std::max(wanted.widest_ns, found.span.end_ns - found.span.start_ns);
      }
    }
  }

  // The budget goes to the widest sums first.
  std::vector<Wanted*> choose_chunks() {
    std::vector<Wanted*> chosen;
    chosen.reserve(wanted_.size());
    for (auto& [key, wanted] : wanted_) chosen.push_back(&wanted);
    std::ranges::stable_sort(chosen, std::greater(), &Wanted::widest_ns);
    size_t count = 0;
    for (uint64_t spent = 0; count < chosen.size() && spent < request_.budget_bytes; count++) {
      spent += chosen[count]->bytes;
    }
    picture_.is_coarse = count < chosen.size();
    chosen.resize(count);
    return chosen;
  }

  void paint(Wanted& wanted) const {
    const ThreadIndex& thread = thread_of(wanted.lane);
    const std::shared_lock lock(thread.mutex);
    const size_t depth = thread.chain_to(thread.chunks[wanted.chunk].open_at_start).size();
    index_.replay(thread.stretch(wanted.chunk, wanted.chunk),
                  wanted.painter.emplace(request_, request_.lanes[wanted.lane], depth));
  }

  NameId add_label(std::string label) {
    picture_.labels.push_back(std::move(label));
    return picture_.labels.size() - 1;
  }

  void assemble_lane(size_t lane) {
    std::vector<Row>& rows = picture_.lanes.emplace_back(indexed_[lane].size());
    for (size_t place = 0; place < rows.size(); place++) {
      const bool is_labelled = has_labels(request_.lanes[lane].first_row + place);
      for (const IndexedSpan& found : indexed_[lane][place]) {
        ChunkPainter* painter = found.is_too_wide ? painter_of(lane, found.chunk) : nullptr;
        if (painter == nullptr) {
          rows[place].push_back(found.span);
        } else if (place < painter->rows.size()) {
          for (Span span : std::exchange(painter->rows[place].spans, {})) {
            if (is_labelled) span.name = add_label(std::move(painter->labels[span.name]));
            rows[place].push_back(span);
          }
        }
      }
    }
  }

  ChunkPainter* painter_of(size_t lane, uint32_t chunk) {
    std::optional<ChunkPainter>& painter = wanted_.at({lane, chunk}).painter;
    return painter ? &*painter : nullptr;
  }

  const Index& index_;
  const PictureRequest& request_;
  std::vector<std::vector<std::vector<IndexedSpan>>> indexed_;  // by lane and row
  std::map<std::pair<size_t, uint32_t>, Wanted> wanted_;        // by lane and chunk
  Picture picture_;
};

}  // namespace

Picture find_spans(const Index& index, const PictureRequest& request,
                   const Cancellation& cancellation) {
  return PictureMaker(index, request).make(cancellation);
}

}  // namespace ftrace::view
