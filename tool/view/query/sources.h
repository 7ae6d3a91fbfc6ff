// Where each function is defined, and the text there. A file is reached only through a function,
// so nothing can be read that the debug information does not name.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "tool/view/index/index.h"

namespace ftrace::view {

// The text is printable.
struct SourceExcerpt {
  std::string path;
  uint32_t line = 0;
  uint32_t first_line = 0;
  std::vector<std::string> lines = {};  // empty if the file cannot be read
  bool is_newer = false;                // than the program
};

std::optional<SourceExcerpt> excerpt_of(const Index& index, NameId function);

}  // namespace ftrace::view
