// What the two ways of linking with musl share.
#pragma once

#include <sys/types.h>

namespace ftrace::musl {

// Runs the libc's fork() between our hooks. pthread_atfork would call the program's allocator.
pid_t fork_with(pid_t (*fork)());

}  // namespace ftrace::musl
