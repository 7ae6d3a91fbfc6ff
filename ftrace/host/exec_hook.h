// Catches every exec of a process in a run. posix_spawn, system, popen and execvp reach the libc's
// execve by no GOT, so that function's own code is diverted.
#pragma once

#include "ftrace/base/text.h"

namespace ftrace::glibc {

// Call it while the process has one thread, and after any plan of the libc has been applied. If it
// is false, `error` says why.
bool hook_execs(Text& error);

// The same, for a program of the run. It tells the user of a failure.
void follow_execs();

}  // namespace ftrace::glibc
