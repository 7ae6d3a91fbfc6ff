// Finds where functions are defined, from the debug information of the modules that a recording
// names. A module that is gone, or has been rebuilt since, gives nothing.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "tool/reader/trace/trace.h"

namespace ftrace::reader {

struct SourcePlace {
  std::string path;  // raw, and absolute if the debug information says where it was compiled
  int line = 0;
};

class SourceLines {
 public:
  explicit SourceLines(const Trace& trace);
  ~SourceLines();

  std::optional<SourcePlace> locate(SymbolId symbol);
  // "parser.c:120", printable; or empty.
  std::string find(SymbolId symbol);

 private:
  class DebugInfo;

  const Trace& trace_;
  std::map<uint32_t, std::unique_ptr<DebugInfo>> modules_;
};

}  // namespace ftrace::reader
