#include "ftrace/outputs/stats/stats_output.h"

#include <utility>

#include "ftrace/base/bytes.h"
#include "ftrace/base/sort.h"
#include "ftrace/format/report_table.h"
#include "ftrace/outputs/stats/row_labels.h"

namespace ftrace {
namespace {

struct MergedRow : ReportRow {
  SelfTime self;
};

// Whether waits or faults explain a tenth of the row's self time, or that time is in doubt.
bool needs_remark(const MergedRow& row) {
  constexpr uint64_t kFaultNs = 1000;
  constexpr uint64_t kLeastNs = 100'000;
  if (row.self.has_unseen_end) return row.self_ns >= kLeastNs;
  return row.self_ns - row.self.cpu_ns + row.self.faults * kFaultNs >=
         std::max(row.self_ns / 10, kLeastNs);
}

MergedRow merge(std::span<const Keyed> rows, uint64_t scale) {
  FunctionStats sum = {};
  uint64_t counts[StatsBuckets::kBuckets] = {};
  uint64_t durations = 0;
  for (const Keyed& item : rows) {
    const auto& row = *reinterpret_cast<const FunctionStats*>(item.value);
    sum.calls += row.calls;
    sum.total_ticks += row.total_ticks;
    sum.self_ticks += row.self_ticks;
    sum.self_waits.add(row.self_waits);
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
                    .max_ns = ticks_to_ns(sum.max_ticks, scale)},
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

}  // namespace

uint64_t StatsOutput::key_of(const Function& function) const {
  const Identity* identity = trace_.probes.of(function).identity;
  return identity != nullptr ? identity->key : function.id;
}

// A function's clones get one row, so that when one calls another it counts as recursion.
void StatsOutput::add_module(const Module& module) {
  Scratch<Keyed> by_key(module.functions.size());
  for (const Function* function : module.functions) {
    Probe* probe = trace_.probes.make(*function);
    if (probe == nullptr || !probe->is_traced) continue;
    probe->stats_row = function->id;
    if (by_key) by_key.push({key_of(*function), address_of(probe)});
  }
  sort_by_key(by_key);
  for (const Keyed* item = by_key.begin() + 1; item < by_key.end(); item++) {
    if (item->key != item[-1].key) continue;
    reinterpret_cast<Probe*>(item->value)->stats_row =
        reinterpret_cast<Probe*>(item[-1].value)->stats_row;
  }
}

void StatsOutput::end(const Ending& ending) {
  if (!ending.is_final || std::exchange(has_printed_, true)) return;
  size_t rows = 0;
  uint64_t threads_without_memory = 0;
  for_each_writer([&](StatsWriter& writer) {
    if (writer.thread_ == nullptr) return;
    writer.close_open_calls(trace_.end_of(*writer.thread_));
    for (const FunctionStats* row = writer.first_row_; row != nullptr; row = row->next) rows++;
    threads_without_memory += writer.lacks_memory_ ? 1 : 0;
  });
  print_table(rows);
  if (threads_without_memory != 0) {
    Notice(&trace_.console) << threads_without_memory << " threads got no memory for their trace";
  }
}

void StatsOutput::print_table(size_t most_rows) {
  Scratch<Keyed> rows(most_rows);  // Each FunctionStats, by its function's key.
  for_each_writer([&](const StatsWriter& writer) {
    for (const FunctionStats* row = writer.first_row_; row != nullptr; row = row->next) {
      if (rows && rows.size() < most_rows) {
        rows.push({key_of(*row->function), address_of(row)});
      }
    }
  });
  Scratch<MergedRow> merged(rows.size());
  Scratch<Keyed> order(rows.size());
  Scratch<RowLabel> labels(rows.size());
  if (!rows || !merged || !labels || !order || !sort_by_key(rows)) {
    Notice(&trace_.console) << "there is no memory for the table of --ftrace-stats";
    return;
  }
  const uint64_t tick_scale = trace_.clock.scale(trace_.clock.ticks());
  for (const Keyed *first = rows.begin(), *end = first; first != rows.end(); first = end) {
    while (end != rows.end() && end->key == first->key) end++;
    const MergedRow row = merge({first, end}, tick_scale);
    if (row.calls == 0) continue;
    order.push({~row.total_ns, merged.size()});
    merged.push(row);
    labels.push({reinterpret_cast<const FunctionStats*>(first->value)->function, {}});
  }
  if (order.size() == 0) return;
  sort_by_key(order);
  Arena texts = {};
  choose_labels(trace_, {labels.begin(), labels.size()}, texts);
  for (size_t i = 0; i < merged.size(); i++) merged.begin()[i].function = labels.begin()[i].text;

  LinePrinter lines(trace_.console);
  lines.commit(format_report_heading(lines.room()));
  for (const Keyed& item : order) {
    lines.commit(format_report_row(lines.room(), merged.begin()[item.value]));
  }
  for (const Keyed& item : order) {
    const MergedRow& row = merged.begin()[item.value];
    if (needs_remark(row)) lines.commit(format_self_time(lines.room(), row.self, row.function));
  }
  texts.free_all();
}

}  // namespace ftrace
