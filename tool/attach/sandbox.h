// Keeps the runtime out of a process whose seccomp filter would kill it for that.
#pragma once

#include "tool/attach/seized_thread.h"

namespace ftrace::attach {

// These throw Unfit. The first goes by what /proc says, and so needs no stop.
void check_sandbox(const Task& thread);
// The thread has settled. A filter that cannot be read passes.
void check_filters(const SeizedThread& thread);

}  // namespace ftrace::attach
