// The instruction that enters the kernel.
#pragma once

// Code with no sleds may call these helpers, so they must always be inlined: an out-of-line copy
// would have sleds.
#define LIBC_INLINE [[gnu::always_inline]] inline
// A function that never appears in the log.
#define LIBC_UNTRACED [[gnu::no_instrument_function]]

namespace libc {

// Returns the result or a negated errno. It is hidden from the tracer.
LIBC_INLINE long raw_syscall(long number, long a = 0, long b = 0, long c = 0, long d = 0,
                             long e = 0, long f = 0) {
  register long r10 asm("r10") = d;
  register long r8 asm("r8") = e;
  register long r9 asm("r9") = f;
  asm volatile("syscall"
               : "+a"(number)
               : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
               : "rcx", "r11", "memory");
  return number;
}

}  // namespace libc
