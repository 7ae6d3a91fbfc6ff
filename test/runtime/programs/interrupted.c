// A timer's handler, which mostly interrupts the tracer, leaves in some way other than by
// returning.
//   usage: interrupted HOW [raw]
// With "raw" the handler is installed by a system call that the runtime does not see. It prints the
// process's id and how many calls of work() it has made. Each child makes 100 of child_work().
#include <ftrace.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "test/support/seen.h"

enum { kSignals = 40, kFibers = 3, kStackBytes = 64 << 10 };

static const char* how;
static volatile int signals;
static volatile int is_child;
static volatile long sink;
static sigjmp_buf start;
static ucontext_t fibers[kFibers];
static int current;
static long calls[kFibers];

SEEN_STATIC void work(void) { sink++; }
SEEN_STATIC void child_work(void) { sink++; }

FTRACE_NEVER static int is(const char* name) { return strcmp(how, name) == 0; }

FTRACE_NEVER static void report(void) {
  printf("%d %ld\n", getpid(), calls[0] + calls[1] + calls[2]);
  fflush(stdout);
}

FTRACE_NEVER static void be_child(void) {
  for (int i = 0; i < 100; i++) child_work();
  _exit(0);
}

FTRACE_NEVER static void on_timer(int signal) {
  (void)signal;
  if (signals == kSignals) return;
  signals++;
  if (is("fork-and-exit") && fork() == 0) be_child();
  if (is("fork-and-return") && fork() == 0) is_child = 1;
  if (is("raw-fork-and-return") && syscall(SYS_fork) == 0) is_child = 1;
  if (is("jump")) siglongjmp(start, 1);
  if (is("switch")) {
    const int from = current;
    current = (current + 1) % kFibers;
    swapcontext(&fibers[from], &fibers[current]);
  }
  if (is("thread-exit")) pthread_exit(NULL);
  if (signals < kSignals) return;
  if (is("exit") || is("exec")) report();
  if (is("exit")) exit(0);
  if (is("exec")) execlp("true", "true", NULL);
}

FTRACE_NEVER static void work_until_done(void) {
  long* const own = &calls[current];
  while (signals < kSignals && !is_child) {
    ++*own;
    work();
    for (volatile int i = 0; i < 10; i++) continue;
  }
  if (is_child) be_child();
}

FTRACE_NEVER static void mask_timer(int change) {
  sigset_t timer;
  sigemptyset(&timer);
  sigaddset(&timer, SIGALRM);
  pthread_sigmask(change, &timer, NULL);
}

FTRACE_NEVER static void* worker(void* unused) {
  mask_timer(SIG_UNBLOCK);
  for (;;) {
    calls[0]++;
    work();
  }
  return unused;
}

// Each fiber that was interrupted gets to finish.
FTRACE_NEVER static void fiber(void) {
  mask_timer(SIG_UNBLOCK);
  work_until_done();
  static int finished;
  if (++finished < kFibers) setcontext(&fibers[current = (current + 1) % kFibers]);
  report();
  exit(0);
}

FTRACE_NEVER static void install(int is_raw) {
  signal(SIGALRM, on_timer);
  struct {
    void (*handler)(int);
    unsigned long rest[3];
  } action;
  if (!is_raw) return;
  syscall(SYS_rt_sigaction, SIGALRM, NULL, &action, sizeof(long));
  action.handler = on_timer;
  syscall(SYS_rt_sigaction, SIGALRM, &action, NULL, sizeof(long));
}

FTRACE_NEVER int main(int argc, char** argv) {
  how = argv[1];
  install(argc > 2);
  for (int i = 1; i < kFibers; i++) {
    getcontext(&fibers[i]);
    fibers[i].uc_stack = (stack_t){.ss_sp = malloc(kStackBytes), .ss_size = kStackBytes};
    // swapcontext() sets the mask before it leaves the old stack.
    sigaddset(&fibers[i].uc_sigmask, SIGALRM);
    makecontext(&fibers[i], fiber, 0);
  }
  if (is("thread-exit")) mask_timer(SIG_BLOCK);
  if (sigsetjmp(start, 1) == 0) {
    const long period = strstr(how, "fork") ? 1000 : 100;
    setitimer(ITIMER_REAL, &(struct itimerval){{0, period}, {0, period}}, NULL);
  }
  while (is("thread-exit") && signals < kSignals) {
    pthread_t thread;
    pthread_create(&thread, NULL, worker, NULL);
    pthread_join(thread, NULL);
  }
  if (is("switch")) fiber();
  work_until_done();
  signal(SIGALRM, SIG_IGN);
  while (wait(NULL) > 0) continue;
  report();
}
