// `ftrace calls`: a row for each single call.
#pragma once

#include "tool/reader/analysis/call_list.h"
#include "tool/reader/io/output.h"
#include "tool/reader/print/listing.h"
#include "tool/reader/trace/selection.h"

namespace ftrace::reader {

struct CallsOptions {
  RowFormat format = RowFormat::kTable;
  CallOrder order = CallOrder::kStart;
  size_t lines = kAllLines;  // of calls; a heading does not count
};

// Returns whether that was all of the calls.
bool write_calls(const Selection& selection, const CallsOptions& options, Output& out);

}  // namespace ftrace::reader
