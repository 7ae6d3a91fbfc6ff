// `ftrace export`: a trace in the formats of other viewers.
#pragma once

#include "tool/reader/analysis/value_rows.h"
#include "tool/reader/io/output.h"
#include "tool/reader/trace/selection.h"

namespace ftrace::reader {

// Perfetto's protobuf: a track for each thread, of slices and instants.
void export_perfetto(const Selection& selection, Output& out);

// Chrome's Trace Event JSON.
void export_chrome(const Selection& selection, Output& out);

// "main;parse;next 1200": each chain of calls with its self time in nanoseconds, or with its
// calls if the trace has no durations.
void export_folded(const Selection& selection, Output& out, const ValueChoice& choice = {});

// pprof's gzipped protobuf: each chain of calls is a sample, with its calls and its self time.
void export_pprof(const Selection& selection, Output& out, const ValueChoice& choice = {});

}  // namespace ftrace::reader
