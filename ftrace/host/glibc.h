// What the runtime needs from glibc, however it is linked: word of threads and processes that end.
#pragma once

#include <cstddef>

#include "ftrace/abi/interposed.h"

namespace ftrace::glibc {

#define FTRACE_COUNT_ONE(name, kind) +1  // NOLINT(bugprone-macro-parentheses): a sum's term
inline constexpr size_t kInterposed = FTRACE_INTERPOSED(FTRACE_COUNT_ONE);

// The libc's own version of a function that we interpose on. Each way of linking defines this.
void* real_function(size_t index);
const char* interposed_name(size_t index);

// Fills in the host and registers the hooks. It makes no system call.
void connect();

}  // namespace ftrace::glibc
