/* Linked into a workload, this stops it before main, so that an attach sees all of its calls. */
#include <signal.h>

__attribute__((constructor, no_instrument_function)) static void stop(void) { raise(SIGSTOP); }
