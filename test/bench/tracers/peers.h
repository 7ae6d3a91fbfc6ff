// Other projects' tracers. Each is given the settings that make it record every call at least cost.
#pragma once

#include "test/bench/tracers/tracer.h"

namespace ftrace::bench {

// These throw Unavailable, before they ask the plan for anything, if the peer cannot be run.
struct Unavailable {
  std::string reason;
};

// Its trace is the folder kOutputFile.
TracerPointer trace_with_uftrace(Plan& plan, const Workload& workload);
// With -P, on the plain program.
TracerPointer trace_with_uftrace_patching(Plan& plan, const Workload& workload);
TracerPointer trace_with_xray_basic(Plan& plan, const Workload& workload);
TracerPointer trace_with_xray_flight_recorder(Plan& plan, const Workload& workload);
TracerPointer trace_with_lttng(Plan& plan, const Workload& workload);
TracerPointer trace_with_uprobes(Plan& plan, const Workload& workload);

// Throws Unavailable unless all of these are on PATH.
void require_programs(const Words& names);
// The same for a library that `compiler` would find.
void require_library(const std::string& compiler, const std::string& name);

}  // namespace ftrace::bench
