// `ftrace diff`: what changed in calls and time between two runs, and where their flows part.
#pragma once

#include "tool/reader/io/output.h"
#include "tool/reader/print/listing.h"
#include "tool/reader/trace/selection.h"

namespace ftrace::reader {

// But for kName, the largest change comes first.
enum class DiffOrder { kSelf, kTotal, kCalls, kName };

struct DiffOptions {
  bool as_json = false;
  bool with_noise = false;
  DiffOrder order = DiffOrder::kSelf;
  size_t lines = kAllLines;  // of functions
};

// Returns whether the two made different calls.
bool write_diff(const Selection& a, const Selection& b, const DiffOptions& options, Output& out);

}  // namespace ftrace::reader
