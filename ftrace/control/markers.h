// FTRACE_MARK's way into the runtime.
#pragma once

#include <cstdint>

namespace ftrace {

// `kinds` has two bits for each of the values: a MarkerArgument, or 0 past the last.
void mark(const char* name, unsigned kinds, const uint64_t* values, uintptr_t stack_pointer);

}  // namespace ftrace
