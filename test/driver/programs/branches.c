// Takes each kind of way into the runtime, for the checker of control flow.
#include <ftrace.h>
#include <setjmp.h>
#include <signal.h>
#include <unistd.h>

#include "test/support/seen.h"

static jmp_buf place;
static volatile int total;

SEEN int leaf(int n) { return total += n; }
static int (*volatile through_pointer)(int) = leaf;

SEEN int direct_tail(int n) { return leaf(n + 1); }
SEEN int indirect_tail(int n) { return through_pointer(n + 1); }
SEEN int library_tail(int n) { return close(n); }
SEEN void jump_out(void) { longjmp(place, 1); }
SEEN void on_signal(int signal) { leaf(signal); }

// A plan has room here only for a call. The second comes back to its own start.
int calls_at_once(int n);
int calls_in_a_loop(int n);
__asm__(
    ".pushsection .text\n"
    ".type calls_at_once, @function\n"
    "calls_at_once: .cfi_startproc; push %rax; .cfi_adjust_cfa_offset 8; call leaf\n"
    "pop %rcx; .cfi_adjust_cfa_offset -8; ret; .cfi_endproc\n"
    ".size calls_at_once, . - calls_at_once\n"
    ".type calls_in_a_loop, @function\n"
    "calls_in_a_loop: .cfi_startproc; 1: push %rdi; .cfi_adjust_cfa_offset 8; call leaf\n"
    "pop %rdi; .cfi_adjust_cfa_offset -8; dec %edi; jnz 1b; ret; .cfi_endproc\n"
    ".size calls_in_a_loop, . - calls_in_a_loop\n"
    ".popsection");

// With an argument, the check goes on to the end of the process.
int main(int argc, char** argv) {
  (void)argv;
  signal(SIGUSR1, on_signal);
  // The first round sets things up, which takes too many steps.
  for (int round = 0; round < 2; round++) {
    if (round == 1) raise(SIGSTOP);
    direct_tail(round);
    indirect_tail(round);
    library_tail(-1);
    calls_at_once(round);
    calls_in_a_loop(2);
    FTRACE_MARK("round", round);
    if (setjmp(place) == 0) jump_out();
    raise(SIGUSR1);
  }
  if (argc == 1) raise(SIGSTOP);
  return 0;
}
