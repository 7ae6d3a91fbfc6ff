// Whether a seccomp filter would kill the program for a system call that the runtime makes. One
// that only fails the call does no harm: the runtime then says what it could not do.
#pragma once

#include "tool/attach/seized_thread.h"

namespace ftrace::attach {

// The thread has settled. Throws Unfit.
void check_sandbox(const SeizedThread& thread);

}  // namespace ftrace::attach
