// `ftrace tree`: a call tree for each thread, or for each call that --ftrace-slow kept.
#pragma once

#include <cstddef>
#include <cstdint>

#include "tool/reader/io/output.h"
#include "tool/reader/print/listing.h"
#include "tool/reader/trace/selection.h"

namespace ftrace::reader {

// Writes at most `lines` lines, headings included. Returns whether that was all of the tree.
bool write_tree(const Selection& selection, size_t lines, Output& out);

}  // namespace ftrace::reader
