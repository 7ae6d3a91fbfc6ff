// A library that does its work and then ends the process in the way that it is told.
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "test/support/seen.h"

#ifndef INNER
#define INNER inner
#endif

SEEN_STATIC void INNER(void) { NO_TAIL_CALL(); }

#define IS(name) (strcmp(ending, name) == 0)

SEEN int run_plugin(const char* ending) {
  INNER();
  if (IS("exit")) exit(3);
  if (IS("_exit")) _exit(4);
  if (IS("exec")) {
    if (execl("./absent", "absent", NULL) != -1 || errno != ENOENT) return 1;
    setenv("STATUS", "8", 1);
    execl("/bin/sh", "sh", "-c", "exit $STATUS", NULL);
  }
  if (IS("signal")) {
    if (signal(SIGTERM, SIG_DFL) != SIG_DFL) return 1;
    raise(SIGTERM);
  }
  return 0;
}
