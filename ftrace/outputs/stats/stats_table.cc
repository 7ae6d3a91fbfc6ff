#include "ftrace/outputs/stats/stats_table.h"

namespace ftrace {
namespace {

// Whether waits or faults explain a tenth of the row's self time, or that time is in doubt.
bool needs_remark(const MergedRow& row) {
  constexpr uint64_t kFaultNs = 1000;
  constexpr uint64_t kLeastNs = 100'000;
  if (row.self.has_unseen_end) return row.self_ns >= kLeastNs;
  return row.self_ns - row.self.cpu_ns + row.self.faults * kFaultNs >=
         std::max(row.self_ns / 10, kLeastNs);
}

}  // namespace

MergedRow merge_rows(std::span<const Keyed> rows, uint64_t scale) {
  FunctionStats sum = {};
  uint64_t counts[StatsBuckets::kBuckets] = {};
  uint64_t durations = 0;
  for (const Keyed& item : rows) {
    const auto& row = *reinterpret_cast<const FunctionStats*>(item.value);
    sum.calls += row.calls;
    sum.total_ticks += row.total_ticks;
    sum.self_ticks += row.self_ticks;
    sum.self_waits.add(row.self_waits);
    sum.left_out.add(row.left_out);
    sum.has_unseen_end |= row.has_unseen_end;
    sum.max_ticks = std::max(sum.max_ticks, row.max_ticks);
    for (size_t octave = 0; octave < FunctionStats::kOctaves; octave++) {
      for (size_t i = 0; row.octaves[octave] != nullptr && i < StatsBuckets::kPerOctave; i++) {
        counts[octave * StatsBuckets::kPerOctave + i] += row.octaves[octave][i];
        durations += row.octaves[octave][i];
      }
    }
  }
  const auto percentile = [&](uint32_t percent) {
    return ticks_to_ns(StatsBuckets::percentile(counts, durations, percent, sum.max_ticks), scale);
  };
  MergedRow row = {{.calls = sum.calls,
                    .total_ns = ticks_to_ns(sum.total_ticks, scale),
                    .self_ns = ticks_to_ns(std::max<int64_t>(sum.self_ticks, 0), scale),
                    .p50_ns = percentile(50),
                    .p99_ns = percentile(99),
                    .max_ns = ticks_to_ns(sum.max_ticks, scale),
                    .left_out = sum.left_out},
                   {}};
  // A wait's start is known only to within a look of the meter, so the sum may be too large.
  row.self.cpu_ns = row.self_ns;
  const auto take = [&](uint64_t ticks) {
    const uint64_t ns = std::min(ticks_to_ns(ticks, scale), row.self.cpu_ns);
    row.self.cpu_ns -= ns;
    return ns;
  };
  row.self.blocked_ns = take(sum.self_waits.blocked_ticks);
  row.self.preempted_ns = take(sum.self_waits.preempted_ticks);
  row.self.unmeasured_ns = take(sum.self_waits.unmeasured_ticks);
  row.self.faults = sum.self_waits.faults;
  row.self.has_unseen_end = sum.has_unseen_end;
  return row;
}

void print_rows(Console& console, std::span<const MergedRow> rows) {
  if (rows.empty()) return;
  Scratch<Keyed> order(rows.size());
  if (!order) return tell_of_no_memory_for_table(console);
  for (const MergedRow& row : rows) order.push({~row.likely_total_ns(), order.size()});
  sort_by_key(order);
  LinePrinter lines(console);
  lines.commit(format_report_heading(lines.room()));
  for (const Keyed& item : order) lines.commit(format_report_row(lines.room(), rows[item.value]));
  for (const Keyed& item : order) {
    const MergedRow& row = rows[item.value];
    if (needs_remark(row)) lines.commit(format_self_time(lines.room(), row.self, row.function));
  }
}

void tell_of_no_memory_for_table(Console& console) {
  Notice(&console) << "there is no memory for the table of --ftrace-stats";
}

}  // namespace ftrace
