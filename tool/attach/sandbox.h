// Whether a seccomp filter would kill the program for a system call that the runtime makes. One
// that only fails the call does no harm: the runtime then says what it could not do.
#pragma once

#include <linux/filter.h>

#include <span>

#include "tool/attach/seized_thread.h"

namespace ftrace::attach {

// The thread has settled. Throws Unfit.
void check_sandbox(const SeizedThread& thread);

// Whether the filter may kill or trap this call, for some arguments.
bool may_kill(std::span<const sock_filter> filter, int call);

}  // namespace ftrace::attach
