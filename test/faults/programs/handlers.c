// Prints the depth of its crash handler's backtrace, or marks a moment in its ftrace_handler, or
// prints how many of main's callers a backtrace from there finds.
#include <execinfo.h>
#include <ftrace.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "test/support/seen.h"

SEEN void work(void) {}

SEEN void on_crash(int number) {
  void* frames[64];
  printf("%d frames\n", backtrace(frames, 64));
  fflush(stdout);
  _exit(number);
}

static void on_event(const struct ftrace_event* event, void* context) {
  (void)context;
  if (event->kind == FTRACE_ENTRY) FTRACE_MARK("heard", event->name);
}

static void unwind_from_event(const struct ftrace_event* event, void* context) {
  void* frames[64];
  if (strcmp(event->name, "work") != 0) return;
  const int count = backtrace(frames, 64);
  int callers = 0;
  for (int i = 0; i < count; i++) callers = frames[i] == context ? count - i : callers;
  printf("%d\n", callers);
}

int main(int argc, char** argv) {
  if (strcmp(argv[argc - 1], "unwind") == 0) {
    ftrace_set_handler(unwind_from_event, __builtin_return_address(0));
    ftrace_start();
    work();
    return 0;
  }
  if (strcmp(argv[argc - 1], "marker") == 0) {
    ftrace_set_handler(on_event, NULL);
    work();
    work();
    return 0;
  }
  signal(SIGILL, on_crash);
  __builtin_trap();
}
