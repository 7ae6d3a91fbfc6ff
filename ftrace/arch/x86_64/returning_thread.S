// Code that `ftrace attach` points a stopped thread at. The tool takes the thread back long before
// a routine ends. If the tool has been killed, the thread goes back to the program by itself.
//
// Each begins with %rsp at a ResumeFrame. They sleep only in ppoll, which leaves alone the kernel's
// note of how to resume the program's own timed wait.

#include <asm/unistd.h>

#include "ftrace/arch/x86_64/assembly.h"

	.set	SIG_SETMASK, 2
	.set	RED_ZONE, 128

// Sets the signal mask to the set on top of the stack.
.macro SET_SIGNAL_MASK
	mov	$SIG_SETMASK, %edi
	mov	%rsp, %rsi
	xor	%edx, %edx
	mov	$8, %r10d
	mov	$__NR_rt_sigprocmask, %eax
	syscall
.endm

.macro SLEEP nanoseconds
	push	$\nanoseconds
	push	$0
	xor	%edi, %edi
	xor	%esi, %esi
	mov	%rsp, %rdx
	xor	%r10d, %r10d
	mov	$__NR_ppoll, %eax
	syscall
	add	$16, %rsp
.endm

	.text

// The tool has a copy of this one, for a process that has no runtime yet.
FUNCTION(ftrace_syscall_and_return)
	.cfi_undefined %rip
	syscall
.Lresume:
	SET_SIGNAL_MASK
	pop	%rax
	.irp	register, r15, r14, r13, r12, r11, r10, r9, r8, rdi, rsi, rbp, rbx, rdx, rcx
	pop	%\register
	.endr
	xor	%eax, %eax
	rdsspq	%rax
	test	%rax, %rax
	pop	%rax
	jnz	1f
	popf
	ret	$8 + RED_ZONE
	// A shadow stack allows no return that had no call. Otherwise the return is better, because
	// a signal that came between these last two could overwrite the address.
1:	popf
	lea	16 + RED_ZONE(%rsp), %rsp
	notrack jmp *-16 - RED_ZONE(%rsp)
	.globl	ftrace_syscall_and_return_end
	.hidden	ftrace_syscall_and_return_end
ftrace_syscall_and_return_end:
END(ftrace_syscall_and_return)

// Calls the function in %r12 on the stack below the BorrowedStack in %r13. %r14d is the thread's
// id.
FUNCTION(ftrace_call_and_return)
	.cfi_undefined %rip
	mov	%rsp, %rbx
	push	$-1
	SET_SIGNAL_MASK
	mov	%r14d, (%r13)
	mov	%r13, %rsp
	call	*%r12
	movl	$1, 4(%r13)
	SLEEP	200000000
	mov	%rbx, %rsp
	movl	$0, (%r13)
	jmp	.Lresume
END(ftrace_call_and_return)

// Waits while the word at %r12 is %r13d, but for no more than %r14d milliseconds.
FUNCTION(ftrace_wait_and_return)
	.cfi_undefined %rip
1:	cmp	%r13d, (%r12)
	jne	.Lresume
	SLEEP	1000000
	dec	%r14d
	jnz	1b
	jmp	.Lresume
END(ftrace_wait_and_return)
