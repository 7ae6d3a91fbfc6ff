// Has a handler for faults that asks for no signal stack.   usage: unheard HOW
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "test/support/seen.h"

SEEN void step(void) {}

SEEN void overflow(void) {  // NOLINT(misc-no-recursion)
  volatile char room[4000];
  room[0] = 1;
  if (room[0] != 0) overflow();
  room[1] = 1;
}

static void on_fault(int number) {
  static int faults;
  if (++faults > 2) _exit(3);
  stack_t stack;
  sigaltstack(NULL, &stack);
  dprintf(STDOUT_FILENO, "signal %d, stack %d\n", number, stack.ss_flags);
}

#define IS(name) (strcmp(argv[argc - 1], name) == 0)

int main(int argc, char** argv) {
  static char signal_stack[64 << 10];
  signal(SIGSEGV, on_fault);
  signal(SIGBUS, on_fault);
  if (IS("overflows")) overflow();
  if (IS("truncates") && truncate("recording", 0) != 0) return 2;
  if (IS("raises")) {
    raise(SIGSEGV);
    sigaltstack(&(stack_t){signal_stack, 0, sizeof signal_stack - 8}, NULL);
    raise(SIGSEGV);
  }
  step();
  return 0;
}
