// The table of --ftrace-stats, from the counts of threads or processes.
#pragma once

#include <span>

#include "ftrace/base/sort.h"
#include "ftrace/format/report_table.h"
#include "ftrace/outputs/console.h"
#include "ftrace/outputs/stats/stats_writer.h"

namespace ftrace {

struct MergedRow : ReportRow {
  SelfTime self;
};

// Each value is a FunctionStats of the same function. The result has no label yet.
MergedRow merge_rows(std::span<const Keyed> rows, uint64_t scale);

// The longest total comes first.
void print_rows(Console& console, std::span<const MergedRow> rows);

void tell_of_no_memory_for_table(Console& console);

}  // namespace ftrace
