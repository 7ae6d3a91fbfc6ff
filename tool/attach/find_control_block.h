// Finds the runtime in a process, by the ELF note of its module.
#pragma once

#include <optional>

#include "ftrace/abi/control.h"
#include "tool/attach/target.h"

namespace ftrace::attach {

struct FoundRuntime {
  // The block of the runtime that has started, if any. Fields that an older version lacks are 0.
  std::optional<ControlBlock> block;
  uint64_t address = 0;
  bool has_yet_to_start = false;  // Some module holds a runtime that has not.
};

FoundRuntime find_control_block(const Task& thread, const Memory& memory);

}  // namespace ftrace::attach
