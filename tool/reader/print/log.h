// `ftrace log`: a trace as the call log, with its threads interleaved by time.
#pragma once

#include "tool/reader/io/output.h"
#include "tool/reader/trace/selection.h"

namespace ftrace::reader {

void write_log(const Selection& selection, Output& out);

}  // namespace ftrace::reader
