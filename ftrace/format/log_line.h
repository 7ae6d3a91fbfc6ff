// Formats the lines of the call log. Plain functions over the caller's buffer: the runtime and
// `ftrace log` both use them.
//
//   FUN   41872   41872            183'431       112   parse_config
//   kind    pid     tid       nanoseconds     stack  indent, name
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "ftrace/base/escape.h"

namespace ftrace {

inline constexpr size_t kMaxNameBytes = 1000;
// Deeper lines are indented like this level, and lead with their depth.
inline constexpr uint32_t kMaxIndentLevels = 100;

// Where each column ends.
inline constexpr size_t kKindEnd = 3;
inline constexpr size_t kPidEnd = kKindEnd + 1 + 7;
inline constexpr size_t kTidEnd = kPidEnd + 1 + 7;
inline constexpr size_t kTimeEnd = kTidEnd + 1 + 18;
inline constexpr size_t kStackEnd = kTimeEnd + 1 + 9;
inline constexpr size_t kIndentStart = kStackEnd + 1;

// Room for any line, and for the whole-word copies that run past its end.
inline constexpr size_t kLineRoom = 1408;

struct LogLine {
  const char* kind = "FUN";  // three letters: FUN, MRK or SYS
  uint32_t pid = 0;
  uint32_t tid = 0;
  uint64_t nanoseconds = 0;
  uint64_t stack_bytes = 0;
  uint32_t depth = 0;
  std::string_view text = {};  // already escaped; cut at kMaxNameBytes
};

// Writes the line and its newline at `out`, which has kLineRoom bytes, and returns its end.
char* format_line(char* out, const LogLine& line);

// Right-aligns `value` in the `width` bytes before `end`, with an apostrophe between thousands if
// `grouped` and they fit. A value too long even without them reads as all nines.
void format_column(char* end, size_t width, uint64_t value, bool grouped);

}  // namespace ftrace
