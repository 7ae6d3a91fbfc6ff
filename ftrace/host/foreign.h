// Start-up in libftrace.so, for a program that has it preloaded or has been attached to.
#pragma once

#include <cstdint>
#include <span>

namespace ftrace {

// Finds what the interposers lead on to. The library's constructor calls it, when the loader's
// list cannot change.
void find_next_definitions();

// `argv` is the kernel's vector. It makes no trace.
void start_preloaded_runtime(std::span<char*> argv);

// `real_functions` are what the interposers lead on to. It takes no lock of the libc's.
void start_joined_runtime(const uint64_t* real_functions);

}  // namespace ftrace
