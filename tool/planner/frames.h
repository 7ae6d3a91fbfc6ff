// Reads a module's unwind and exception tables: where each piece of code lies, where it has no
// stack frame, and where exceptions land in it.
#pragma once

#include <vector>

#include "tool/planner/elf_module.h"

namespace ftrace::planner {

// Two addresses with the same rules unwind in the same way.
struct UnwindRow : Range {
  static constexpr uint64_t kNoRules = 0;
  static constexpr uint64_t kAsAtEntry = 1;

  bool is_frameless;  // The CFA is rsp+8.
  uint32_t cfa;       // A hash of its rule.
  uint64_t rules;     // A hash of them all, or one of the above.
};

// What one FDE says.
struct Frame : Range {
  bool is_signal_frame = false;
  bool is_understood = true;
  // It starts with a return address on top of the stack.
  bool starts_as_function = false;
  std::vector<UnwindRow> rows = {};  // They cover it, in order.
  std::vector<Address> landing_pads = {};
};

// The frames that lie in the module's code, by address. They may overlap.
std::vector<Frame> read_frames(const ElfModule& module);

}  // namespace ftrace::planner
