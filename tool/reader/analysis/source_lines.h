// Finds where the function of a symbol is defined.
#pragma once

#include <optional>

#include "tool/reader/trace/trace.h"

namespace ftrace::reader {

class SourceLines {
 public:
  explicit SourceLines(const Trace& trace) : symbols_(trace.symbols) {}

  std::optional<SourcePlace> locate(SymbolId symbol) const {
    return symbols_.functions()[symbols_.symbol(symbol).name].source();
  }

 private:
  const Symbols& symbols_;
};

}  // namespace ftrace::reader
