// Reads a module's unwind and exception tables: where each piece of code lies, where it has no
// stack frame, and where exceptions land in it.
#pragma once

#include <vector>

#include "tool/planner/elf_module.h"

namespace ftrace::planner {

// What one FDE says.
struct Frame : Range {
  bool is_signal_frame = false;
  bool is_understood = true;
  // It starts with a return address on top of the stack.
  bool starts_as_function = false;
  // Where the CFA is rsp+8, by address.
  std::vector<Range> frameless = {};
  std::vector<Address> landing_pads = {};
};

// Those that lie in the module's code, by address. They may overlap.
std::vector<Frame> read_frames(const ElfModule& module);

}  // namespace ftrace::planner
