// ftrace's own outputs as Tracers. `program` was built by the drivers.
#pragma once

#include "test/bench/tracers/tracer.h"

namespace ftrace::bench {

// The log, on a stderr that leads to `sink`.
TracerPointer trace_to_log(const Workload& workload, const std::string& program, Sink sink,
                           const Words& flags = {});

// A recording of every call, in kOutputFile.
TracerPointer trace_to_recording(Plan& plan, const Workload& workload, const std::string& program,
                                 const Words& flags = {});

// Makes one of those two start its program through `ftrace run`, so that it needs no sleds.
TracerPointer under_ftrace_run(Plan& plan, const TracerPointer& tracer);

// A handler that does nothing. `program` has programs/handler.c linked in.
TracerPointer trace_to_handler(const Workload& workload, const std::string& program);

// An output that keeps only some calls, which are therefore counted in a run with --ftrace-stats.
TracerPointer trace_selectively(const Workload& workload, const std::string& program,
                                const Words& flags);

// Two traces at once: one with the flags `own`, and one that `ftrace attach` adds with the flags
// `attached`. `program` has programs/stopped.c linked in.
TracerPointer trace_twice(Plan& plan, const Workload& workload, const std::string& program,
                          const Words& own, const Words& attached);

inline std::string record_flag() { return std::string("--ftrace-record=") + kOutputFile; }

}  // namespace ftrace::bench
