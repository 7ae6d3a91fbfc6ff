// Makes up for what a ptrace stop did to the system call that a thread was in.
//
// The kernel resumes most calls by itself. Some it fails with EINTR: those are made again, with
// what is left of their timeout. A transfer that had begun comes back short: the thread makes a
// second call for the rest, in the runtime's `finish_call`, and returns the sum.
#pragma once

#include <sys/user.h>

#include <chrono>

#include "tool/attach/target.h"

namespace ftrace::attach {

inline constexpr uint64_t kRedZoneBytes = 128;
inline constexpr uint64_t kSyscallInstructionBytes = 2;

// Has the kernel make a call again that it has failed with EINTR. Call this before
// restart_syscall().
void undo_interruption(user_regs_struct& stopped);

// Returns the registers that the thread, stopped with `stopped`, should go on with. Given those
// again, it takes a further `waited` off the timeout. `finish_call` is 0 if there is no runtime.
user_regs_struct restart_syscall(const Task& thread, const Memory& memory, uint64_t finish_call,
                                 const user_regs_struct& stopped, std::chrono::nanoseconds waited);

// Whether the kernel will step back to the system call, and the registers once it has done so.
bool will_restart(const user_regs_struct& stopped);
user_regs_struct as_resumed(user_regs_struct stopped);

}  // namespace ftrace::attach
