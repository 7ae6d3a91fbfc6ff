// Finds the runtime in a process by the ELF note of its module. It reads the process's memory and
// no file, so a stripped, deleted or replaced binary makes no difference.
#pragma once

#include <optional>

#include "ftrace/abi/control.h"
#include "tool/attach/target.h"

namespace ftrace::attach {

// The control block of the runtime that has started, if there is one.
std::optional<ControlBlock> find_control_block(const Task& thread, const Memory& memory);

}  // namespace ftrace::attach
