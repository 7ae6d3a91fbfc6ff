// One program in two objects: with -DPLAIN_PART it is the one that is not rebuilt.

#include <sys/syscall.h>
#include <unistd.h>

#include "test/support/seen.h"

long rebuilt_leaf(long x);
long plain_caller(long x);
long plain_jumper(long x);
long plain_nap(long x);
int mixed(void);

static inline __attribute__((always_inline)) long raw_call(long number) {
  __asm__ volatile("syscall" : "+a"(number) : : "rcx", "r11", "memory");
  return number;
}

#ifdef PLAIN_PART

static SEEN long plain_static(long x) { return x + raw_call(SYS_getpgrp) - getpgrp(); }
SEEN long plain_caller(long x) { return rebuilt_leaf(x) + plain_static(x); }
SEEN long plain_jumper(long x) { return rebuilt_leaf(x + 1); }
SEEN long plain_nap(long x) { return usleep(x); }

#else

SEEN long rebuilt_leaf(long x) { return 3 * x; }
SEEN long rebuilt_jumper(long x) { return plain_jumper(x + 1); }
// Its exit sled follows the instruction.
SEEN long parent(void) { return raw_call(SYS_getppid); }
SEEN long own_id(long x) { return raw_call(SYS_gettid) * x + 12345; }

SEEN int mixed(void) {
  long sum = plain_caller(1);
  sum += rebuilt_jumper(2);
  sum += plain_nap(1);
  sum += parent() - getppid();
  sum += own_id(0);
  return sum == 4 + 12 + 12345 ? 0 : 1;
}

#ifndef LIBRARY
int main(void) { return mixed() != 0; }
#endif

#endif
