// Calls, time and percentiles for each function, over one trace or several.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "ftrace/format/report_table.h"
#include "tool/reader/analysis/catalog.h"
#include "tool/reader/analysis/distribution.h"
#include "tool/reader/analysis/value_rows.h"
#include "tool/reader/trace/selection.h"

namespace ftrace::reader {

// Its `function` is left empty: that depends on what else is shown.
struct ProfileRow : ReportRow {
  NameId name = 0;
  uint64_t ends_not_seen = 0;
  uint64_t doubtful_ns = 0;  // the part of self_ns that came directly before such an end
  std::optional<Waits> self_waits = {};
  uint64_t self_cpu_ns = 0;
  const ValueRow* value = nullptr;
};

// A function's total is the time in which a thread had at least one call of it open, so recursion
// is not counted twice. Its self time is the part in which it was the innermost. The percentiles
// and the maximum take a call that yields as one, with the time in which its fiber did not run.
class Profile {
 public:
  // Adds each function's figures to those of its new number.
  // With `values`, the rows are those, and not the functions.
  void add(const Selection& selection, const Renumbering& numbers, ValueRows* values = nullptr);

  // In the order of their numbers.
  std::vector<ProfileRow> rows() const;
  uint64_t unfinished_calls() const { return unfinished_calls_; }
  bool has_yields() const { return has_yields_; }

 private:
  class Profiler;
  class Splitter;

  // All that a usual call touches lies in the first cache line.
  struct alignas(64) Figures {
    uint64_t calls = 0;
    uint64_t total_ns = 0;
    uint64_t self_ns = 0;
    uint32_t open_frames = 0;
    bool was_continued = false;  // by a frame that was not a call
    Distribution durations;
    uint64_t ends_not_seen = 0;
    uint64_t doubtful_ns = 0;
    Waits self_waits;
    recording::LeftOut left_out = {};
  };

  std::vector<Figures> figures_;
  const ValueRows* values_ = nullptr;
  std::deque<Figures> value_figures_;  // for their rows
  uint64_t unfinished_calls_ = 0;
  bool has_yields_ = false;
  bool timed_ = true;
  bool has_waits_ = true;
  TimeBasis basis_ = TimeBasis::kWall;
};

}  // namespace ftrace::reader
