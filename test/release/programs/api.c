// Uses every name of <ftrace.h>, with the types, numbers and layout that built code relies on.
// It is a program, or a library whose use_api() a host calls.
#include <ftrace.h>
#include <stdio.h>

#include "../../support/seen.h"

_Static_assert(FTRACE_ENTRY == 1 && FTRACE_EXIT == 2 && FTRACE_UNWIND == 3 && FTRACE_RESUME == 4,
               "the kinds keep their numbers");
#define LIES_AT(field, offset, bytes)                                   \
  _Static_assert(offsetof(struct ftrace_event, field) == (offset) &&    \
                     sizeof((struct ftrace_event){0}.field) == (bytes), \
                 #field " keeps its place")
LIES_AT(kind, 0, 4);
LIES_AT(depth, 4, 4);
LIES_AT(name, 8, 8);
LIES_AT(address, 16, 8);
LIES_AT(nanoseconds, 24, 8);
LIES_AT(values, 32, 48);

static int (*const configure)(const char*) = ftrace_configure;
static int (*const start)(void) = ftrace_start;
static int (*const stop)(void) = ftrace_stop;
static int (*const snapshot)(const char*) = ftrace_snapshot;
static int (*const set_handler)(ftrace_handler, void*) = ftrace_set_handler;

SEEN_STATIC long twice(long x) { return 2 * x; }

SEEN long add(long a, long b) {
  FTRACE_MARK("adding", a, (unsigned long)b, "text");
  return twice(a) + b;
}

FTRACE_NEVER static void print_event(const struct ftrace_event* event, void* stream) {
  fprintf(stream, "%d %u %s %ld\n", event->kind, event->depth, event->name, (long)event->values[0]);
}

FTRACE_NEVER int use_api(void) {
  int failed = set_handler(print_event, stdout);
  failed |= start();
  add(20, 2);
  failed |= stop();
  failed |= set_handler(NULL, NULL);

  failed |= configure("--ftrace-record=ring --ftrace-ring=64K");
  add(1, 1);
  failed |= start();
  add(-3, 4);
  failed |= snapshot("snapshot");
  failed |= stop();
  return failed != 0 || configure("--ftrace-nonsense") != -1;
}

#ifdef PROGRAM
int main(void) { return use_api(); }
#endif
