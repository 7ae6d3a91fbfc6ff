// Reports what it finds of its signals, or meets one as process 1.   usage: dispositions HOW
#include <ftrace.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "test/support/seen.h"

SEEN void work(void) {}

SEEN void on_signal(int number) { (void)number; }

static sigjmp_buf before_abort;

static void recover(int number) { siglongjmp(before_abort, number); }

static void report(void) {
  const int signals[] = {SIGUSR1, SIGTERM, SIGSEGV, SIGBUS, SIGABRT};
  for (size_t i = 0; i < sizeof signals / sizeof *signals; i++) {
    struct sigaction action;
    sigaction(signals[i], NULL, &action);
    const char* handler = action.sa_handler == SIG_DFL     ? "default"
                          : action.sa_handler == SIG_IGN   ? "ignored"
                          : action.sa_handler == on_signal ? "handled"
                                                           : "strange";
    printf("%s %x %d, ", handler, action.sa_flags, sigismember(&action.sa_mask, SIGHUP));
  }
  stack_t stack;
  sigaltstack(NULL, &stack);
  printf("stack %d %zu\n", stack.ss_flags, stack.ss_size);
  fflush(stdout);
}

static void* await_go(void* unused) {
  for (; access("go", F_OK) != 0; usleep(1000)) work();
  report();
  // By now the kernel itself has no stack of the tracer's.
  stack_t stack;
  syscall(SYS_sigaltstack, NULL, &stack);
  if (stack.ss_flags != SS_DISABLE) exit(3);
  return unused;
}

static void trap_system_call(long number) {
  struct sock_filter rules[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0), BPF_JUMP(BPF_JMP | BPF_JEQ, number, 0, 1),
      BPF_STMT(BPF_RET, SECCOMP_RET_TRAP), BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW)};
  const struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
  syscall(number);
}

// Sends SIGTERM to a child that sleeps, and says what came of it.
static void terminate_child(void) {
  int ready[2];
  if (pipe(ready) != 0) exit(2);
  const pid_t child = fork();
  if (child == 0) {
    close(ready[1]);
    const int slept = usleep(200000);
    work();
    _exit(slept == 0 ? 0 : 1);
  }
  close(ready[1]);
  if (read(ready[0], ready, 1) != 0) exit(2);
  usleep(20000);
  kill(child, SIGTERM);
  int status = 0;
  wait(&status);
  printf("child %d\n", status);
}

#define IS(name) (strcmp(argv[argc - 1], name) == 0)

int main(int argc, char** argv) {
  if (IS("report")) return report(), 0;
  if (IS("attached") || IS("exec")) {
    struct sigaction action = {.sa_handler = SIG_IGN, .sa_flags = SA_NODEFER};
    sigaddset(&action.sa_mask, SIGHUP);
    sigaction(SIGUSR1, &action, NULL);
    action.sa_handler = on_signal;
    sigaction(SIGSEGV, &action, NULL);
    action.sa_flags = SA_RESETHAND;
    sigaction(SIGBUS, &action, NULL);
    report();
  }
  if (IS("attached")) {
    pthread_t thread;
    pthread_create(&thread, NULL, await_go, NULL);
    pthread_join(thread, NULL);
    await_go(NULL);
    raise(SIGUSR1);
  }
  if (IS("exec")) {
    raise(SIGBUS);
    execl("./absent", "absent", NULL);
    report();
    raise(SIGUSR1);
    work();
    execl(argv[0], argv[0], "report", NULL);
  }
  if (IS("breakpoint")) __asm__ volatile("int3");
  if (IS("filtered")) trap_system_call(SYS_getpgrp);
  if (IS("fault")) *(volatile int*)(long)(argc - 2) = 0;
  if (IS("sent")) raise(SIGTERM), raise(SIGSEGV), raise(SIGTRAP);
  if (IS("abort")) abort();
  if (IS("abort_and_recover")) {
    signal(SIGSEGV, recover);
    if (sigsetjmp(before_abort, 1) == 0) abort();
  }
  if (IS("into_namespace") && unshare(CLONE_NEWPID) != 0) return 2;
  if (IS("into_namespace") || IS("child")) terminate_child();
  work();
  puts("ran on");
  return 0;
}
