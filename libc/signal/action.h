// The kernel's form of struct sigaction.
#pragma once

#include "libc/signal/mask.h"

namespace libc {

constexpr unsigned kHasRestorer = 0x04000000;

struct KernelAction {
  void (*handler)(int);
  unsigned long flags;
  void (*restorer)();
  Mask mask;
};

}  // namespace libc
