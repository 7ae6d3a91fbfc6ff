// Blocks or ignores the signals of faults, and prints what it then finds.   usage: masks HOW
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "test/support/seen.h"

static const char* how;
static sigset_t all, only_segv;
static sigjmp_buf recovery;
static jmp_buf plain_recovery;

#define IS(name) (strcmp(how, name) == 0)

SEEN void last_good_step(void) {}

SEEN void use(volatile char* pointer) { *pointer = 1; }

SEEN void overflow(void) {  // NOLINT(misc-no-recursion)
  volatile char room[4000];
  room[0] = 1;
  if (room[0] != 0) overflow();
  room[1] = 1;
}

static void print_set(const char* place, const sigset_t* set) {
  unsigned long word;
  memcpy(&word, set, sizeof word);
  dprintf(STDOUT_FILENO, "%s %lx\n", place, word);
}

static void print_mask(const char* place) {
  sigset_t mask;
  pthread_sigmask(SIG_BLOCK, NULL, &mask);
  print_set(place, &mask);
}

static void* crash(void* unused) {
  print_mask("before");
  last_good_step();
  use((char*)0x18);
  return unused;
}

static void on_fault(int number, siginfo_t* info, void* context) {
  static int faults;
  (void)info;
  print_set("interrupted", &((ucontext_t*)context)->uc_sigmask);
  print_mask("handler");
  stack_t stack;
  sigaltstack(NULL, &stack);
  dprintf(STDOUT_FILENO, "signal stack %d\n", stack.ss_flags);
  if (IS("probes") && ++faults == 2) siglongjmp(recovery, 1);
  if (IS("probes")) sigprocmask(SIG_UNBLOCK, &only_segv, NULL);
  if (IS("jumps")) longjmp(plain_recovery, 1);
  if (IS("resets")) signal(number, SIG_DFL);
  if (!IS("looks")) use((char*)0x20);
}

static void crash_in_handler(int number) { crash(&number); }

static void* look(void* unused) {
  print_mask("thread");
  return unused;
}

static void* sleep_on(void* unused) {
  for (;;) pause();
  return unused;
}

static void in_thread(void* (*body)(void*)) {
  pthread_t thread;
  pthread_create(&thread, NULL, body, NULL);
  pthread_join(thread, NULL);
}

static void look_in_child(char* program) {
  pid_t child;
  posix_spawn(&child, program, NULL, NULL, (char*[]){program, "child", NULL}, (char*[]){NULL});
  waitpid(child, NULL, 0);
}

// Signals that are sent while they are blocked wait, whichever thread they come to first.
static void send_blocked(void) {
  sigprocmask(SIG_SETMASK, &all, NULL);
  pthread_create(&(pthread_t){0}, NULL, sleep_on, NULL);
  raise(SIGSEGV);
  for (int number = 50; number < 62; number++) kill(getpid(), number);
  kill(getpid(), SIGFPE);
  unsigned long taken = 0;
  for (int i = 0, number; i < 14 && sigwait(&all, &number) == 0; i++) taken |= 1UL << (number - 1);
  dprintf(STDOUT_FILENO, "taken %lx\n", taken);
}

static void look_everywhere(char* program) {
  for (const sigset_t* set = &all; set != NULL; set = set == &all ? &only_segv : NULL) {
    sigprocmask(SIG_SETMASK, set, NULL);
    in_thread(look);
    look_in_child(program);
    if (sigsetjmp(recovery, 1) == 0) {
      sigprocmask(SIG_UNBLOCK, &all, NULL);
      siglongjmp(recovery, 1);
    }
    if (set != &all) raise(SIGUSR1);
    print_mask("after");
  }
  send_blocked();
  sigset_t odd;
  for (unsigned long word = 0; word < 256; word++) {
    memcpy(&odd, &(unsigned long){word << 51 | (word % 3) << (SIGSEGV - 1)}, sizeof word);
    sigprocmask(SIG_SETMASK, &odd, NULL);
    print_mask("odd");
  }
}

int main(int argc, char** argv) {
  how = argv[argc - 1];
  if (IS("child")) {
    print_mask("child");
    return dprintf(STDOUT_FILENO, "ignored %d\n", signal(SIGBUS, SIG_DFL) == SIG_IGN) < 0;
  }
  sigfillset(&all);
  sigemptyset(&only_segv);
  sigaddset(&only_segv, SIGSEGV);
  const struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO};
  sigaction(SIGSEGV, &action, NULL);
  if (IS("looks")) {
    signal(SIGBUS, SIG_IGN);
    raise(SIGBUS);
    sigaction(SIGUSR1, &action, NULL);
    look_everywhere(argv[0]);
    return 0;
  }
  static char signal_stack[64 << 10];
  if (IS("probes")) sigaltstack(&(stack_t){signal_stack, 0, sizeof signal_stack}, NULL);
  if (IS("overflows")) overflow();
  if (IS("truncates")) {
    sigaction(SIGBUS, &action, NULL);
    if (truncate("recording", 0) != 0) return 2;
    last_good_step();
    return 0;
  }
  if (IS("blocks")) sigprocmask(SIG_BLOCK, &only_segv, NULL);
  if (IS("inherits")) {
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    in_thread(crash);
  }
  if (IS("other_handler")) {
    sigaction(SIGTERM, &(struct sigaction){.sa_handler = crash_in_handler, .sa_mask = all}, NULL);
    raise(SIGTERM);
  }
  if (IS("ignores")) signal(SIGSEGV, SIG_IGN);
  if (IS("ignores_abort")) {
    signal(SIGABRT, SIG_IGN);
    last_good_step();
    abort();
  }
  if (sigsetjmp(recovery, 1) != 0) return 0;
  setjmp(plain_recovery);
  crash(NULL);
  return 1;
}
