#include "ftrace/format/log_line.h"

#include <algorithm>

namespace ftrace {
namespace {

size_t digit_count(uint64_t value) {
  size_t count = 1;
  for (; value >= 10; value /= 10) count++;
  return count;
}

// Whole words: the spare bytes of kLineRoom take what runs over.
void fill_spaces(char* out, size_t size) {
  for (size_t i = 0; i < size; i += 8) __builtin_memcpy(out + i, "        ", 8);
}

// Writes the digits backwards from `end` and returns their start.
char* put_digits(char* end, uint64_t value, bool grouped) {
  while (value >= 1000) {
    const auto group = static_cast<uint32_t>(value % 1000);
    value /= 1000;
    *--end = static_cast<char>('0' + group % 10);
    *--end = static_cast<char>('0' + group / 10 % 10);
    *--end = static_cast<char>('0' + group / 100);
    if (grouped) *--end = '\'';
  }
  do {
    *--end = static_cast<char>('0' + value % 10);
    value /= 10;
  } while (value != 0);
  return end;
}

// As format_column, over bytes that are spaces already.
void put_column(char* end, size_t width, uint64_t value, bool grouped) {
  // Any value below a million fits the narrowest column, apostrophe included.
  if (value >= 1'000'000 || width < 7) {
    const size_t digits = digit_count(value);
    if (digits > width) {
      std::fill(end - width, end, '9');
      return;
    }
    grouped = grouped && digits + (digits - 1) / 3 <= width;
  }
  put_digits(end, value, grouped);
}

}  // namespace

void format_column(char* end, size_t width, uint64_t value, bool grouped) {
  std::fill(end - width, end, ' ');
  put_column(end, width, value, grouped);
}

char* format_line(char* out, const LogLine& line) {
  const size_t text_start = kIndentStart + 2 * std::min(line.depth, kMaxIndentLevels);
  fill_spaces(out, text_start);
  __builtin_memcpy(out, line.kind, kKindEnd);
  put_column(out + kPidEnd, kPidEnd - kKindEnd - 1, line.pid, false);
  put_column(out + kTidEnd, kTidEnd - kPidEnd - 1, line.tid, false);
  put_column(out + kTimeEnd, kTimeEnd - kTidEnd - 1, line.nanoseconds, true);
  put_column(out + kStackEnd, kStackEnd - kTimeEnd - 1, line.stack_bytes, true);
  out += text_start;
  if (line.depth > kMaxIndentLevels) {
    *out++ = '[';
    out += digit_count(line.depth);
    put_digits(out, line.depth, false);
    *out++ = ']';
    *out++ = ' ';
  }
  out = std::copy_n(line.text.data(), std::min(line.text.size(), kMaxNameBytes), out);
  *out++ = '\n';
  return out;
}

}  // namespace ftrace
