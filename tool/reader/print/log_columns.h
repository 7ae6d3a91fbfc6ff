// Formats the call lines of one thread as format_line does, but faster: it keeps the columns that
// seldom change, and the text of the stack sizes that it has seen.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "ftrace/format/log_line.h"

namespace ftrace::reader {

// Text for the low parts of the two numeric columns. One serves all threads.
class ColumnTables {
 public:
  static constexpr size_t kStackWidth = kStackEnd - kTimeEnd - 1;

  ColumnTables();

  // Writes the 7 bytes of "123'456" and one more. `value` is below a million.
  void put_six_digits(char* out, uint32_t value) const {
    std::memcpy(out, groups_[value / 1000].data(), sizeof(Group));
    std::memcpy(out + sizeof(Group), groups_[value % 1000].data(), sizeof(Group));
  }

  // Writes the column, and spaces up to 16 bytes.
  void put_stack(char* out, uint64_t bytes) {
    StackText& cached = stacks_[bytes / 8 % stacks_.size()];
    if (cached.bytes != bytes) [[unlikely]] {
      remember(cached, bytes);
    }
    std::memcpy(out, cached.text.data(), cached.text.size());
  }

 private:
  using Group = std::array<char, 4>;  // three digits and an apostrophe
  struct StackText {
    uint64_t bytes;
    std::array<char, 16> text;
  };

  static void remember(StackText& cached, uint64_t bytes);

  std::array<Group, 1000> groups_;
  std::array<StackText, 1024> stacks_;
};

class CallLines {
 public:
  CallLines(uint32_t pid, uint32_t tid, ColumnTables& tables)
      : pid_(pid), tid_(tid), tables_(tables) {}

  // As format_line.
  char* format(char* out, uint64_t time_ns, uint64_t stack_bytes, uint32_t depth,
               std::string_view name) {
    if (time_ns - head_ns_ >= head_span_ns_ || depth > kMaxIndentLevels) [[unlikely]] {
      return format_afresh(out, {"FUN", pid_, tid_, time_ns, stack_bytes, depth, name});
    }
    std::memcpy(out, head_.data(), head_.size());
    tables_.put_six_digits(out + kTimeEnd - 7, time_ns - head_ns_);
    out[kTimeEnd] = ' ';
    tables_.put_stack(out + kTimeEnd + 1, stack_bytes);
    char* const text = out + kIndentStart + 2 * depth;
    for (char* indent = out + kIndentStart; indent < text; indent += 32) {
      std::memset(indent, ' ', 32);
    }
    char* end = std::copy(name.begin(), name.end(), text);
    *end++ = '\n';
    return end;
  }

 private:
  char* format_afresh(char* out, const LogLine& line);

  uint32_t pid_;
  uint32_t tid_;
  ColumnTables& tables_;
  // The start of any line in one millisecond, up to the time's last six digits.
  std::array<char, kTimeEnd - 7 + 1> head_ = {};
  uint64_t head_ns_ = 0;
  uint64_t head_span_ns_ = 0;
};

}  // namespace ftrace::reader
