// `ftrace report`: a row for each function.
#pragma once

#include "tool/reader/io/output.h"
#include "tool/reader/trace/selection.h"
#include "tool/reader/view/listing.h"

namespace ftrace::reader {

enum class ReportOrder { kTotal, kSelf, kCalls, kP50, kP99, kMax, kName };

struct ReportOptions {
  RowFormat format = RowFormat::kTable;
  ReportOrder order = ReportOrder::kTotal;
};

void write_report(const Selection& selection, const ReportOptions& options, Output& out);

}  // namespace ftrace::reader
