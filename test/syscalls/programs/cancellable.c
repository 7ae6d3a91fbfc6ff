// Makes a system call as glibc 2.41 does where a thread can be cancelled, and has it interrupted.

#include <errno.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "test/support/seen.h"

__asm__(
    ".text\n"
    "cancellation_point:\n"
    "  .cfi_startproc\n"
    "  mov %rdi, %r11; mov %rsi, %rax; mov %rdx, %rdi; mov %rcx, %rsi; mov %r8, %rdx\n"
    "  mov %r9, %r10; mov 8(%rsp), %r8; mov 16(%rsp), %r9; mov %r11, 8(%rsp)\n"
    "  syscall\n"
    "1:ret\n"
    "  .cfi_endproc\n"
    ".pushsection .data; .balign 8; .quad 1b; .popsection\n");
long cancellation_point(int* flag, long number, long a, long b, long c, long d, long e, long f);

static volatile int alarms;
SEEN void on_alarm(int signal) { alarms += signal; }

int main(void) {
  const struct sigaction action = {.sa_handler = on_alarm};
  sigaction(SIGALRM, &action, NULL);
  sigset_t signals;
  sigfillset(&signals);
  sigprocmask(SIG_BLOCK, &signals, NULL);
  raise(SIGALRM);
  sigemptyset(&signals);
  int flag = 0;
  return cancellation_point(&flag, SYS_rt_sigsuspend, (long)&signals, 8, 0, 0, 0, 0) != -EINTR;
}
