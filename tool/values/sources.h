// What a value plan says of source files: which functions the source flags allow, and the line of
// each call.
#pragma once

#include <string_view>
#include <vector>

#include "tool/values/module.h"
#include "tool/values/request.h"

namespace ftrace::values {

struct AllowedCode {
  std::vector<value_plan::Range> ranges;  // By address.
  bool knows_any_source = false;
  // For each glob that matches no file, its flag and the glob itself.
  std::vector<std::pair<const Flag*, std::string_view>> misses;
};

// A function from no known file matches no glob.
AllowedCode allowed_code(Module& module, const std::vector<Flag>& flags);

// A row of the line table, which applies up to the next row's address. `line` is 0 where none is
// known.
struct SourceLine {
  uint32_t address;
  uint32_t line;
  std::string_view file;  // With no folder.
};

// By address. It is accurate only at calls, because rows with no call are left out.
std::vector<SourceLine> lines_of_calls(Module& module);

}  // namespace ftrace::values
