// Finds a symbol among the loaded modules. dlsym would need libdl on an older glibc, and when it
// finds nothing it calls the program's allocator and leaves an error for the program's dlerror().
//
// It takes no lock. So call it only before the program runs, under the loader's own lock, or for a
// name that a library which came with the program is known to define.
#pragma once

#include <cstdint>

namespace ftrace {

enum class Search : uint8_t {
  // Where the program's references lead. That may be an entry of the executable's PLT.
  kFirst,
  // The first definition in a module other than the runtime's own.
  kOthers,
  // The first one after the runtime's own module.
  kNext,
};

// The default version of the symbol, or null.
void* find_definition(const char* name, Search search);

}  // namespace ftrace
