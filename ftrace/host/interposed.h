// What the runtime does around each of glibc's functions in ftrace/abi/interposed.h.
#pragma once

#include <cstddef>
#include <cstdint>

#include "ftrace/abi/interposed.h"

// From each entry to what has that interposer's name, which may be a function of the program's.
// It is 0 for a name that this runtime's libc lacks.
extern "C" [[gnu::visibility("hidden")]] const int32_t ftrace_interposed_names[];

namespace ftrace::glibc {

#define FTRACE_COUNT_ONE(name, kind) +1  // NOLINT(bugprone-macro-parentheses): a sum's term
// Those whose names the runtime defines come first.
inline constexpr size_t kDefined = FTRACE_INTERPOSED(FTRACE_COUNT_ONE);
inline constexpr size_t kInterposed = kDefined FTRACE_REBOUND(FTRACE_COUNT_ONE);

// The libc's own version of a function that we interpose on. Each way of linking defines this.
void* real_function(size_t index);
const char* interposed_name(size_t index);
// Whether the runtime has a function of that name. It has none that its libc lacks.
inline bool defines_name(size_t index) {
  return index < kDefined && ftrace_interposed_names[index] != 0;
}
// The definition that comes after ours. For a name that we do not define, it is null if the
// program's calls would lead to another. It has the limits of find_definition().
void* next_definition(size_t index);

// Whether the function ends the process, replaces it or shares its memory with a child.
bool leaves_program(size_t index);

// Under `ftrace run`, this calls the libc's function of the exec family.
using ExecCaller = int(size_t index, long a, long b, long c, long d, long e);
inline constinit ExecCaller* exec_caller = nullptr;

// The spare interposers serve such functions in other libcs than the program's. Each tells the
// runtime, and then goes on to its target.
struct Detour {
  size_t index;
  uintptr_t target;  // 0 while it is free.
};
inline constinit Detour detours[FTRACE_SPARE_INTERPOSERS] = {};

}  // namespace ftrace::glibc
