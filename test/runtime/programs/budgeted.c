// Scenes for --ftrace-budget.   usage: budgeted SCENE
// Where a scene waits for the budget to act, it looks at its own code, so no test has to be timed.

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __clang__
#define KEPT __attribute__((noinline))
#else
#define KEPT __attribute__((noipa))
#endif
#define UNSEEN static inline __attribute__((always_inline))

enum { kBatch = 20000, kMostBatches = 100000, kThreads = 4, kRounds = 300 };

static _Thread_local volatile unsigned sink;

// It leaves by a tail jump into the libc.
KEPT void nap(void) { usleep(20000); }
KEPT void rare(void) { sink++; }
KEPT void leaf(void) { sink++; }
KEPT void other_leaf(void) { sink += 2; }

KEPT void hot(void (*callee)(void)) {
  callee();
  sink++;
}

KEPT void batch(void (*callee)(void)) {
  for (int i = 0; i < kBatch; i++) hot(callee);
  sink++;
}

KEPT void work(void) {
  for (int i = 0; i < 200000; i++) sink++;
}

KEPT unsigned fibonacci(unsigned n) {
  const unsigned result = n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
  sink++;
  return result;
}

// Its calls are short, but for one that runs a whole script.
KEPT void interpret(void (*script)(void)) {
  script();
  sink++;
}

// One call in 200 is an outer one, and those have nearly all of the time.
KEPT void step(int is_outer) {
  for (int i = 0; is_outer && i < 200; i++) {
    step(0);
    for (int j = 0; j < 20; j++) hot(leaf);
  }
  sink++;
}

// It is a few instructions, which wait for one another.
UNSEEN double quotient(double x) { return 3 / (2 / (5 / (7 / (3 / (2 / (5 / (7 / x))))))); }

KEPT double divide(double x) { return quotient(x); }

KEPT double grind(double x) {
  for (int i = 0; i < 10000; i++) x = quotient(x);
  return x;
}

// Nearly all of its time is in one callee, which has no events.
KEPT void walk(int depth, int is_first) {
  if (depth == 0 && is_first) grind(1);
  for (int i = 0; depth != 0 && i < 2; i++) walk(depth - 1, is_first && i == 0);
  sink++;
}

KEPT void walk_all(void) {
  walk(10, 1);
  sink++;
}

KEPT double divisions(double x) {
  for (int i = 0; i < 1000; i++) x = divide(x);
  return x;
}

KEPT void pulse(void) { sink++; }

// If the planner saw their code being read, it would take that for data.
static void (*volatile first)(void) = leaf;
static void (*volatile second)(void) = other_leaf;

// A sled is a call while it is on. If the program was not rebuilt, jumps lead to it.
UNSEEN int is_patched(void (*function)(void)) {
  const volatile unsigned char* code = (const volatile unsigned char*)function;
  for (;;) {
    if (code[0] == 0xf3) {
      code += 4;
    } else if (code[0] == 0xe9) {
      code += 5 + (int)(code[1] | code[2] << 8 | code[3] << 16 | (unsigned)code[4] << 24);
    } else {
      return code[0] == 0xe8;
    }
  }
}

// Calls the function until it has had so many spells, and rests again.
UNSEEN long run_spells(void (*callee)(void), int spells) {
  long batches = 0;
  for (int changes = 0; changes < 2 * spells + 1; batches++) {
    if (batches > kMostBatches) exit(3);
    batch(callee);
    changes += is_patched(callee) == changes % 2;
  }
  return batches;
}

UNSEEN long heat(void (*callee)(void)) { return run_spells(callee, 2); }

KEPT void long_script(void) { run_spells(first, 12); }

KEPT void short_scripts(void) {
  for (int i = 0; i < kBatch; i++) interpret(leaf);
  sink++;
}

KEPT void* worker(void* unused) {
  for (int i = 0; i < kRounds; i++) {
    batch(i / 50 % 2 != 0 ? leaf : other_leaf);
    if (i % 10 == 0) hot(rare);
  }
  return unused;
}

UNSEEN void run_workers(void) {
  pthread_t threads[kThreads];
  for (int i = 0; i < kThreads; i++) pthread_create(&threads[i], NULL, worker, NULL);
  for (int i = 0; i < kThreads; i++) pthread_join(threads[i], NULL);
}

// The mini libc has none of the kernel's headers.
UNSEEN void be_killed_by_mprotect(void) {
  const struct {
    unsigned short code;
    unsigned char if_true, if_false;
    unsigned operand;
  } steps[] = {{0x20, 0, 0, 0}, {0x15, 0, 1, SYS_mprotect}, {6, 0, 0, 0}, {6, 0, 0, 0x7fff0000}};
  const struct {
    unsigned short length;
    const void* steps;
  } filter = {4, steps};
  if (prctl(38, 1L, 0L, 0L, 0L) != 0 || prctl(22, 2L, &filter) != 0) exit(4);
}

int main(int argc, char** argv) {
  const char* scene = argc > 1 ? argv[1] : "";
  long batches = 0;
  if (strcmp(scene, "beneath") == 0) {
    batches = heat(first);
    hot(rare);
    hot(nap);
    for (int i = 0; i < 100; i++) sink++;
  } else if (strcmp(scene, "phases") == 0) {
    heat(first);
    batches = heat(second);
    for (int i = 0; i < 40; i++) nap();
    rare();
    leaf();
  } else if (strcmp(scene, "recursion") == 0) {
    fibonacci(36);
    rare();
  } else if (strcmp(scene, "threads") == 0) {
    run_workers();
  } else if (strcmp(scene, "no-files") == 0) {
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){0});
    heat(first);
  } else if (strcmp(scene, "fork") == 0) {
    heat(first);
    if (fork() == 0) {
      heat(second);
      hot(rare);
      exit(0);
    }
    wait(NULL);
  } else if (strcmp(scene, "sandbox") == 0) {
    be_killed_by_mprotect();
    for (; batches < 100; batches++) batch(leaf);
    hot(nap);
  } else if (strcmp(scene, "interpreter") == 0) {
    for (; batches < 400; batches++) short_scripts();
    interpret(long_script);
  } else if (strcmp(scene, "steps") == 0) {
    for (; batches < 30000; batches++) {
      step(1);
      pulse();
    }
  } else if (strcmp(scene, "walks") == 0) {
    for (; batches < 1500; batches++) walk_all();
  } else if (strcmp(scene, "divisions") == 0) {
    for (double x = argc; batches < 8000; batches++) x = divisions(x);
  } else if (strncmp(scene, "writable", 8) == 0) {
    volatile char* code = (volatile char*)work;
    if (mprotect((void*)((long)code & -4096), 4096, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
      return 4;
    if (strcmp(scene, "writable-with-no-files") == 0) setrlimit(RLIMIT_NOFILE, &(struct rlimit){0});
    for (; batches < 100; batches++) batch(leaf);
    *code = *code;
  } else if (strcmp(scene, "crash") == 0) {
    heat(first);
    abort();
  } else {
    for (; batches < 100; batches++) batch(leaf);
  }
  printf("%ld\n", batches);
  return 0;
}
