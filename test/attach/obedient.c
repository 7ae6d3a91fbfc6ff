// A server that does what the file "command" says, one command at a time, and then prints
// "done N". It ends when the file "go" exists.
#define _GNU_SOURCE
#include <ftrace.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../support/seen.h"

// The mini libc has no dlopen.
#ifdef HAS_PLUGIN
#include <dlfcn.h>
#endif

// The log of this many calls overflows a pipe and a thread's buffer, and they fill many blocks of a
// recording.
enum { kManyCalls = 100000 };

static volatile int calls;
static atomic_int has_lingered;

SEEN void parse(void) { calls++; }

SEEN void hash(void) { calls++; }

SEEN void lookup(void) {
  hash();
  NO_TAIL_CALL();
}

SEEN void serve(int request) {
  FTRACE_MARK("request", request);
  parse();
  lookup();
  NO_TAIL_CALL();
}

SEEN void drop(void) { calls++; }

SEEN void flood(void) {
  for (int i = 0; i < kManyCalls; i++) drop();
  NO_TAIL_CALL();
}

// Each jumps to the next.
SEEN void last_leg(void) {
  hash();
  NO_TAIL_CALL();
}

SEEN void second_leg(void) { last_leg(); }

SEEN void relay(void) { second_leg(); }

SEEN void greet(void) { calls++; }

FTRACE_NEVER static void* flooder(void* unused) {
  pthread_setname_np(pthread_self(), "flooder");
  flood();
  puts("flood is over");
  return unused;
}

FTRACE_NEVER static void* lingerer(void* unused) {
  greet();
  has_lingered = 1;
  while (access("go", F_OK) != 0) usleep(1000);
  return unused;
}

FTRACE_NEVER static void* visitor(void* unused) {
  parse();
  return unused;
}

FTRACE_NEVER static pthread_t spawn(void* (*body)(void*)) {
  pthread_t thread;
  if (pthread_create(&thread, NULL, body, NULL) != 0) exit(2);
  return thread;
}

#define IS(name) (strcmp(command, name) == 0)

// Returns 0 if it worked.
FTRACE_NEVER static int obey(const char* command) {
  static int requests;
  if (IS("start")) return ftrace_start();
  if (IS("stop")) return ftrace_stop();
  if (IS("snapshot")) return ftrace_snapshot("snapshot");
  if (IS("refused snapshot")) return ftrace_snapshot("other") == 0;
  if (IS("fork")) {
    if (fork() == 0) _exit(0);
    return wait(NULL) < 0;
  }
  if (IS("visit")) return pthread_join(spawn(visitor), NULL);
#ifdef HAS_PLUGIN
  if (IS("dlopen")) return dlopen("./plugin.so", RTLD_NOW) == NULL;
#endif
  if (IS("serve")) {
    serve(++requests);
  } else if (IS("relay")) {
    relay();
    parse();
  } else if (IS("flood")) {
    spawn(flooder);
  } else if (IS("linger")) {
    spawn(lingerer);
    while (!has_lingered) usleep(1000);
  } else if (IS("hash")) {
    for (int i = 0; i < kManyCalls; i++) hash();
  } else {
    return ftrace_configure(command);
  }
  return 0;
}

FTRACE_NEVER int main(void) {
  setvbuf(stdout, NULL, _IOLBF, 0);
  puts("ready");
  for (int done = 0; access("go", F_OK) != 0; usleep(1000)) {
    FILE* file = fopen("command", "r");
    if (file == NULL) continue;
    char command[256];
    if (fgets(command, sizeof command, file) == NULL) return 2;
    if (fclose(file) != 0 || unlink("command") != 0 || obey(command) != 0) return 1;
    printf("done %d\n", ++done);
  }
  return 0;
}
