// The thunks of one module for one set of stubs. A block never changes once it is made, because a
// thread may be paused inside a thunk for any length of time. Every later session that chooses the
// same stubs uses it again, whatever its filters, and it is freed when its module has been
// unloaded.
#pragma once

#include <cstddef>
#include <cstdint>

#include "ftrace/program/module.h"

namespace ftrace {

// Where each kind of sled leads. `entry`, `tail` and `brief_tail` take an operand from a thunk.
struct Stubs {
  uintptr_t entry;
  uintptr_t exit;
  uintptr_t brief_exit;  // For a brief tail call that leaves the module.
  uintptr_t brief_tail;  // For one that goes to a function with sleds.
  uintptr_t tail;
  uintptr_t landing;
  uintptr_t return_site;
  // The libc's functions have exits, so a brief tail call is like any other.
  bool has_libc_exits = false;
};

struct Thunks {
  // From the module's sled with this index to what it calls.
  int32_t distance(size_t sled) const { return reinterpret_cast<const int32_t*>(this + 1)[sled]; }

  // These three tell the blocks of a module apart.
  uintptr_t entry_stub;
  uintptr_t site_stub;
  bool has_libc_exits;
  char* code;
  size_t code_bytes;
  Thunks* next;
  uintptr_t return_site;  // What the module's return sites call.
};

// Finds the module's block for `stubs`, or makes it. On failure it returns null and sets `error`.
const Thunks* thunks_for(Module& module, const Stubs& stubs, long& error);

// No thread may be running the module's code.
void free_thunks(Module& module);

}  // namespace ftrace
