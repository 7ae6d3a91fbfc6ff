// usage: steps [SCENE [PROGRAM]]
// Makes the same few calls in each scene. They meet every kind of sled: entries, returns, a tail
// call, a longjmp's landing, a wait and a marker.
#include <ftrace.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../../support/seen.h"

static volatile int tokens;
static jmp_buf way_out;

SEEN void token(void) { tokens++; }

SEEN void parse(void) {
  for (int i = 0; i < 2; i++) token();
  NO_TAIL_CALL();
}

SEEN void load(void) {
  parse();
  NO_TAIL_CALL();
}

SEEN void forward(void) { token(); }

SEEN void give_up(void) { longjmp(way_out, 1); }

SEEN void attempt(void) {
  if (setjmp(way_out) == 0) give_up();
}

SEEN void handle(int number) {
  FTRACE_MARK("request", number, "get");
  token();
  NO_TAIL_CALL();
}

SEEN void serve(void) {
  for (int i = 0; i < 2; i++) handle(i);
  NO_TAIL_CALL();
}

SEEN void nap(void) {
  usleep(20000);
  NO_TAIL_CALL();
}

SEEN void* work(void* unused) {
  load();
  forward();
  attempt();
  serve();
  nap();
  return unused;
}

// Says `word`, and waits until there is a file of that name.
FTRACE_NEVER static void stop_at(const char* word) {
  puts(word);
  fflush(stdout);
  while (access(word, F_OK) != 0) usleep(1000);
}

FTRACE_NEVER static int work_in_a_thread_and_a_child(void) {
  pthread_t thread;
  if (pthread_create(&thread, NULL, work, NULL) != 0 || pthread_join(thread, NULL) != 0) return 1;
  if (fork() == 0) _exit(work(NULL) != NULL);
  int status = -1;
  return wait(&status) < 0 || status != 0;
}

int main(int argc, char** argv) {
  const char* scene = argc > 1 ? argv[1] : "";
  if (strcmp(scene, "wait") == 0) stop_at("before");
  work(NULL);
  if (strcmp(scene, "wait") == 0) stop_at("after");
  if (strcmp(scene, "family") == 0) return work_in_a_thread_and_a_child();
  if (strcmp(scene, "abort") == 0) abort();
  if (strcmp(scene, "exec") == 0) execv(argv[2], argv + 2);
  if (strcmp(scene, "signal") == 0 && raise(SIGUSR1) == 0) load();
  if (strcmp(scene, "start") == 0 && ftrace_start() == 0) load();
  if (strcmp(scene, "echo") == 0) {
    for (int i = 2; i < argc; i++) puts(argv[i]);
  }
  return 0;
}
