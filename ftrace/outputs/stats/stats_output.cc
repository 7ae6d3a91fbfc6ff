#include "ftrace/outputs/stats/stats_output.h"

#include <utility>

#include "ftrace/base/bytes.h"
#include "ftrace/base/sort.h"
#include "ftrace/format/report_table.h"

namespace ftrace {
namespace {

ReportRow merge(std::span<const Keyed> rows, uint64_t scale) {
  FunctionStats sum = {};
  uint64_t counts[StatsBuckets::kBuckets] = {};
  uint64_t durations = 0;
  for (const Keyed& item : rows) {
    const auto& row = *reinterpret_cast<const FunctionStats*>(item.value);
    sum.calls += row.calls;
    sum.total_ticks += row.total_ticks;
    sum.self_ticks += row.self_ticks;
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
  return {.function = reinterpret_cast<const FunctionStats*>(rows[0].value)->function->name(),
          .calls = sum.calls,
          .total_ns = ticks_to_ns(sum.total_ticks, scale),
          .self_ns = ticks_to_ns(std::max<int64_t>(sum.self_ticks, 0), scale),
          .p50_ns = percentile(50),
          .p99_ns = percentile(99),
          .max_ns = ticks_to_ns(sum.max_ticks, scale)};
}

}  // namespace

// Functions of one name get one row, so that when one calls another it counts as recursion.
void StatsOutput::add_module(const Module& module) {
  Scratch<Keyed> by_name(module.functions.size());
  for (const Function* function : module.functions) {
    Probe* probe = trace_.probes.make(*function);
    if (probe == nullptr || !probe->is_traced) continue;
    probe->stats_row = function->id;
    if (by_name) by_name.push({hash_text(function->name()), address_of(probe)});
  }
  sort_by_key(by_name);
  for (const Keyed* item = by_name.begin() + 1; item < by_name.end(); item++) {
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
  Scratch<Keyed> rows(most_rows);  // Each FunctionStats, by a hash of its name.
  for_each_writer([&](const StatsWriter& writer) {
    for (const FunctionStats* row = writer.first_row_; row != nullptr; row = row->next) {
      if (rows && rows.size() < most_rows) {
        rows.push({hash_text(row->function->name()), address_of(row)});
      }
    }
  });
  Scratch<ReportRow> merged(rows.size());
  Scratch<Keyed> order(rows.size());
  if (!rows || !merged || !order || !sort_by_key(rows)) {
    Notice(&trace_.console) << "there is no memory for the table of --ftrace-stats";
    return;
  }
  const uint64_t tick_scale = trace_.clock.scale(trace_.clock.ticks());
  for (const Keyed *first = rows.begin(), *end = first; first != rows.end(); first = end) {
    while (end != rows.end() && end->key == first->key) end++;
    const ReportRow row = merge({first, end}, tick_scale);
    if (row.calls == 0) continue;
    order.push({~row.total_ns, merged.size()});
    merged.push(row);
  }
  if (order.size() == 0) return;
  sort_by_key(order);

  LinePrinter lines(trace_.console);
  lines.commit(format_report_heading(lines.room()));
  for (const Keyed& item : order) {
    lines.commit(format_report_row(lines.room(), merged.begin()[item.value]));
  }
}

}  // namespace ftrace
