// Scenes for --ftrace-budget.   usage: budgeted SCENE
// Where a scene waits for the budget to act, it looks at its own code, so no test has to be timed.

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define KEPT __attribute__((noipa))
#define UNSEEN static inline __attribute__((always_inline))

enum { kBatch = 20000, kMostBatches = 20000, kThreads = 4, kRounds = 300 };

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

// If the planner saw their code being read, it would take that for data.
static void (*volatile first)(void) = leaf;
static void (*volatile second)(void) = other_leaf;

// A sled is a call while it is on, and a window is a jump while it is in.
UNSEEN int is_patched(void (*function)(void)) {
  const volatile unsigned char* code = (const volatile unsigned char*)function;
  const unsigned char first = code[code[0] == 0xf3 ? 4 : 0];
  return first == 0xe8 || first == 0xe9 || first == 0xeb;
}

UNSEEN long heat(void (*callee)(void)) {
  long batches = 0;
  while (is_patched(callee) || batches < 200) {
    if (++batches > kMostBatches) exit(3);
    batch(callee);
  }
  return batches;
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
  } else if (strcmp(scene, "late-threads") == 0) {
    heat(first);
    run_workers();
    batches = is_patched(first);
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
  } else if (strcmp(scene, "writable") == 0) {
    volatile char* code = (volatile char*)work;
    if (mprotect((void*)((long)code & -4096), 4096, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
      return 4;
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
