// The interposed functions that run just as they were called, with work of ours before and after:
// those that may close stderr, and those of System V that set a disposition.
#pragma once

#include <cstddef>

namespace ftrace::glibc {

// What to run in place of the function, if its Kind is one of these.
void* surrounded(size_t index);

// Call it after the program may have closed or replaced this descriptor, or any if it is negative.
void after_closing(int fd);

}  // namespace ftrace::glibc
