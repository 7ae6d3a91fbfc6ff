// Recognises a function of the libc among the callers, where it gives us no other sign.
#pragma once

#include <cstdint>

#include "ftrace/base/bytes.h"
#include "ftrace/base/system.h"

namespace ftrace {

// Whether a return address into the first `bytes` of `function` lies a few small frames above
// `stack_pointer`.
inline bool is_called_from(uintptr_t function, uintptr_t bytes, uintptr_t stack_pointer) {
  constexpr uintptr_t kFramesBytes = 512;
  const uintptr_t first = round_up(stack_pointer, sizeof(uintptr_t));
  const uintptr_t last = first + kFramesBytes;
  const uintptr_t end = sys::is_readable(last) ? last : round_down(last, arch::kPageBytes);
  for (uintptr_t word = first; word < end; word += sizeof word) {
    if (load<uintptr_t>(word) - function - 1 < bytes) return true;
  }
  return false;
}

}  // namespace ftrace
