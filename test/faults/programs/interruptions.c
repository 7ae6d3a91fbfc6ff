// Signal handlers that need much of their stack, chain, or leave by another way than returning.
// usage: interruptions HOW.   It prints how often the handler has called heard().
#include <ftrace.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#include "test/support/seen.h"

enum { kRounds = 100 };

static const char* how;
static volatile long steps;
static volatile int hearings;

#define IS(name) (strcmp(how, name) == 0)

SEEN void step(void) { steps++; }

SEEN void heard(void) { hearings++; }

static void handle(int number, void (*handler)(int, siginfo_t*, void*), int flags) {
  const struct sigaction action = {.sa_sigaction = handler, .sa_flags = flags | SA_SIGINFO};
  sigaction(number, &action, NULL);
}

SEEN void use_much_stack(int number, siginfo_t* info, void* context) {
  volatile char frame[2 << 20];
  for (int i = sizeof frame - 1; i >= 0; i -= 512) frame[i] = 1;
  const ucontext_t* interrupted = context;
  const greg_t distance = interrupted->uc_mcontext.gregs[REG_RSP] - (greg_t)context;
  if (info->si_signo == number && distance > 0 && distance < 64 << 10) heard();
  __asm__ volatile("pcmpeqd %%xmm9, %%xmm9" ::: "xmm9");
}

static void raise_with_a_vector_live(int number) {
  const double before = 1.5;
  double after = 0;
  long call = 62;  // kill
  __asm__ volatile("movsd %2, %%xmm9; syscall; movsd %%xmm9, %1"
                   : "+a"(call), "=m"(after)
                   : "m"(before), "D"(getpid()), "S"(number)
                   : "rcx", "r11", "xmm9", "memory");
  if (after != before) puts("a register has changed");
}

static sighandler_t previous;

SEEN void chain(int number) {
  if (previous != SIG_DFL) previous(number);
  heard();
}

SEEN void end_thread(int number, siginfo_t* info, void* context) {
  (void)number, (void)info, (void)context;
  heard();
  pthread_exit(NULL);
}

SEEN void* step_for_ever(void* unused) {
  while (steps >= 0) step();
  return unused;
}

static void end_threads(void) {
  handle(SIGTERM, end_thread, 0);
  for (int i = 0; i < kRounds / 5; i++) {
    pthread_t thread;
    steps = 0;
    pthread_create(&thread, NULL, step_for_ever, NULL);
    while (steps < 100) usleep(50);
    IS("queued_exit") ? pthread_sigqueue(thread, SIGTERM, (union sigval){0})
                      : pthread_kill(thread, SIGTERM);
    pthread_join(thread, NULL);
  }
}

static ucontext_t scheduler, fibers[2];
static timer_t timer;

static void arm(void) { timer_settime(timer, 0, &(struct itimerspec){{0, 0}, {0, 50000}}, NULL); }

SEEN void preempt(int number, siginfo_t* info, void* context) {
  (void)info, (void)context;
  heard();
  if (hearings == kRounds) return;
  if (IS("one_shot_switch")) handle(number, preempt, SA_RESETHAND);
  arm();
  swapcontext(&fibers[(hearings + 1) % 2], &fibers[hearings % 2]);
}

SEEN void fiber(void) {
  sigset_t none;
  sigemptyset(&none);
  if (hearings == 0) arm();
  sigprocmask(SIG_SETMASK, &none, NULL);
  while (hearings < kRounds) step();
}

static void switch_fibers(int number, int flags) {
  static char stacks[2][256 << 10];
  handle(number, preempt, flags);
  timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_signo = number}, &timer);
  for (int i = 0; i < 2; i++) {
    getcontext(&fibers[i]);
    fibers[i].uc_stack = (stack_t){stacks[i], 0, sizeof stacks[i]};
    fibers[i].uc_link = &scheduler;
    sigaddset(&fibers[i].uc_sigmask, number);
    makecontext(&fibers[i], fiber, 0);
  }
  swapcontext(&scheduler, &fibers[0]);
}

static volatile int is_waiting, has_had_second;

static void note_second(int number) { has_had_second = number; }

// It makes no traced call, so nothing tells the runtime that it has begun.
__attribute__((no_instrument_function)) static void wait_for_second(int number, siginfo_t* info,
                                                                    void* context) {
  (void)number, (void)info, (void)context;
  struct timespec began, now;
  has_had_second = 0;
  is_waiting = 1;
  clock_gettime(CLOCK_MONOTONIC, &began);
  do clock_gettime(CLOCK_MONOTONIC, &now);
  while (!has_had_second && now.tv_sec < began.tv_sec + 10);
  is_waiting = 0;
  if (!has_had_second) _exit(1);
}

// A queued signal is never postponed, so its handler may run amid an event.
static void signal_twice(void) {
  handle(SIGUSR1, wait_for_second, 0);
  signal(SIGUSR2, note_second);
  pthread_t thread;
  pthread_create(&thread, NULL, step_for_ever, NULL);
  while (hearings < kRounds / 5) {
    for (const long before = steps; steps - before < 100;) usleep(50);
    pthread_sigqueue(thread, SIGUSR1, (union sigval){0});
    while (!is_waiting) usleep(50);
    pthread_kill(thread, SIGUSR2);
    while (is_waiting) usleep(50);
    heard();
  }
}

int main(int argc, char** argv) {
  how = argv[argc - 1];
  if (IS("deep") || IS("deep_fault")) {
    const int number = IS("deep") ? SIGUSR1 : SIGSEGV;
    handle(number, use_much_stack, SA_ONSTACK);
    raise_with_a_vector_live(number);
  }
  if (IS("chain") || IS("chain_unseen")) {
    previous = sysv_signal(SIGHUP, chain);
    if (previous != SIG_DFL) puts("the handler was not the default");
    if (IS("chain_unseen")) {
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
      previous = sigset(SIGPIPE, chain);
      sysv_signal(SIGPIPE, chain);
    }
    raise(IS("chain") ? SIGHUP : SIGPIPE);
  }
  if (IS("exit") || IS("queued_exit")) end_threads();
  if (IS("twice")) signal_twice();
  if (IS("switch")) switch_fibers(SIGTERM, 0);
  if (IS("one_shot_switch")) switch_fibers(SIGALRM, SA_RESETHAND);
  printf("%d\n", hearings);
}
