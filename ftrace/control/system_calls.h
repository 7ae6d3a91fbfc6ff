// The events of --ftrace-syscalls, whichever libc they come from.
#pragma once

#include <cstdint>

#include "ftrace/syscalls/describe.h"

namespace ftrace {

// `slot` stands for the place of a call's return address. It is a word on the stack below the
// caller's own, and should stay as it is until the call returns.
void before_system_call(const syscalls::SystemCall& call, uintptr_t slot);
void after_system_call(const syscalls::SystemCall& call, uintptr_t slot);

}  // namespace ftrace
