// Injects libftrace.so into a process that has no runtime, and starts it. Every thread is stopped
// meanwhile, wherever it is, and no code of the program or its libc runs.
#pragma once

#include <functional>

#include "ftrace/abi/control.h"
#include "tool/attach/link_map.h"

namespace ftrace::attach {

// `earlier` is the runtime that a tool has put there before, or null. That one is only shown the
// libraries that have been loaded since. `pause` returns soon, or when a thread stops.
//
// False if another try is needed. Throws Unfit, WillNotStop, or that the rights are lacking.
bool join_process(pid_t pid, const Memory& memory, const ControlBlock* earlier,
                  const std::function<void()>& pause);

}  // namespace ftrace::attach
