#include "tool/view/serve/one_file.h"

#include <bit>
#include <protozero/buffer_string.hpp>
#include <protozero/varint.hpp>
#include <utility>

#include "tool/reader/io/messages.h"
#include "tool/reader/io/text.h"
#include "tool/view/query/digest.h"
#include "tool/view/query/summaries.h"
#include "tool/view/serve/page.h"
#include "tool/view/serve/replies.h"
#include "tool/view/serve/saved_values.h"

namespace ftrace::view {
namespace {

// However well they compress, more than this would make the page slow to open.
constexpr uint64_t kMaxSpans = 6'000'000;

// The timeline's spans at one grain, as page/file/unpack.ts reads them. Each field has a list of
// varints to itself, because like numbers compress better together.
class PackedSpans {
 public:
  // The waits from `first_exact_row` on are not summed up.
  PackedSpans(const Index& index, uint64_t grain_ns, uint32_t first_exact_row = kFirstCallRow)
      : grain_ns_(grain_ns) {
    put(kShape, grain_ns);
    for (uint32_t thread = 0; thread < index.threads().size(); thread++) {
      Picture picture =
          find_spans(index, {.lanes = {{thread, 0, UINT32_MAX}}, .grain_ns = grain_ns});
      const Picture exact = find_spans(
          index, {.lanes = {{thread, first_exact_row, kFirstCallRow - first_exact_row}}});
      std::ranges::copy(
          exact.lanes[0],
          picture.lanes[0].begin() + std::min<size_t>(first_exact_row, picture.lanes[0].size()));
      put(kShape, picture.lanes[0].size());
      for (size_t row = 0; row < picture.lanes[0].size(); row++) {
        put_row(picture.lanes[0][row], has_labels(row) ? &picture.labels : nullptr);
      }
    }
    elements_ = data_element("labels", to_json(std::exchange(labels_, {})));
    for (size_t i = 0; i < kFields; i++) {
      elements_ += data_element(kFieldNames[i], std::exchange(fields_[i], {}));
    }
  }

  uint64_t grain_ns() const { return grain_ns_; }
  const std::string& elements() const { return elements_; }

  // How many times these spans would fit into `bytes` and into kMaxSpans. Below 1, they do not fit.
  double room_in(size_t bytes) const {
    return std::min(static_cast<double>(bytes) / static_cast<double>(elements_.size()),
                    kMaxSpans / static_cast<double>(span_count_ + 1));
  }

 private:
  enum Field { kShape, kPauses, kDurations, kNames, kSums, kFields };
  static constexpr const char* kFieldNames[] = {"shape", "pauses", "durations", "names", "sums"};
  static constexpr int kFlagBits = 5;

  void put(Field field, uint64_t number) {
    protozero::add_varint_to_buffer(&fields_[field], number);
  }

  void put_row(const Picture::Row& row, const std::vector<std::string>* labels) {
    put(kShape, row.size());
    span_count_ += row.size();
    uint64_t time_ns = 0;
    for (const Span& span : row) {
      put(kPauses, span.start_ns - time_ns);
      put(kDurations, span.end_ns - span.start_ns);
      time_ns = span.end_ns;
      // Labels are stored in the order of their spans, and need no number.
      if (labels != nullptr) labels_.push_back((*labels)[span.name]);
      const uint64_t name = labels != nullptr ? 0 : span.name;
      const bool is_plain = span.calls == 1 && span.busy_ns == span.end_ns - span.start_ns;
      put(kNames, (name << kFlagBits | span.flags) << 1 | (is_plain ? 0 : 1));
      if (is_plain) continue;
      put(kSums, span.calls);
      put(kSums, span.end_ns - span.start_ns - span.busy_ns);
    }
  }

