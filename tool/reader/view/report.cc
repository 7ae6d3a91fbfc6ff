#include "tool/reader/view/report.h"

#include <algorithm>
#include <tuple>

#include "tool/reader/analysis/profile.h"
#include "tool/reader/io/messages.h"
#include "tool/reader/io/text.h"

namespace ftrace::reader {
namespace {

struct Field {
  std::string_view name;
  uint64_t ReportRow::*value;
};

constexpr Field kDurations[] = {{"total_ns", &ReportRow::total_ns},
                                {"self_ns", &ReportRow::self_ns},
                                {"p50_ns", &ReportRow::p50_ns},
                                {"p99_ns", &ReportRow::p99_ns},
                                {"max_ns", &ReportRow::max_ns}};

uint64_t sort_key(const ReportRow& row, ReportOrder order) {
  switch (order) {
    case ReportOrder::kTotal:
      return row.total_ns;
    case ReportOrder::kSelf:
      return row.self_ns;
    case ReportOrder::kP50:
      return row.p50_ns;
    case ReportOrder::kP99:
      return row.p99_ns;
    case ReportOrder::kMax:
      return row.max_ns;
    default:
      return row.calls;
  }
}

void sort_rows(std::vector<ReportRow>& rows, ReportOrder order) {
  if (order == ReportOrder::kName) {
    std::ranges::sort(rows, {}, &ReportRow::function);
    return;
  }
  std::ranges::sort(rows, [order](const ReportRow& a, const ReportRow& b) {
    return std::tuple(sort_key(b, order), b.calls, a.function) <
           std::tuple(sort_key(a, order), a.calls, b.function);
  });
}

void write_table(const std::vector<ReportRow>& rows, Output& out) {
  char heading[kReportLineRoom];
  out.print("{}\n", out.styled(Style::kBold, {heading, format_report_heading(heading) - 1}));
  for (const ReportRow& row : rows) {
    out.commit(format_report_row(out.reserve(kReportLineRoom), row));
  }
}

std::string duration_or(const ReportRow& row, const Field& field, const char* unknown) {
  return row.timed ? std::to_string(row.*field.value) : unknown;
}

void write_csv(const std::vector<ReportRow>& rows, Output& out) {
  out.write("function,calls");
  for (const Field& field : kDurations) out.print(",{}", field.name);
  for (const ReportRow& row : rows) {
    out.print("\n{},{}", csv_field(row.function), row.calls);
    for (const Field& field : kDurations) out.print(",{}", duration_or(row, field, ""));
  }
  out.write("\n");
}

void write_json(const std::vector<ReportRow>& rows, Output& out) {
  out.write("[");
  for (const ReportRow& row : rows) {
    out.print("{}\n  {{\"function\": {}, \"calls\": {}", &row == rows.data() ? "" : ",",
              json_string(row.function), row.calls);
    for (const Field& field : kDurations) {
      out.print(", \"{}\": {}", field.name, duration_or(row, field, "null"));
    }
    out.write("}");
  }
  out.write("\n]\n");
}

bool all_exited(const Trace& trace) {
  return std::ranges::all_of(trace.processes, [](const Process& process) {
    return process.ending == recording::Ending::kExit || process.ending == recording::Ending::kExec;
  });
}

}  // namespace

void write_report(const Selection& selection, const ReportOptions& options, Output& out) {
  Profile profile = build_profile(selection);
  sort_rows(profile.rows, options.order);
  if (options.format == RowFormat::kCsv) return write_csv(profile.rows, out);
  if (options.format == RowFormat::kJson) return write_json(profile.rows, out);
  write_table(profile.rows, out);
  out.flush();
  const Trace& trace = selection.trace();
  if (trace.header.selection != 0) {
    say(fmt::format("these figures cover only what {} kept: {}", trace.name, kept_text(trace)));
  }
  // Calls that exit() leaves open are no news.
  if (profile.unfinished_calls != 0 && !all_exited(trace)) {
    say(counted(profile.unfinished_calls, "unfinished call") +
        " counted up to the last event; `ftrace tree` marks the calls that never returned");
  }
}

}  // namespace ftrace::reader
