// A library with sleds. Its functions' names begin with PREFIX, so that two builds can be told
// apart.
#include <ftrace.h>

#include "../../support/seen.h"

#define JOIN(a, b) a##_##b
#define NAMED(prefix, name) JOIN(prefix, name)

SEEN_STATIC int NAMED(PREFIX, inner)(int x) { return x + 1; }

SEEN_STATIC __attribute__((constructor)) void NAMED(PREFIX, loaded)(void) { NO_TAIL_CALL(); }

SEEN_STATIC __attribute__((destructor)) void NAMED(PREFIX, unloaded)(void) { NO_TAIL_CALL(); }

SEEN int NAMED(PREFIX, entry)(void) {
  FTRACE_MARK("inside", 7);
  return NAMED(PREFIX, inner)(-1);
}
