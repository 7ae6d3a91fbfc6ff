// Functions that lose time in one known way each. It prints what it has measured of them itself:
// the name, and then wall-clock and processor time in nanoseconds.

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define SEEN __attribute__((noinline))
#define UNSEEN static inline __attribute__((always_inline))

enum { kMillisecond = 1000000, kPages = 4096, kPageBytes = 4096 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic int is_held, is_asked, is_over;
static volatile long sink;

UNSEEN long now(clockid_t clock) {
  struct timespec time;
  clock_gettime(clock, &time);
  return time.tv_sec * 1000 * kMillisecond + time.tv_nsec;
}

UNSEEN void spin(long milliseconds) {
  const long end = now(CLOCK_THREAD_CPUTIME_ID) + milliseconds * kMillisecond;
  while (now(CLOCK_THREAD_CPUTIME_ID) < end) {
    for (int i = 0; i < 1000000; i++) sink = i;
  }
}

SEEN void tiny(void) { sink++; }
SEEN void sleeps(void) { usleep(100000); }
SEEN void spins(void) { spin(40); }
SEEN void contends(void) { spin(40); }
SEEN void nap(void) { usleep(1000); }

SEEN void naps(void) {
  for (int i = 0; i < 50; i++) nap();
  sink++;
}

SEEN void mixes(void) {
  usleep(60000);
  spin(30);
}

UNSEEN char* fresh_pages(void) {
  char* pages = mmap(NULL, (size_t)kPages * kPageBytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  syscall(SYS_madvise, pages, (size_t)kPages * kPageBytes, 15 /* MADV_NOHUGEPAGE */);
  return pages;
}

SEEN void touches(void) {
  char* pages = fresh_pages();
  for (size_t i = 0; i < kPages; i++) pages[i * kPageBytes] = 1;
}

SEEN void touch(char* page) { *page = 1; }

SEEN void fills(void) {
  char* pages = fresh_pages();
  for (size_t i = 0; i < kPages; i++) touch(pages + i * kPageBytes);
  sink++;
}

SEEN void* dozes(void* unused) {
  for (int i = 0; i < 500; i++) nap();
  is_over = 1;
  return unused;
}

// Counts the times that a descriptor was not where POSIX says.
UNSEEN int misplaced_descriptors(void) {
  const int lowest = dup(1);
  close(lowest);
  int misplaced = 0;
  while (!is_over) {
    const int copy = dup(1);
    misplaced += copy != lowest;
    misplaced += close(copy) != 0;
  }
  return misplaced;
}

SEEN void rebuild_index(void) {
  while (!is_asked) usleep(100);
  usleep(100000);
  sink++;
}

SEEN void* maintain(void* unused) {
  pthread_mutex_lock(&lock);
  is_held = 1;
  rebuild_index();
  pthread_mutex_unlock(&lock);
  return unused;
}

SEEN void locks(void) {
  is_asked = 1;
  pthread_mutex_lock(&lock);
  pthread_mutex_unlock(&lock);
}

SEEN void* rival(void* unused) {
  while (!is_over) continue;
  return unused;
}

SEEN void* idles(void* unused) {
  while (unused == NULL) pause();
  return unused;
}

UNSEEN void measure(const char* name, void (*function)(void)) {
  const long wall = now(CLOCK_MONOTONIC);
  const long cpu = now(CLOCK_THREAD_CPUTIME_ID);
  function();
  printf("%s %ld %ld\n", name, now(CLOCK_MONOTONIC) - wall, now(CLOCK_THREAD_CPUTIME_ID) - cpu);
}

UNSEEN pthread_t start(void* (*function)(void*)) {
  pthread_t thread;
  if (pthread_create(&thread, NULL, function, NULL) != 0) abort();
  return thread;
}

UNSEEN void stall(void) {
  const pthread_t holder = start(maintain);
  while (!is_held) usleep(100);
  measure("locks", locks);
  pthread_join(holder, NULL);
}

// Threads that start after this share the caller's processor.
UNSEEN void stay_on_one_processor(void) {
  unsigned cpu = 0;
  unsigned long mask[16] = {0};
  syscall(SYS_getcpu, &cpu, NULL, NULL);
  mask[cpu / 64] = 1UL << cpu % 64;
  if (syscall(SYS_sched_setaffinity, 0, sizeof mask, mask) != 0) abort();
}

int main(int argc, char** argv) {
  const char* scene = argc > 1 ? argv[1] : "";
  start(idles);
  if (strcmp(scene, "stall") == 0) {
    // The stall is in the middle of more calls than a ring holds.
    for (int i = 0; i < 1000000; i++) tiny();
    stall();
    for (int i = 0; i < 1000000; i++) tiny();
    for (int i = 0; i < 9; i++) locks();
    return 0;
  }
  if (strcmp(scene, "fills") == 0) {
    fills();
    return 0;
  }
  if (strcmp(scene, "descriptors") == 0) {
    for (int i = 0; i < 4; i++) start(dozes);
    usleep(50000);
    return misplaced_descriptors() != 0;
  }
  measure("sleeps", sleeps);
  measure("spins", spins);
  measure("touches", touches);
  measure("naps", naps);
  stall();
  stay_on_one_processor();
  const pthread_t rivals[] = {start(rival), start(rival)};
  measure("contends", contends);
  measure("mixes", mixes);
  is_over = 1;
  for (int i = 0; i < 2; i++) pthread_join(rivals[i], NULL);
  return 0;
}
