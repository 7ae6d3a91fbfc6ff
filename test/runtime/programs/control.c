// Steers its own tracing, in the way that its first argument names.
#include <errno.h>
#include <ftrace.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "test/support/seen.h"

SEEN void before(void) {}

SEEN void during(void) {}

SEEN void between(void) {}

SEEN void again(void) {}

SEEN void afterwards(void) {}

FTRACE_NEVER SEEN void unseen(void) {
  during();
  NO_TAIL_CALL();
}

FTRACE_NEVER static int switch_by_signal(void) { return raise(SIGUSR1); }

FTRACE_NEVER static int is_nop(void (*function)(void)) {
  return memmem((const void*)function, 9, "\x0f\x1f\x44\0\0", 5) != NULL;
}

// Prints the results of the four switches.
FTRACE_NEVER static void switch_twice(int (*on)(void), int (*off)(void)) {
  errno = EDOM;
  before();
  const int first = on();
  unseen();
  const int second = off();
  between();
  const int third = on();
  again();
  const int fourth = off();
  afterwards();
  const int kept = errno == EDOM;
  printf("%d %d %d %d%s%s\n", first, second, third, fourth, kept ? "" : " errno",
         is_nop(during) ? "" : " patched");
}

FTRACE_NEVER static void configure_twice(void) {
  ftrace_configure("--ftrace-out=first\\ log --ftrace-skip=again");
  before();
  ftrace_start();
  during();
  again();
  ftrace_configure("--ftrace-record=recording");
  between();
  ftrace_start();
  again();
  ftrace_stop();
}

FTRACE_NEVER static void take_snapshot(const char* path) {
  for (int i = 0; i < 100000; i++) before();
  during();
  printf("%d\n", ftrace_snapshot(path));
  afterwards();
}

SEEN long add(long a, long b, long c, long d, long e, long f) { return a + b + c + d + e + f; }

SEEN long twice(long x) {
  const long sum = add(x, x, 3, 4, 5, -12);
  NO_TAIL_CALL();
  return sum;
}

SEEN double half(double x) { return x / 2; }

static uint64_t last_time;

// It is traced code, calls more of it, and uses errno and the vector registers.
SEEN void print_event(const struct ftrace_event* event, void* context) {
  during();
  errno = ERANGE;
  printf("%s%u %s %s", (const char*)context, event->depth,
         event->kind == FTRACE_ENTRY ? "enter" : "leave", event->name);
  if (event->nanoseconds < last_time) printf(" early");
  last_time = event->nanoseconds;
  const int values = event->address == (uintptr_t)half                                 ? 0
                     : event->kind == FTRACE_ENTRY && event->address == (uintptr_t)add ? 6
                                                                                       : 1;
  for (int i = 0; i < values; i++) printf(" %ld", (long)event->values[i]);
  printf(" %.1f\n", half(1));
}

FTRACE_NEVER static void use_handler(void) {
  ftrace_set_handler(print_event, "@");
  ftrace_start();
  errno = EDOM;
  const long doubled = twice(21);
  const double halved = half(5);
  const int kept = errno == EDOM;
  ftrace_set_handler(NULL, NULL);
  twice(1);
  ftrace_stop();
  printf("%ld %.1f %d\n", doubled, halved, kept);
}

static atomic_int is_over;
static atomic_long rounds, wrong;

SEEN long fibonacci(long n) {
  FTRACE_MARK("fibonacci", n);
  return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

SEEN double scale(double x, long n) { return x * (double)fibonacci(n); }

SEEN double forward(double x, long n) { return scale(x + 1, n); }

SEEN void* compute(void* unused) {
  while (!is_over) {
    wrong += forward(1.5, 10) != 137.5;
    rounds++;
    sched_yield();
  }
  return unused;
}

FTRACE_NEVER static void switch_under_threads(int switches, int (*on)(void), int (*off)(void)) {
  pthread_t threads[4];
  for (int i = 0; i < 4; i++) pthread_create(&threads[i], NULL, compute, NULL);
  int failures = 0;
  for (int i = 0; i < switches; i++) {
    failures += (i % 2 == 0 ? on() : off()) != 0;
    // The threads must get to run in both states, even on one processor.
    for (const long seen = rounds; i % 101 == 0 && rounds < seen + 8;) sched_yield();
  }
  is_over = 1;
  for (int i = 0; i < 4; i++) pthread_join(threads[i], NULL);
  printf("%d failures, %ld wrong\n", failures, (long)wrong);
}

// Each trace is freed while the threads are in the middle of its events.
FTRACE_NEVER static int replace_trace(void) {
  static const char* const kFlags[] = {
      "--ftrace-record=recording --ftrace-slow=fibonacci:10s",
      "--ftrace-record=recording --ftrace-ring=64K --ftrace-under=scale",
      "--ftrace-out=/dev/null --ftrace-last=10",
      "--ftrace-record=recording --ftrace-min=1us --ftrace-clock=monotonic",
  };
  static int turn;
  return ftrace_configure(kFlags[turn++ % 4]) | ftrace_start();
}

FTRACE_NEVER static void configure_wrongly(const char* flags) {
  ftrace_configure("--ftrace-record=recording --ftrace-ring=64K");
  ftrace_start();
  before();
  printf("%d\n", ftrace_configure(flags));
  afterwards();
  ftrace_stop();
}

#define IS(name) (strcmp(argv[1], name) == 0)

FTRACE_NEVER int main(int argc, char** argv) {
  if (IS("configure") && argc > 2) printf("%d ", ftrace_configure(argv[2]));
  if (IS("api") || IS("configure")) switch_twice(ftrace_start, ftrace_stop);
  if (IS("signal")) switch_twice(switch_by_signal, switch_by_signal);
  if (IS("configure_twice")) configure_twice();
  if (IS("snapshot")) take_snapshot(argv[2]);
  if (IS("handler")) use_handler();
  if (IS("threads")) switch_under_threads(atoi(argv[2]), ftrace_start, ftrace_stop);
  if (IS("replace")) switch_under_threads(atoi(argv[2]), replace_trace, replace_trace);
  if (IS("configure_wrongly")) configure_wrongly(argv[2]);
  return 0;
}
