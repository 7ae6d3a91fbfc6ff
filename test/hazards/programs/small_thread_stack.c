// On a minimum-size thread stack, large tracer TLS makes pthread_create fail and a stack-hungry
// hook overflows. The leaf is called with about 2 KiB of stack left.
#include <limits.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>

#include "test/support/seen.h"

SEEN int leaf(volatile char* p) { return *p; }

SEEN int near_limit(uintptr_t floor) {
  volatile char ballast[(uintptr_t)__builtin_frame_address(0) - floor - 2048];
  int sum = 0;
  ballast[0] = 1;
  for (int i = 0; i < 20000; i++) sum += leaf(ballast);
  return sum;
}

SEEN void* worker(void* out) {
  pthread_attr_t attr;
  void* floor;
  size_t size;
  if (pthread_getattr_np(pthread_self(), &attr)) return 0;
  pthread_attr_getstack(&attr, &floor, &size);
  pthread_attr_destroy(&attr);
  *(int*)out = near_limit((uintptr_t)floor);
  return 0;
}

int main(void) {
  pthread_attr_t attr;
  pthread_t t;
  int sum = 0;
  pthread_attr_init(&attr);
  if (pthread_attr_setstacksize(&attr, PTHREAD_STACK_MIN)) return 2;
  if (pthread_create(&t, &attr, worker, &sum) || pthread_join(t, 0)) return 3;
  printf("sum %d\n", sum);
  return sum != 20000;
}
