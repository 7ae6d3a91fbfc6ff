// One function's entry in .eh_frame. The runtime only asks it for the way to the caller's frame.
#pragma once

#include <cstdint>
#include <string_view>

namespace ftrace {

// The canonical frame address is a register plus an offset. It is the stack pointer as it was just
// before the function was called.
struct FrameRule {
  static constexpr uint32_t kUnknown = UINT32_MAX;

  uint32_t dwarf_register;
  uint32_t offset;
  // How many words below that address the caller's frame pointer is saved, or 0 if it is not.
  uint32_t saved_frame_pointer = 0;
};

struct UnwindEntry {
  // The rule at this instruction, given the one at the function's entry. Its register is kUnknown
  // if the entry is empty, or uses instructions beyond those that compilers write for an ordinary
  // frame.
  FrameRule rule_at(uintptr_t address, FrameRule at_entry) const;

  uintptr_t function;
  std::string_view rest;  // The augmentation with its length, and then the instructions.
};

}  // namespace ftrace
