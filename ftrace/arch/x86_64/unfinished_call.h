// What the ControlBlock's `finish_call` finds on top of the thread's stack. Tools and runtimes of
// different releases share this layout, so it never changes.
#pragma once

#include <cstdint>

namespace ftrace {

struct UnfinishedCall {
  uint64_t bytes_done;
  // The program's registers, as they are to be after its system call.
  uint64_t rsi;
  uint64_t rdx;
  uint64_t r10;
  uint64_t rip;
  uint64_t rsp;
};

}  // namespace ftrace
