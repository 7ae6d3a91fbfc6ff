// Takes apart the text of a saved log's SYS line.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace ftrace::reader {

struct LoggedSystemCall {
  std::string function;  // "SYS_read"
  std::string values;
  bool is_unfinished = false;
  bool is_resumed = false;  // It is the second line of one that was unfinished.
};

// Nothing for a line that is cut short, or is from --strace: that has nothing in angle brackets.
std::optional<LoggedSystemCall> parse_system_call(std::string_view text);

}  // namespace ftrace::reader
