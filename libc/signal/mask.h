// The thread's signal mask, as the kernel has it: one word.
#pragma once

#include <signal.h>

#include "libc/base/syscall.h"

namespace libc {

using Mask = unsigned long;

LIBC_INLINE Mask mask_of(int signal) { return 1UL << (signal - 1); }

// As under glibc, the two signals before SIGRTMIN are reserved: the program cannot block or catch
// them.
constexpr int kCancelSignal = SIGRTMIN - 2;
constexpr int kTimerSignal = kCancelSignal;  // the thread that waits for it is never cancelled
constexpr int kCredentialsSignal = SIGRTMIN - 1;
constexpr Mask kReservedSignals = 3UL << (SIGRTMIN - 3);

LIBC_INLINE bool is_signal(int signal) { return signal >= 1 && signal < NSIG; }
LIBC_INLINE bool is_usable_signal(int signal) {
  return is_signal(signal) && !(mask_of(signal) & kReservedSignals);
}

// Returns 0 or a negated errno.
LIBC_INLINE int change_mask(int how, const Mask* mask, Mask* old) {
  return sys(SYS_rt_sigprocmask, how, mask, old, sizeof(Mask));
}

LIBC_INLINE void set_mask(Mask mask) { change_mask(SIG_SETMASK, &mask, nullptr); }

// Returns the mask as it was. kCredentialsSignal stays unblocked, because its sender waits for
// every thread while it holds kThreadsLock.
LIBC_INLINE Mask block_all_signals() {
  const Mask all = ~mask_of(kCredentialsSignal);
  Mask old = 0;
  change_mask(SIG_BLOCK, &all, &old);
  return old;
}

}  // namespace libc
