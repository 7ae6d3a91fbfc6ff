// What the runtime needs from glibc, however it is linked: word of threads and processes that end.
#pragma once

namespace ftrace::glibc {

// Fills in the host and registers the hooks. It makes no system call. An unlisted runtime may not
// take the libc's locks here, and registers these two when it needs them.
void connect();
void watch_exit();
void watch_forks();

// Lets a dynamically linked process trace code that has no sleds. `environment` serves until the
// libc has set up its own. It makes no system call, and takes no lock.
void connect_plans(char** environment);

// The hook of quick_exit is not given the status.
void quick_exit_begins(int status);

}  // namespace ftrace::glibc
