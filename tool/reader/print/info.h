// `ftrace info`: what ran, what the file holds of it, and how it ended.
#pragma once

#include "tool/reader/io/output.h"
#include "tool/reader/trace/selection.h"

namespace ftrace::reader {

void write_info(const Selection& selection, Output& out);

}  // namespace ftrace::reader
