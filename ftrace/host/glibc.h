// What the runtime needs from the system's libc, however it is linked: word of threads and
// processes that end. glibc.cc has what is glibc's own, musl.cc stands in for that, and libc.cc
// serves both.
#pragma once

#include <pthread.h>

namespace ftrace::glibc {

// Before 2.34 these are in libpthread, which only a program with threads has. Each way of linking
// finds them, and leaves them null if they are not there.
struct ThreadKeys {
  decltype(pthread_key_create)* create;
  decltype(pthread_setspecific)* set;
};
inline constinit ThreadKeys thread_keys = {};
// For a dynamically linked process. It has the limits of find_definition().
void find_thread_keys();

// Fills in the host and registers the hooks. It makes no system call. An unlisted runtime may not
// take the libc's locks here, and registers these two when it needs them.
void connect();
void watch_exit();
void watch_forks();

// The part of connect() that is the same for every libc.
void connect_any_libc();

// Lets a dynamically linked process trace code that has no sleds. `environment` serves until the
// libc has set up its own. It makes no system call, and takes no lock.
void connect_plans(char** environment);

// The hook of quick_exit is not given the status.
void quick_exit_begins(int status);

}  // namespace ftrace::glibc
