// `ftrace report`: a row for each function, over one trace or several.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tool/reader/analysis/catalog.h"
#include "tool/reader/analysis/profile.h"
#include "tool/reader/io/output.h"
#include "tool/reader/print/listing.h"
#include "tool/reader/trace/selection.h"

namespace ftrace::reader {

enum class ReportOrder { kTotal, kSelf, kCalls, kP50, kP99, kMax, kName, kSum };

struct ReportOptions {
  RowFormat format = RowFormat::kTable;
  std::optional<ReportOrder> order = {};      // by default the sum, or with none the total time
  std::vector<std::string_view> fields = {};  // some of extra_report_fields()
};

// The fields that JSON always has, and that a table or CSV has on request.
std::vector<std::string_view> extra_report_fields();

class Report {
 public:
  explicit Report(const ValueChoice& choice = {}) : values_(choice) {}

  // The trace is not needed afterwards, so that any number can be added in the memory of one.
  void add(const Selection& selection);
  void write(const ReportOptions& options, Output& out) const;

 private:
  void warn_of_sums(const std::vector<ProfileRow>& rows) const;
  void write_notes(const std::vector<ProfileRow>& rows) const;

  Catalog catalog_{Catalog::Modules::kMustMatch};
  ValueRows values_;
  Profile profile_;
  NameStyle style_ = NameStyle::kShort;
  std::string kept_note_;  // of the first trace that does not hold all calls
  bool all_exited_ = true;
};

}  // namespace ftrace::reader
