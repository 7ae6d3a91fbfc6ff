// `ftrace callers`: who calls some functions, how often and for how long.
#pragma once

#include <cstddef>
#include <string>

#include "tool/reader/io/output.h"
#include "tool/reader/trace/selection.h"

namespace ftrace::reader {

// Writes at most `lines` lines, and returns whether that was all. Throws if `globs` name no
// function.
bool write_callers(const Selection& selection, const std::string& globs, size_t lines, Output& out);

}  // namespace ftrace::reader
