// What the tests of values in a running program share.
#pragma once

#include <string>

#include "test/runtime/traced.h"

namespace ftrace::test {

inline constexpr char kPassing[] = "test/capture/programs/passing.c";

// The text of each of a log's lines with its indent, counted from the first line's. A RET line's
// begins with '<'.
inline std::string texts(const std::string& log) {
  std::string all;
  const CallLog parsed(log);
  for (const CallLine& line : parsed.lines()) {
    all += std::string(line.depth - std::min(line.depth, parsed.lines()[0].depth), ' ');
    all += (line.kind == "RET" ? "<" : "") + line.text + "\n";
  }
  return all;
}

}  // namespace ftrace::test
