// The table of a recording's processes, for `ftrace info` and `ftrace tree`.
#pragma once

#include <cstddef>
#include <string>

#include "tool/reader/io/output.h"
#include "tool/reader/trace/trace.h"

namespace ftrace::reader {

// As command_text, but cut if it is long.
std::string brief_command(const Process& process);

struct WrittenProcesses {
  size_t lines;
  bool is_whole;
};

// With too few `lines` for all, it keeps those that have failed, and then those that ran longest.
// `lines` must be at least 3.
WrittenProcesses write_processes(const Trace& trace, size_t lines, Output& out);

}  // namespace ftrace::reader
