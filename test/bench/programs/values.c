/* usage: values integers|literal|heap|thread|mapped|mixed COUNT
 * Calls one small function again and again: with two integers, or with a short string that lies in
 * the named kind of memory. `mixed` calls the first from a function that has jumped away. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "../../support/seen.h"

static const char kKey[] = "user:1042:name";

SEEN int add(int a, int b) { return a + b; }
SEEN int look_up(const char* key) { return key[0]; }

SEEN int add_often(long count) {
  int sum = 0;
  for (long i = 0; i < count; i++) sum = add(sum & 0xff, (int)i & 0xff);
  return sum;
}

SEEN int jump_to_add_often(long count) { return add_often(count); }

static void* look_up_own_copy(void* count) {
  char* key = strdup(kKey);
  for (long i = 0; i < (long)count; i++) look_up(key);
  free(key);
  return NULL;
}

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const long count = atol(argv[2]);
  if (strcmp(argv[1], "integers") == 0) return add_often(count) < 0;
  if (strcmp(argv[1], "mixed") == 0) return jump_to_add_often(count) < 0;
  if (strcmp(argv[1], "heap") == 0) return look_up_own_copy((void*)count) != NULL;
  pthread_t thread;
  if (strcmp(argv[1], "thread") == 0)
    return pthread_create(&thread, NULL, look_up_own_copy, (void*)count) ||
           pthread_join(thread, NULL);
  const char* key = kKey;
  if (strcmp(argv[1], "mapped") == 0) {
    void* page =
        mmap(NULL, sizeof kKey, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    key = memcpy(page, kKey, sizeof kKey);
  }
  for (long i = 0; i < count; i++) look_up(key);
  return 0;
}
