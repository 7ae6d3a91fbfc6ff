// How `ftrace attach` starts the libftrace.so that it has mapped into a process with no runtime. A
// tool of a later release may find it there, so these layouts only grow at their ends.
#pragma once

#include <cstdint>

#include "ftrace/abi/interposed.h"

namespace ftrace {

// The name under which libftrace.so exports its JoinBlock.
inline constexpr char kJoinBlock[] = "ftrace_join_block";

#define FTRACE_JOIN_NAME(name, kind) #name,
inline constexpr const char* kJoinedFunctions[] = {
    FTRACE_INTERPOSED(FTRACE_JOIN_NAME) FTRACE_REBOUND(FTRACE_JOIN_NAME) "fork", "daemon",
    "pthread_key_create", "pthread_setspecific"};

struct JoinRequest {
  // The ELF headers of the modules that are mapped and relocated, the executable's first.
  uint64_t module_count;
  uint64_t modules[4096];
  // The address that each of kJoinedFunctions resolves to in the process, or 0. Only the first call
  // reads these.
  uint64_t definitions[128];
};

struct JoinBlock {
  // The tool fills in *request, stops every thread, and makes one call this as it would the
  // ControlBlock's `control`. The first call starts the runtime, and every call redirects the
  // modules' calls to the interposers. It calls nothing in the libc that locks or allocates.
  void (*join)();
  JoinRequest* request;
  // As in the ControlBlock.
  char* stack_top;
  void (*call_and_return)();
  void (*finish_call)();
};

}  // namespace ftrace
