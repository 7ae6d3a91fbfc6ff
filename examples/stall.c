/* A planted stall behind another thread's lock: a janitor rebuilds an index while it holds the lock
 * that every request needs. A third thread has nothing to do with it. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum { REQUESTS = 200, SLOTS = 1024, REBUILD_NS = 100000000 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static long table[SLOTS];
static atomic_int served;

static long look_up(int key) {
  pthread_mutex_lock(&lock);
  const long value = table[key % SLOTS];
  pthread_mutex_unlock(&lock);
  return value;
}

static void handle_request(int key) {
  if (look_up(key) >= 0) served++;
}

static long cpu_ns(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return now.tv_sec * 1000000000 + now.tv_nsec;
}

static void rebuild_index(void) {
  for (const long end = cpu_ns() + REBUILD_NS; cpu_ns() < end;) {
    for (int i = 0; i < 100 * SLOTS; i++) table[i % SLOTS] = (table[(i + 1) % SLOTS] + i) % SLOTS;
  }
}

static void* janitor(void* unused) {
  while (served < REQUESTS / 4) usleep(1000);
  pthread_mutex_lock(&lock);
  rebuild_index();
  pthread_mutex_unlock(&lock);
  return unused;
}

static void send_heartbeat(void) { usleep(5000); }

static void* monitor(void* unused) {
  while (served < REQUESTS) send_heartbeat();
  return unused;
}

int main(void) {
  pthread_t threads[2];
  if (pthread_create(&threads[0], NULL, monitor, NULL) != 0 ||
      pthread_create(&threads[1], NULL, janitor, NULL) != 0) {
    return 1;
  }
  for (int key = 0; key < REQUESTS; key++) {
    usleep(500);
    handle_request(key);
  }
  for (int i = 0; i < 2; i++) pthread_join(threads[i], NULL);
  printf("served %d requests\n", served);
  return 0;
}
