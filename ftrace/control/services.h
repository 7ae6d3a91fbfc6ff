// The runtime's side of <ftrace.h>, and its entry points for instrumented libraries.
#pragma once

#include "ftrace/abi/services.h"

namespace ftrace {

extern const Services runtime_services;

// --ftrace-off outranks the program's own wish to trace.
void forbid_tracing();

}  // namespace ftrace
