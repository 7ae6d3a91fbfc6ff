// Formats the table that `ftrace report` and --ftrace-stats print. Plain functions over the
// caller's buffer.
//
//          calls     total      self       p50       p99       max  function
//          30000     1.52s    41.0ms    48.2us    61.4us    2.07ms  handle_request
//       ~8100000    ~310ms     2.1ms      31ns      80ns    10.2us  lex [partial: 52113 seen]
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "ftrace/format/budget_record.h"
#include "ftrace/format/log_line.h"

namespace ftrace {

// Room for any duration, and for any line of the table.
inline constexpr size_t kDurationRoom = 16;
inline constexpr size_t kReportLineRoom = kMaxNameBytes + 256;

struct ReportRow {
  // The likely figures include the estimates of what --ftrace-budget has left out, if there are
  // any.
  bool is_estimated() const { return left_out.is_partial() && !left_out.is_unknown(); }
  uint64_t likely_calls() const { return calls + (is_estimated() ? left_out.calls : 0); }
  uint64_t likely_total_ns() const { return total_ns + (is_estimated() ? left_out.ns : 0); }

  std::string_view function = {};  // already escaped; cut at kMaxNameBytes
  uint64_t calls = 0;
  uint64_t total_ns = 0;
  uint64_t self_ns = 0;
  uint64_t p50_ns = 0;
  uint64_t p99_ns = 0;
  uint64_t max_ns = 0;
  bool timed = true;  // if not, each duration reads "-"
  recording::LeftOut left_out = {};
};

// Where a function's self time went.
struct SelfTime {
  uint64_t cpu_ns = 0;
  uint64_t blocked_ns = 0;
  uint64_t preempted_ns = 0;
  uint64_t unmeasured_ns = 0;
  uint64_t faults = 0;
  bool has_unseen_end = false;
};

// Each of these writes at `out` and returns the end. Lines end with a newline.

// Rounded to three digits, in a form that flags accept: "812ns", "1.50us", "45.6ms", "7200s".
char* format_duration(char* out, uint64_t nanoseconds);

char* format_report_heading(char* out);
char* format_report_row(char* out, const ReportRow& row);
// What format_report_row() puts after the name: " [partial: 52113 seen]", or most often nothing.
char* format_partial_mark(char* out, const ReportRow& row);
// The line is a sentence, so that a script which reads the table does not take it for a row.
char* format_self_time(char* out, const SelfTime& self, std::string_view function);

}  // namespace ftrace
