#include "ftrace/outputs/stats/stats_output.h"

#include <utility>

#include "ftrace/base/bytes.h"
#include "ftrace/base/sort.h"
#include "ftrace/outputs/stats/row_labels.h"
#include "ftrace/outputs/stats/stats_table.h"

namespace ftrace {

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
  // No later ending is seen after an abort whose handler has returned.
  if ((!ending.is_final && !ending.is_crash) || std::exchange(has_printed_, true)) return;
  size_t rows = 0;
  uint64_t threads_without_memory = 0;
  for_each_writer([&](StatsWriter& writer) {
    if (writer.thread_ == nullptr) return;
    writer.close_open_calls(trace_.end_of(*writer.thread_));
    for (const FunctionStats* row = writer.first_row_; row != nullptr; row = row->next) rows++;
    threads_without_memory += writer.lacks_memory_ ? 1 : 0;
  });
  for (const Gauge* gauge = trace_.budget.first(); gauge != nullptr; gauge = gauge->next) {
    recording::LeftOut left_out = gauge->entry.left_out;
    const uint32_t id = gauge->entry.function;
    for_each_writer([&](StatsWriter& writer) {
      if (writer.thread_ != nullptr && id < writer.row_count_ && writer.rows_[id] != nullptr)
        writer.rows_[id]->left_out.add(std::exchange(left_out, {}));
    });
  }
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
  Scratch<RowLabel> labels(rows.size());
  if (!rows || !merged || !labels || !sort_by_key(rows)) {
    return tell_of_no_memory_for_table(trace_.console);
  }
  if (share != nullptr && share(trace_, rows)) return;
  const uint64_t tick_scale = trace_.clock.scale(trace_.clock.ticks());
  for (const Keyed *first = rows.begin(), *end = first; first != rows.end(); first = end) {
    while (end != rows.end() && end->key == first->key) end++;
    const MergedRow row = merge_rows({first, end}, tick_scale);
    if (row.calls == 0) continue;
    merged.push(row);
    labels.push({reinterpret_cast<const FunctionStats*>(first->value)->function, {}});
  }
  Arena texts = {};
  choose_labels(trace_, {labels.begin(), labels.size()}, texts);
  for (size_t i = 0; i < merged.size(); i++) merged.begin()[i].function = labels.begin()[i].text;
  print_rows(trace_.console, {merged.begin(), merged.size()});
  texts.free_all();
}

}  // namespace ftrace
