// Makes fibers and switches between them, by the libc or by hand.
#pragma once

#include <ftrace.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "test/support/seen.h"

#define UNSEEN FTRACE_NEVER __attribute__((noinline))

struct context {
  ucontext_t by_libc;
  void* by_hand;
};

struct fiber {
  struct context context;
  struct context* back;
  char* stack;
  char* copy;
  void (*body)(void);
  int number;
  int has_ended;
};

static int by_hand, is_mapped, is_guarded, is_copied, count;
static size_t stack_bytes;
static char* array;
static struct fiber* running;
static volatile long steps;

void switch_by_hand(void** from, void* to);
__asm__(
    ".pushsection .text; switch_by_hand:"
    "push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15; mov %rsp, (%rdi);"
    "mov %rsi, %rsp; pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp; ret; .popsection");

#define SWITCH(from, to)                                     \
  (by_hand ? switch_by_hand(&(from)->by_hand, (to)->by_hand) \
           : (void)swapcontext(&(from)->by_libc, &(to)->by_libc))

// It switches by a tail jump, where that is possible.
SEEN void yield(void) { SWITCH(&running->context, running->back); }

SEEN void quit(void) {
  running->has_ended = 1;
  SWITCH(&running->context, running->back);
  abort();
}

UNSEEN static void start(void) {
  running->body();
  quit();
}

UNSEEN static char* make_stack(void) {
  static char* shared;
  if (array != NULL) return (array += stack_bytes + 64) - stack_bytes;
  if (is_copied && shared != NULL) return shared;
  shared = is_mapped
               ? mmap(NULL, stack_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
               : malloc(stack_bytes);
  if (is_guarded) mprotect(shared, 4096, PROT_NONE);
  return shared;
}

UNSEEN static struct fiber* create(void (*body)(void), int number, char* stack) {
  struct fiber* fiber = calloc(1, sizeof *fiber);
  *fiber = (struct fiber){.stack = stack, .body = body, .number = number};
  if (by_hand) {
    void** frame = (void**)(stack + stack_bytes) - 8;
    frame[6] = (void*)start;
    frame[7] = NULL;
    fiber->context.by_hand = frame;
  } else {
    getcontext(&fiber->context.by_libc);
    fiber->context.by_libc.uc_stack = (stack_t){.ss_sp = stack, .ss_size = stack_bytes};
    makecontext(&fiber->context.by_libc, start, 0);
  }
  if (is_copied) fiber->copy = memcpy(malloc(stack_bytes), stack, stack_bytes);
  return fiber;
}

SEEN void resume(struct fiber* fiber) {
  struct context back;
  if (fiber == NULL) abort();
  running = fiber;
  fiber->back = &back;
  if (fiber->copy != NULL) memcpy(fiber->stack, fiber->copy, stack_bytes);
  SWITCH(&back, &fiber->context);
  if (fiber->copy != NULL) memcpy(fiber->copy, fiber->stack, stack_bytes);
  fiber->back = NULL;
  steps++;
}

UNSEEN static void* resume_there(void* fiber) {
  resume(fiber);
  return NULL;
}

UNSEEN static void resume_in_new_thread(struct fiber* fiber) {
  pthread_t thread;
  pthread_create(&thread, NULL, resume_there, fiber);
  pthread_join(thread, NULL);
}

#define STEPS(name, ...) \
  SEEN void name(void) { \
    __VA_ARGS__;         \
    steps += __LINE__;   \
  }
