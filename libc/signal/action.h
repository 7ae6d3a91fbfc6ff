// The kernel's form of struct sigaction.
#pragma once

#include "libc/signal/mask.h"
#include "libc/x86_64/cpu.h"

namespace libc {

constexpr unsigned kHasRestorer = 0x04000000;

struct KernelAction {
  void (*handler)(int);
  unsigned long flags;
  void (*restorer)();
  Mask mask;
};

// This bypasses the tracer, since the program cannot have a handler of its own for the signal.
LIBC_INLINE void handle_reserved_signal(int signal, void (*handler)(int, siginfo_t*, void*)) {
  struct sigaction action = {};
  action.sa_sigaction = handler;
  const KernelAction wanted = {action.sa_handler, SA_SIGINFO | SA_RESTART | kHasRestorer,
                               __restore_rt, 0};
  sys(SYS_rt_sigaction, signal, &wanted, nullptr, sizeof(Mask));
}

}  // namespace libc
