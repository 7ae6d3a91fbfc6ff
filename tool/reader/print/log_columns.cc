#include "tool/reader/print/log_columns.h"

#include <fmt/format.h>

namespace ftrace::reader {
namespace {

constexpr uint64_t kMillisecond = 1'000'000;
// From here on, the time column has no room for apostrophes.
constexpr uint64_t kUngroupedTime = 100'000'000'000'000;

}  // namespace

ColumnTables::ColumnTables() {
  for (size_t i = 0; i < groups_.size(); i++) fmt::format_to(groups_[i].data(), "{:03}'", i);
  for (StackText& cached : stacks_) remember(cached, 0);
}

void ColumnTables::remember(StackText& cached, uint64_t bytes) {
  cached.bytes = bytes;
  cached.text.fill(' ');
  format_column(cached.text.data() + kStackWidth, kStackWidth, bytes, true);
}

char* CallLines::format_afresh(char* out, const LogLine& line) {
  char* end = format_line(out, line);
  const bool has_six_digits = line.nanoseconds >= kMillisecond && line.nanoseconds < kUngroupedTime;
  std::memcpy(head_.data(), out, head_.size());
  head_ns_ = line.nanoseconds / kMillisecond * kMillisecond;
  head_span_ns_ = has_six_digits ? kMillisecond : 0;
  return end;
}

}  // namespace ftrace::reader
