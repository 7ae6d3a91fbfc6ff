/* Linked into a workload, this traces it with a handler that does nothing. If COUNT in the
 * environment names a function, the handler counts instead, and a table comes out at exit. */
#include <ftrace.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static long named_calls;
static long other_calls;

FTRACE_NEVER static void ignore(const struct ftrace_event* event, void* context) {
  (void)event;
  (void)context;
}

FTRACE_NEVER static void count(const struct ftrace_event* event, void* name) {
  if (event->kind != FTRACE_ENTRY) return;
  ++*(strcmp(event->name, name) == 0 ? &named_calls : &other_calls);
}

FTRACE_NEVER __attribute__((constructor)) static void start(void) {
  char* name = getenv("COUNT");
  if (ftrace_set_handler(name != NULL ? count : ignore, name) != 0 || ftrace_start() != 0) exit(1);
}

FTRACE_NEVER __attribute__((destructor)) static void print_counts(void) {
  const char* name = getenv("COUNT");
  if (name != NULL) fprintf(stderr, "%ld %s\n%ld others\n", named_calls, name, other_calls);
}
