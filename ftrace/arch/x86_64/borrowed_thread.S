// Code that `ftrace attach` points a stopped thread at. The runtime never calls it, and publishes
// both addresses in its ControlBlock (ftrace/abi/control.h).

#include <asm/unistd.h>
#include <cet.h>

  .set FUTEX_WAIT_PRIVATE, 128

  .text

// Calls the function in %rax, then sleeps until the debugger, which has seen the reply, takes the
// thread back. A trap would reset the program's SIGTRAP disposition, and to wait for a last system
// call the debugger would have to stop at every one before it.
  .globl ftrace_call_and_sleep
  .hidden ftrace_call_and_sleep
  .type ftrace_call_and_sleep, @function
ftrace_call_and_sleep:
  .cfi_startproc
  .cfi_undefined %rip
  call *%rax
  xor %edx, %edx
  push %rdx
  mov %rsp, %rdi
  mov $FUTEX_WAIT_PRIVATE, %esi
  xor %r10d, %r10d  // with a timeout, the kernel would forget how to resume the program's own wait
1:
  mov $__NR_futex, %eax
  syscall
  jmp 1b
  .cfi_endproc
  .size ftrace_call_and_sleep, . - ftrace_call_and_sleep

// Makes what is left of a system call that the debugger cut short, and goes back to the program
// with the result of the whole. %rsp points at an UnfinishedCall. Like the system call that it
// stands in for, it clobbers %rcx and %r11 only.
  .globl ftrace_finish_call
  .hidden ftrace_finish_call
  .type ftrace_finish_call, @function
ftrace_finish_call:
  .cfi_startproc
  .cfi_escape 0x0f, 3, 0x77, 40, 0x06  // the caller's %rsp is stored at 40(%rsp)
  .cfi_escape 0x10, 16, 2, 0x77, 32    // and its %rip at 32(%rsp)
  syscall
  mov (%rsp), %rcx
  jrcxz 1f
  add %rax, %rcx
  test %rax, %rax
  cmovs (%rsp), %rcx  // an error after some bytes were moved reads as a short count
  mov %rcx, %rax
1:
  mov 8(%rsp), %rsi
  mov 16(%rsp), %rdx
  mov 24(%rsp), %r10
  mov 32(%rsp), %rcx
  mov 40(%rsp), %rsp
  .cfi_def_cfa %rsp, 0
  .cfi_register %rip, %rcx
  notrack jmp *%rcx
  .globl ftrace_finish_call_end
  .hidden ftrace_finish_call_end
ftrace_finish_call_end:
  .cfi_endproc
  .size ftrace_finish_call, . - ftrace_finish_call
