/* usage: sleeper SLEEPS
 * It sleeps for 20 us between calls, so that every call has a wait to measure. */
#include <stdlib.h>
#include <unistd.h>

static volatile long sink;

__attribute__((noinline)) void work(void) { sink++; }

int main(int argc, char** argv) {
  for (long i = argc > 1 ? atol(argv[1]) : 0; i > 0; i--) {
    work();
    usleep(20);
  }
  return 0;
}
