// Macros for the C and C++ programs that tests trace, which keep the optimiser from removing calls.
#pragma once

// Put this before a function, so that every call of it in the source is a call in the program.
// clang has no noipa, but assumes nothing of a weak function either.
#ifdef __clang__
#define SEEN __attribute__((noinline, weak))
#define SEEN_STATIC static __attribute__((noinline, used))
#else
#define SEEN __attribute__((noinline, noipa))
#define SEEN_STATIC static SEEN
#endif

// Put this after a function's last call, so that the call does not become a jump.
#define NO_TAIL_CALL() __asm__ volatile("" ::: "memory")
