// Traces modules that have no sleds, through the plans that the tool makes of them.
#pragma once

#include <elf.h>

#include <cstdint>

// The drivers link this in: where libftrace.so was when the program was built.
extern "C" [[gnu::weak, gnu::visibility("hidden")]] const char ftrace_runtime_path[];

namespace ftrace::plans {

// What the host knows of the process. A static program has only the environments and the
// installation.
struct Process {
  const Elf64_Phdr* executable_segments;
  const char* executable_name;
  char** first_environment;  // It is used until the libc has set up its own.
  char*** environment;
  // The path of libftrace.so in the installation that the program was built with, or null.
  const char* installed_runtime;
  // Whether the runtime interposes on the libc's function at this address.
  bool (*is_interposed)(uintptr_t function);
  const char* (*loaded_runtime)() = nullptr;  // Where libftrace.so was loaded from, or null.
};

inline constinit Process process = {};

// Entries of an environment, or null. For the tool and its cache, they outrank the program's own.
inline constinit const char* overrides[2] = {};

// Lets the sessions use plans. Call it before the runtime starts. It only stores pointers.
void connect(const Process& facts);

}  // namespace ftrace::plans
