/* usage: crowd THREADS DEPTH DESCENTS
 * Many threads that are alive at once, each of which goes down a recursion again and again. */
#include <pthread.h>
#include <stdlib.h>

enum { kMaxThreads = 1000 };

static long depth;
static long descents;
static pthread_barrier_t all_started;

long descend(long levels) {
  __asm__ volatile(""); /* a pure function's calls could be merged */
  return levels == 1 ? 1 : 1 + descend(levels - 1);
}

void* work(void* unused) {
  pthread_barrier_wait(&all_started);
  for (long i = 0; i < descents; i++) descend(depth);
  return unused;
}

int main(int argc, char** argv) {
  const long threads = argc == 4 ? atol(argv[1]) : 0;
  if (threads < 1 || threads > kMaxThreads) return 2;
  depth = atol(argv[2]);
  descents = atol(argv[3]);
  pthread_barrier_init(&all_started, NULL, threads);
  pthread_t others[kMaxThreads];
  for (long i = 1; i < threads; i++) {
    if (pthread_create(&others[i], NULL, work, NULL) != 0) return 1;
  }
  work(NULL);
  for (long i = 1; i < threads; i++) pthread_join(others[i], NULL);
  return 0;
}
