// The text by which the table of --ftrace-stats shows its functions. It is the name alone, unless
// two rows would then read the same.
#pragma once

#include <span>
#include <string_view>

#include "ftrace/base/memory.h"
#include "ftrace/outputs/trace.h"

namespace ftrace {

struct RowLabel {
  const Function* function;
  std::string_view text;
  bool is_of_lambda = false;  // The function is an invoker, and the row is named for its lambda.
};

// Fills in each text: "parse", "store(int)", "setup [net.cc]". It allocates them from `arena`.
void choose_labels(const Trace& trace, std::span<RowLabel> labels, Arena& arena);

}  // namespace ftrace
