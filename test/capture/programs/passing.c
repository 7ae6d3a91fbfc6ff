// Passes and returns values in many ways. Its first argument names the function to run.

#include <ftrace.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <ucontext.h>
#include <unistd.h>

#include "../../support/seen.h"

enum Mode { READ_ONLY, WRITABLE };
struct Point {
  int x;
  double y;
};
struct Request {
  int size;
  const char* key;
  struct Request* next;
};

static volatile long sink;

SEEN void leaf(void) { sink++; }
SEEN int add(int a, int b) { return a + b + (int)(sink & 0); }
SEEN long many(long a, long b, long c, long d, long e, long f, long g, const char* h) {
  sink = a + b + c + d + e + f + h[0];
  return g;
}
SEEN double scale(double by, float small) { return by * small + (double)(sink & 0); }
SEEN long double third(long double x) { return x / 3 + (long double)(sink & 0); }
SEEN const char* open_table(const char* path, enum Mode mode, void* cache, struct Point at) {
  sink = mode + (long)cache + at.x + (long)at.y;
  return path + 1;
}
SEEN int handle(struct Request* request) {
  if (request->size > 100) usleep(30000);
  leaf();
  return request->size;
}

SEEN void basics(void) {
  sink = add(2, -7);
  sink = many(1, 2, 3, 4, 5, 6, 77, "tab\t\"q\" \xc3\xa9\xff");
  sink = (long)scale(2.5, 0.1F);
  sink = (long)third(1);
  sink = (long)open_table("users.db", WRITABLE, NULL, (struct Point){1, 2.5});
}

SEEN void requests(void) {
  struct Request last = {500, "big.conf", NULL};
  struct Request first = {5, "small.txt", &last};
  sink = handle(&first);
  sink = handle(&last);
  sink = handle(&first);
}

SEEN int inner(int n) {
  leaf();
  return n * 2;
}
static int (*volatile pointer)(int) = inner;
SEEN int direct(int n) { return inner(n + 1); }
SEEN int indirect(int n) { return pointer(n + 2); }
SEEN int twice(int n) { return direct(n + 10); }
SEEN long foreign(const char* text) { return strtol(text, NULL, 10); }
SEEN int nested(int n) { return direct(direct(n) + 100); }

SEEN void tails(void) {
  sink = direct(1);
  sink = indirect(1);
  sink = twice(1);
  sink = foreign("42");
  sink = nested(1);
}

// It returns into the libc, where nothing sees that.
SEEN int compare(const void* a, const void* b) { return strcmp(a, b); }

static jmp_buf escape;
SEEN int give_up(int n) { longjmp(escape, n); }
SEEN int jump_and_give_up(int n) { return give_up(n); }

SEEN void unseen(void) {
  char words[2][2] = {"b", "a"};
  qsort(words, 2, sizeof *words, compare);
  leaf();
  if (setjmp(escape) == 0) sink = jump_and_give_up(1);
  leaf();
}

SEEN long note(long number, const char* text) { return number + (text == NULL) + (sink & 0); }

SEEN void* flood(void* unused) {
  char text[32];
  for (long i = 0; i < 20000; i++) {
    text[0] = (char)('a' + i % 26);
    text[1] = '\0';
    sink = note(i, text);
  }
  return unused;
}

SEEN void threads(void) {
  pthread_t other;
  pthread_create(&other, NULL, flood, NULL);
  flood(NULL);
  pthread_join(other, NULL);
}

SEEN void fall(int depth, const char* why) {
  sink = add(depth, 1);
  if (depth == 0) raise(SIGSEGV);
  if (depth > 0) fall(depth - 1, why);
  sink++;
}
SEEN void crash(void) {
  fall(1, "on purpose");
  sink++;
}

static ucontext_t home, contexts[2];
static int running;
SEEN int pause_fiber(int id) {
  swapcontext(&contexts[running], &home);
  leaf();
  return id + 100;
}
SEEN int task(int id) { return pause_fiber(id); }
static void start_task(void) { sink = task(running); }

SEEN void fibers(void) {
  for (int i = 0; i < 4; i++) {
    running = i % 2;
    if (i < 2) {
      getcontext(&contexts[i]);
      contexts[i].uc_stack = (stack_t){.ss_sp = malloc(1 << 18), .ss_size = 1 << 18};
      contexts[i].uc_link = &home;
      makecontext(&contexts[i], start_task, 0);
    }
    swapcontext(&home, &contexts[running]);
  }
}

SEEN void configured(void) {
  if (ftrace_configure("--ftrace-only=add --ftrace-args=add") != 0 || ftrace_start() != 0) abort();
  sink = add(3, 4);
}

SEEN void snapshot(void) {
  sink = add(3, 4);
  if (ftrace_snapshot("copy") != 0) abort();
}

SEEN void forever(void) {
  puts("ready");
  fflush(stdout);
  for (;; usleep(2000)) sink = add(20, 22);
}

int main(int argc, char** argv) {
  static const struct {
    const char* name;
    void (*run)(void);
  } kModes[] = {{"basics", basics},         {"requests", requests}, {"tails", tails},
                {"threads", threads},       {"crash", crash},       {"fibers", fibers},
                {"configured", configured}, {"snapshot", snapshot}, {"forever", forever},
                {"unseen", unseen}};
  for (size_t i = 0; argc > 1 && i < sizeof kModes / sizeof *kModes; i++) {
    if (strcmp(argv[1], kModes[i].name) == 0) kModes[i].run();
  }
  return 0;
}
