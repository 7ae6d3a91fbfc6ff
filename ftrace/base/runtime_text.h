// Tells the runtime's code from the program's. runtime.ld defines the bounds.
#pragma once

#include <cstdint>

#include "ftrace/base/bytes.h"

extern "C" [[gnu::visibility("hidden")]] const char ftrace_text_start[], ftrace_text_end[];

namespace ftrace {

inline bool is_in_runtime(uintptr_t address) {
  return address >= address_of(ftrace_text_start) && address < address_of(ftrace_text_end);
}

}  // namespace ftrace
