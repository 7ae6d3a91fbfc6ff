// Where a function is defined.
#pragma once

#include <string>
#include <string_view>

namespace ftrace::reader {

// The part of a path after its last slash.
inline std::string_view file_name(std::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

struct SourcePlace {
  std::string path;  // raw, and absolute if the debug information has the compiler's folder
  size_t relative_start = 0;  // where the part below the compiler's folder begins, or 0
  int line = 0;
  bool is_declared = true;  // if not, this is only the line of the first instruction

  // "parser.c:120", printable.
  std::string short_text() const;
  // "src/parser.c:120", printable. The path is from the compiler's folder if it lies below that.
  std::string text() const;
};

}  // namespace ftrace::reader
