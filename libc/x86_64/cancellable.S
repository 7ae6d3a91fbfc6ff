// A system call that a signal handler can cancel, as long as the call has had no effect yet.

#include "libc/x86_64/function.inc"

#define ECANCELED 125

// (const bool* called_off, number, const long arguments[6])
FUNCTION __cancellable_syscall
	mov %rdi, %r11
	mov %rsi, %rax
	mov (%rdx), %rdi
	mov 8(%rdx), %rsi
	mov 24(%rdx), %r10
	mov 32(%rdx), %r8
	mov 40(%rdx), %r9
	mov 16(%rdx), %rdx
	.globl __cancellable_begin, __cancellable_end, __cancellable_abandoned
__cancellable_begin:
	cmpb $0, (%r11)
	jne __cancellable_abandoned
	syscall			// to restart the call, the kernel moves the thread back to here
__cancellable_end:
	ret
__cancellable_abandoned:
	mov $-ECANCELED, %rax
	ret
END __cancellable_syscall
