// Four threads compute a known result, in integer and vector registers, until the file "go" exists.
// The main thread ends at once, so an attach has to use one of the four. A child sends them queued
// signals all the while. The exit status is 0 if no value was wrong and no signal was lost. The
// threads remove the file "tell", to show that they run.
#define _GNU_SOURCE
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { kThreads = 4, kSteps = 2000 };

static atomic_int working = kThreads;
static atomic_long signals_received;
static int count_pipe[2];

static void on_signal(int signal) { signals_received += signal > 0; }

static void send_signals(pid_t parent) {
  long sent = 0;
  for (; getppid() == parent && access("go", F_OK) != 0; usleep(200)) {
    sent += sigqueue(parent, SIGRTMIN, (union sigval){0}) == 0;
  }
  _exit(write(count_pipe[1], &sent, sizeof sent) < 0);
}

__attribute__((noinline)) double add_half(double sum, long step) { return sum + step * 0.5; }

__attribute__((noinline)) double compute(long steps) {
  double sum = 0;
  for (long step = 1; step <= steps; step++) sum = add_half(sum, step);
  return sum;
}

static void* work(void* unused) {
  const volatile long steps = kSteps;
  while (access("go", F_OK) != 0) {
    unlink("tell");
    errno = EDOM;
    if (compute(steps) != kSteps * (kSteps + 1) / 4.0 || *(volatile int*)&errno != EDOM) exit(1);
  }
  if (--working > 0) return unused;
  long sent = 0;
  if (read(count_pipe[0], &sent, sizeof sent) < 0) exit(2);
  // Another thread may still be in the handler. A lost signal shows as a timeout.
  while (signals_received < sent) usleep(1000);
  exit(signals_received == sent ? 0 : 3);
}

// This is a key's destructor, so it runs after pthread_exit has loaded glibc's unwinder. Tests
// compare the code in memory, which must not change after "ready".
static void say_ready(void* word) {
  puts(word);
  fflush(stdout);
}

int main(void) {
  signal(SIGRTMIN, on_signal);
  const pid_t self = getpid();
  if (pipe(count_pipe) != 0) return 2;
  if (fork() == 0) send_signals(self);
  pthread_t thread;
  for (int i = 0; i < kThreads; i++) pthread_create(&thread, NULL, work, NULL);
  pthread_key_t key;
  if (pthread_key_create(&key, say_ready) != 0 || pthread_setspecific(key, "ready") != 0) return 2;
  pthread_exit(NULL);
}
