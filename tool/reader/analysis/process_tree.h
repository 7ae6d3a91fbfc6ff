// The programs of a recording, each under the one that started it.
#pragma once

#include <cstddef>
#include <vector>

#include "tool/reader/trace/trace.h"

namespace ftrace::reader {

struct PlacedProcess {
  const Process* process;
  size_t depth;
};

// Whether the trace has more than one program. Forks alone do not count.
bool has_several_programs(const Trace& trace);

// Parents come first, and children in the order of their starts. A program follows the one that it
// has replaced, at the same depth. A fork that has gone on to exec is left out.
std::vector<PlacedProcess> arrange_processes(const Trace& trace);

}  // namespace ftrace::reader
