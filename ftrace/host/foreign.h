// Start-up in libftrace.so, for a program that has it preloaded.
#pragma once

#include <span>

namespace ftrace {

// Finds what the interposers lead on to. dlsym is not safe where those are called.
void find_next_definitions();

// `argv` is the kernel's vector. It makes no trace.
void start_preloaded_runtime(std::span<char*> argv);

}  // namespace ftrace
