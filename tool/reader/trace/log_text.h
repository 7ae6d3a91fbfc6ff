// Takes apart a line of a saved call log, among whatever else the program wrote to stderr.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace ftrace::reader {

struct ParsedLine {
  bool is_marker = false;
  bool is_system_call = false;
  bool is_return = false;
  uint32_t pid = 0;
  uint32_t tid = 0;
  uint64_t nanoseconds = 0;
  uint64_t stack_bytes = 0;
  uint64_t depth = 0;
  std::string_view text;  // raw, and not empty
};

// Finds a FUN, RET, MRK or SYS line in `line`, which has no line end. It need not be at the start:
// the program may have left a line of its own unfinished. Colour codes and the no-break spaces and
// curly apostrophes of pasted text are undone in `scratch`, to which the result may then point.
std::optional<ParsedLine> parse_log_line(std::string_view line, std::string& scratch);

// The text of a FUN line or a RET line.
struct LoggedCall {
  std::string_view function;
  // What stands between a FUN line's parentheses, or after a RET line's " = ". It may be empty.
  std::string_view values;
};
LoggedCall split_values(const ParsedLine& line);

}  // namespace ftrace::reader
