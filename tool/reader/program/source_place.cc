#include "tool/reader/program/source_place.h"

#include "tool/reader/io/text.h"

namespace ftrace::reader {

std::string SourcePlace::short_text() const {
  return printable(file_name(path)) + ":" + std::to_string(line);
}

std::string SourcePlace::text() const {
  return printable(path.substr(relative_start)) + ":" + std::to_string(line);
}

}  // namespace ftrace::reader