  uint64_t grain_ns_;
  uint64_t span_count_ = 0;
  std::string fields_[kFields];
  std::vector<std::string> labels_;
  std::string elements_;
};

// The waits that durations leave out are kept one by one if they are few. The figures of a range
// are then exact, wherever its edges fall.
uint32_t first_exact_row(const Index& index, size_t room_bytes) {
  constexpr uint64_t kRoomForEach = 32;
  const uint32_t first = index.trace().basis == reader::TimeBasis::kCpu
                             ? kFirstWaitRow
                             : row_of(reader::WaitKind::kTracer);
  uint64_t waits = 0;
  for (const ThreadIndex& thread : index.threads()) {
    for (size_t row = first; row < std::min<size_t>(kFirstCallRow, thread.rows.size()); row++) {
      if (!thread.rows[row].empty()) waits += thread.rows[row].back().total_calls;
    }
  }
  return waits <= room_bytes / kRoomForEach ? first : kFirstCallRow;
}

// Halving the grain at most about doubles the size. So the search starts coarse, and each step goes
// as much finer as the room that is left allows.
PackedSpans finest_spans(const Index& index, size_t room_bytes) {
  uint64_t entries = 0;
  uint64_t rows = 1;
  uint64_t end_ns = 0;
  for (const ThreadIndex& thread : index.threads()) {
    rows += thread.rows.size();
    for (const std::vector<Run>& row : thread.rows) {
      if (row.empty()) continue;
      entries += row.back().total_calls;
      end_ns = std::max(end_ns, row.back().end_ns);
    }
  }
  if (entries <= kMaxSpans) {
    PackedSpans all(index, 0);
    if (all.room_in(room_bytes) >= 1) return all;
  }
  constexpr uint64_t kBytesOfAWideSpan = 32;
  const uint64_t cells = room_bytes / kBytesOfAWideSpan / rows;
  const uint32_t exact_row = first_exact_row(index, room_bytes);
  PackedSpans best(index,
                   cells > 1 ? std::bit_ceil(end_ns / cells + 1) : 2 * std::bit_ceil(end_ns + 1),
                   exact_row);
  if (best.room_in(room_bytes) < 1) {
    throw reader::Error(index.trace().name +
                        " has too many threads and levels for one page; narrow it with --thread "
                        "or --depth");
  }
  uint64_t too_fine_ns = 0;
  while (best.grain_ns() / 2 > too_fine_ns) {
    const auto room = static_cast<uint64_t>(best.room_in(room_bytes));
    const uint64_t step = std::max<uint64_t>(std::bit_floor(room), 2);
    PackedSpans finer(index, std::max({best.grain_ns() / step, 2 * too_fine_ns, uint64_t{1}}),
                      exact_row);
    if (finer.room_in(room_bytes) >= 1) {
      best = std::move(finer);
    } else {
      too_fine_ns = finer.grain_ns();
    }
  }
  return best;
}

// Everything but the timeline. It names no function that did not run, and has no source text.
std::string figures_elements(const Index& index, size_t room_bytes) {
  const Summary summary = Summaries(index).of({});
  std::vector<bool> shown(index.trace().symbols.name_count());
  std::fill_n(shown.begin(), reader::kFirstFunctionName, true);
  std::map<NameId, SourceExcerpt> places;
  for (const FunctionFigures& function : summary.functions) {
    shown[function.name] = true;
    if (const std::optional<reader::SourcePlace> place = index.source(function.name)) {
      const std::string_view file = reader::file_name(place->path);
      places[function.name] = {reader::printable(file), static_cast<uint32_t>(place->line)};
    }
  }
  const std::string fixed = data_element("overview", overview_json(index, shown)) +
                            data_element("status", status_json(index, 1)) +
                            data_element("sources", to_json(places));
  // The flame graph's narrow frames go before any function does.
  constexpr size_t kEnoughChains = 2000;
  for (SummaryDetail detail = {.functions = summary.functions.size()};;) {
    std::string figures = data_element("summary", summary_json(index, summary, detail));
    if (summary.chains.size() > detail.chains) {
      figures += data_element("reversed", reversed_json(index, summary, detail));
    }
    if (fixed.size() + figures.size() <= room_bytes) return fixed + figures;
    if (detail.functions == 0) {
      throw reader::Error(index.trace().name +
                          " has too many functions and threads for one page; narrow it with "
                          "--only or --thread");
    }
    (detail.chains > kEnoughChains ? detail.chains : detail.functions) /= 2;
  }
}

}  // namespace

OneFile make_one_file(const Index& index, size_t max_bytes) {
  const size_t room_bytes = max_bytes - page_html(" ").size();
  const std::string figures = figures_elements(index, room_bytes / 2);
  if (!index.trace().has_durations) return {page_html(figures)};
  const size_t rest_bytes = room_bytes - figures.size();
  // Values get a third of the rest, and whatever the timeline does not need.
  const bool has_values = index.trace().has_values;
  const PackedSpans spans = finest_spans(index, rest_bytes - (has_values ? rest_bytes / 3 : 0));
  const SavedValues values =
      has_values ? save_values(index, spans.grain_ns(), rest_bytes - spans.elements().size())
                 : SavedValues();
  return {page_html(figures + spans.elements() + values.elements), spans.grain_ns(),
          values.shortest_ns};
}

}  // namespace ftrace::view
