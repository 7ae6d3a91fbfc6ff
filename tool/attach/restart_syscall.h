// Makes up for what a ptrace stop did to the system call that a thread was in.
//
// The kernel resumes most calls by itself. Some it fails with EINTR: those are made again, with
// what is left of their timeout. A transfer that had begun comes back short: the thread makes a
// second call for the rest, in the runtime's `finish_call`, and returns the sum.
#pragma once

#include <sys/user.h>

#include <chrono>

#include "ftrace/abi/control.h"
#include "tool/attach/target.h"

namespace ftrace::attach {

// Returns the registers that the thread, stopped with `stopped`, should go on with.
user_regs_struct restart_syscall(const Task& thread, const Memory& memory,
                                 const ControlBlock& block, const user_regs_struct& stopped,
                                 std::chrono::nanoseconds waited);

}  // namespace ftrace::attach
