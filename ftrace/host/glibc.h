// What the runtime needs from glibc, however it is linked: word of threads and processes that end.
#pragma once

namespace ftrace::glibc {

// Fills in the host and registers the hooks. It makes no system call.
void connect();

// The hook of quick_exit is not given the status.
void quick_exit_begins(int status);

}  // namespace ftrace::glibc
