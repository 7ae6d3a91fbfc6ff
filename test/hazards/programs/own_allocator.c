// The program has its own malloc, which is traced. A tracer that allocates recurses into it, or at
// least changes its figures.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "test/support/seen.h"

static _Alignas(16) char heap[1 << 20];
static size_t used, allocations;

SEEN void* carve(size_t size) {
  const size_t start = used;
  used += (size + 15) / 16 * 16;
  allocations++;
  return used <= sizeof heap ? heap + start : NULL;
}

void* malloc(size_t size) { return carve(size); }

// A thread's vector of thread-local storage has an entry for each library that has any, and so for
// a preloaded runtime. Its size is rounded up past that.
void* calloc(size_t count, size_t size) { return carve((count * size + 511) / 512 * 512); }

void* realloc(void* old, size_t size) {
  void* fresh = carve(size);
  return old != NULL && fresh != NULL ? memmove(fresh, old, size) : fresh;
}

void free(void* memory) { (void)memory; }

SEEN void work(void) {}

SEEN void* worker(void* unused) {
  for (int i = 0; i < 5000; i++) work();
  return unused;
}

int main(void) {
  pthread_t thread;
  if (pthread_create(&thread, NULL, worker, NULL) || pthread_join(thread, NULL)) return 2;
  printf("%zu allocations of %zu bytes\n", allocations, used);
  return 0;
}
