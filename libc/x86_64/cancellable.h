// The cancellable system call of cancellable.S, and the signal handler's part in cancelling it.
#pragma once

#include <ucontext.h>

#include "libc/x86_64/syscall.h"

extern "C" {
// Returns -ECANCELED, with the call not made, if `called_off` is set.
long __cancellable_syscall(const bool* called_off, long number, const long* arguments);
extern const char __cancellable_begin[], __cancellable_end[], __cancellable_abandoned[];
}

namespace libc {

// For a signal handler. If the signal came after the test of `called_off` and before the call had
// an effect, this makes the call return -ECANCELED, and returns true.
LIBC_INLINE bool abandon_cancellable_syscall(ucontext_t& context) {
  greg_t& next = context.uc_mcontext.gregs[REG_RIP];
  if (next < reinterpret_cast<greg_t>(__cancellable_begin) ||
      next >= reinterpret_cast<greg_t>(__cancellable_end))
    return false;
  next = reinterpret_cast<greg_t>(__cancellable_abandoned);
  return true;
}

}  // namespace libc
