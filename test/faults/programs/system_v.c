// Sets dispositions by System V's functions, prints what they report, and dies of SIGTERM. With
// OWN_NAMES it is a library that has a variable and a function with names of glibc's.
#ifdef OWN_NAMES
long sigset = 40;
double daemon(double value) { return value + 2; }
#elif defined(USES_OWN_NAMES)
extern long sigset;
double daemon(double value);
int main(void) { return (int)daemon((double)sigset); }
#else
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "test/support/seen.h"

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

SEEN void on_signal(int number) { (void)number; }

SEEN void last_step(void) {}

static void report(void (*old)(int), int number) {
  struct sigaction action;
  sigaction(number, NULL, &action);
  const char* name = old == SIG_DFL     ? "default"
                     : old == SIG_IGN   ? "ignored"
                     : old == SIG_HOLD  ? "held"
                     : old == on_signal ? "handled"
                                        : "strange";
  dprintf(STDOUT_FILENO, "%s %x\n", name, action.sa_flags);
}

int main(void) {
  for (int number = SIGSEGV; number <= SIGTERM; number += SIGTERM - SIGSEGV) {
    report(sigset(number, on_signal), number);
    report(sigset(number, SIG_HOLD), number);
    report(sigset(number, SIG_DFL), number);
    siginterrupt(number, 0);
    report(SIG_DFL, number);
    sigignore(number);
    report(sigset(number, SIG_DFL), number);
  }
  last_step();
  return raise(SIGTERM);
}
#endif
