#include "ftrace/format/report_table.h"

#include <algorithm>

#include "ftrace/format/decimal.h"

namespace ftrace {
namespace {

constexpr size_t kCallsWidth = 12;
constexpr size_t kDurationWidth = 9;

char* put_text(char* out, std::string_view text) {
  for (const char c : text) *out++ = c;
  return out;
}

// Right-aligned, then a space. A wider cell pushes the rest of its line along.
char* put_cell(char* out, std::string_view text, size_t width) {
  for (size_t i = text.size(); i < width; i++) *out++ = ' ';
  out = put_text(out, text);
  *out++ = ' ';
  return out;
}

uint64_t divide_rounding(uint64_t value, uint64_t divisor) {
  return value / divisor + (value % divisor * 2 >= divisor ? 1 : 0);
}

}  // namespace

char* format_duration(char* out, uint64_t nanoseconds) {
  if (nanoseconds < 1000) return put_text(format_decimal(out, nanoseconds), "ns");

  // The last digit shown is worth `step`, which is 10^power nanoseconds and at most a second.
  int power = 1;
  uint64_t step = 10;
  for (; power < 9 && divide_rounding(nanoseconds, step) >= 1000; power++) step *= 10;
  out = format_decimal(out, divide_rounding(nanoseconds, step));

  const int unit = (power + 2) / 3;  // 1 for microseconds, up to 3 for seconds
  const int decimals = 3 * unit - power;
  if (decimals != 0) {
    for (int i = 0; i < decimals; i++) out[-i] = out[-i - 1];
    out[-decimals] = '.';
    out++;
  }
  if (unit != 3) *out++ = unit == 1 ? 'u' : 'm';
  *out++ = 's';
  return out;
}

char* format_report_heading(char* out) {
  return put_text(out,
                  "       calls     total      self       p50       p99       max  function\n");
}

char* format_report_row(char* out, const ReportRow& row) {
  char cell[kDecimalRoom + 1] = "~";
  char* digits = cell + (row.is_estimated() ? 1 : 0);
  out = put_cell(out, {cell, format_decimal(digits, row.likely_calls())}, kCallsWidth);
  if (row.left_out.ns == 0) cell[0] = '>';
  for (const uint64_t duration :
       {row.likely_total_ns(), row.self_ns, row.p50_ns, row.p99_ns, row.max_ns}) {
    const char* end = row.timed ? format_duration(digits, duration) : put_text(cell, "-");
    out = put_cell(out, {cell, end}, kDurationWidth);
    digits = cell;
  }
  *out++ = ' ';
  out = put_text(out, {row.function.data(), std::min(row.function.size(), kMaxNameBytes)});
  if (!row.function.empty()) out = format_partial_mark(out, row);
  *out++ = '\n';
  return out;
}

char* format_partial_mark(char* out, const ReportRow& row) {
  if (!row.left_out.is_partial()) return out;
  return put_text(format_decimal(put_text(out, " [partial: "), row.calls), " seen]");
}

char* format_self_time(char* out, const SelfTime& self, std::string_view function) {
  out = put_text(put_text(out, "self time of "),
                 {function.data(), std::min(function.size(), kMaxNameBytes)});
  out = format_duration(put_text(out, ": cpu "), self.cpu_ns);
  out = format_duration(put_text(out, ", blocked "), self.blocked_ns);
  out = format_duration(put_text(out, ", preempted "), self.preempted_ns);
  if (self.unmeasured_ns != 0)
    out = format_duration(put_text(out, ", not measured "), self.unmeasured_ns);
  out = format_decimal(put_text(out, ", faults "), self.faults);
  return put_text(
      out, self.has_unseen_end ? "; an end was not seen, so some may be a caller's\n" : "\n");
}

}  // namespace ftrace
