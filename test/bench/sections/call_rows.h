// The list of tracers whose cost per call is measured, with their targets.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "test/bench/harness/table.h"
#include "test/bench/tracers/tracer.h"

namespace ftrace::bench {

struct CallRow {
  // The last of them names the row.
  Words tags;
  std::string label;
  std::vector<double> most_tsc_reads = {};
  bool charted = false;
  // The calls in one run, chosen so that it takes about a tenth of a second.
  double calls = 3e6;
  // The workload without this tracer.
  std::string baseline = {};
  TracerPointer tracer = {};
  // The same output in the latest release, for a row that has a single output.
  TracerPointer released = {};
  // If there is no tracer, why.
  std::string skipped = {};

  const std::string& name() const { return tags.back(); }
  bool is_peer() const { return tags.front() == "peers"; }
  bool is_single_output() const { return !is_peer() && tags.front() != "combined"; }
};

// Returns the rows that the plan wants.
std::vector<CallRow> plan_call_rows(Plan& plan, const Workload& workload);

}  // namespace ftrace::bench
