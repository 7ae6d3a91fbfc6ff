// Prints the depth of its crash handler's backtrace, or marks a moment in its ftrace_handler.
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

int main(int argc, char** argv) {
  if (strcmp(argv[argc - 1], "marker") == 0) {
    ftrace_set_handler(on_event, NULL);
    work();
    work();
    return 0;
  }
  signal(SIGILL, on_crash);
  __builtin_trap();
}
