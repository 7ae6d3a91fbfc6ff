// Start-up: finds the flags, on the command line or in FTRACE, and begins tracing if they ask for
// it. With none it makes no system call.
#pragma once

#include <span>

#include "ftrace/abi/services.h"

namespace ftrace {

struct Launch {
  std::span<char*> argv;  // The kernel's vector, or empty if the runtime was loaded later.
  std::span<char* const> arguments;  // The part of it that may hold the runtime's flags.
  char** environment;
  bool is_secure;  // a set-uid, set-gid or file-capability run
};

// `host` must be filled in. `executable` is null if we did not build it.
void start_runtime(const Launch& launch, ModuleLink* executable);

// The libraries that the program was linked with are all there.
void program_is_loaded();

}  // namespace ftrace
