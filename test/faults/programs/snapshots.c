// Takes snapshots at awkward times.   usage: snapshots HOW
#include <ftrace.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "test/support/seen.h"

static const char* how;
static volatile int* ready;

#define IS(name) (strcmp(how, name) == 0)

SEEN void leaf(void) {}

SEEN void step(void) {
  leaf();
  NO_TAIL_CALL();
}

SEEN void hang(void) {
  usleep(300000);
  if (IS("slow_child")) *ready = 1;
  if (IS("slow_child")) pause();
  ftrace_snapshot("snapshot");
  raise(SIGKILL);
}

SEEN void request(int calls, int hangs) {
  for (int i = 0; i < calls; i++) leaf();
  if (hangs) hang();
  NO_TAIL_CALL();
}

static void* idle(void* name) {
  step();
  if (name != NULL) prctl(PR_SET_NAME, name);
  __atomic_add_fetch(ready, 1, __ATOMIC_SEQ_CST);
  pause();
  return NULL;
}

static void* step_once(void* unused) {
  for (int i = 0; i < 100; i++) step();
  return unused;
}

static void limit_files(rlim_t bytes) {
  struct rlimit limit;
  getrlimit(RLIMIT_FSIZE, &limit);
  limit.rlim_cur = bytes < limit.rlim_max ? bytes : limit.rlim_max;
  setrlimit(RLIMIT_FSIZE, &limit);
}

static pid_t fork_worker(void) {
  const pid_t child = fork();
  if (child == 0) prctl(PR_SET_PDEATHSIG, SIGKILL);
  return child;
}

int main(int argc, char** argv) {
  how = argv[argc - 1];
  ready = mmap(NULL, sizeof *ready, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  pthread_t thread;
  if (IS("workers")) {
    for (int i = 0; i < 24; i++) {
      if (i % 8 == 0 && fork_worker() == 0) {
        for (;;) step();
      }
      char name[16];
      snprintf(name, sizeof name, "snapshot%d", i);
      if (ftrace_snapshot(name) != 0) return 1;
      usleep(i % 8 * 200);
    }
  }
  if (IS("names")) {
    if (fork_worker() == 0) idle("forked");
    pthread_create(&thread, NULL, idle, NULL);
    while (*ready < 2) usleep(1000);
    pthread_setname_np(thread, "pooled");
  }
  if (IS("quick")) request(50000, 0);
  if (IS("slow")) request(30000, 0), request(50000, 1);
  if (IS("slow_child")) {
    if (fork_worker() == 0) request(50000, 1);
    while (*ready == 0) usleep(1000);
  }
  if (IS("no_room")) {
    limit_files(0);
    if (ftrace_configure("--ftrace-record=recording --ftrace-ring=64K") || ftrace_start()) return 1;
    pthread_create(&thread, NULL, step_once, NULL);
    pthread_join(thread, NULL);
    limit_files(RLIM_INFINITY);
  }
  if (IS("no_room_for_copy")) {
    step_once(NULL);
    limit_files(4100);
    const int result = ftrace_snapshot("snapshot");
    limit_files(RLIM_INFINITY);
    return result != -1;
  }
  if (IS("children")) {
    for (int i = 0; i < 20; i++) {
      if (fork() == 0) step(), execl("/bin/true", "true", NULL);
      wait(NULL);
    }
  }
  if (IS("long")) {
    for (int i = 0; i < 300000; i++) step();
    return 0;
  }
  return ftrace_snapshot("snapshot") != 0;
}
