// Logs much while a handler jumps out of whatever it interrupts. The signal carries
// a value, so the runtime cannot postpone it. It prints how many calls of step() have run, and how
// many jumps there were.   usage: busy_writer STEPS
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "test/support/seen.h"

static sigjmp_buf again;
static volatile long steps;
static volatile long jumps;

SEEN void step(void) { steps++; }

static void jump(int number, siginfo_t* info, void* context) {
  (void)number, (void)info, (void)context;
  jumps++;
  siglongjmp(again, 1);
}

int main(int argc, char** argv) {
  const long wanted = atol(argv[argc - 1]);
  const struct sigaction action = {.sa_sigaction = jump, .sa_flags = SA_SIGINFO};
  const pid_t parent = getpid();
  if (sigsetjmp(again, 1) == 0) {
    sigaction(SIGUSR1, &action, NULL);
    if (fork() == 0) {
      while (getppid() == parent && sigqueue(parent, SIGUSR1, (union sigval){0}) == 0) usleep(30);
      _exit(0);
    }
  }
  while (steps < wanted || jumps < 200) step();
  signal(SIGUSR1, SIG_IGN);
  printf("%ld %ld\n", steps, jumps);
}
