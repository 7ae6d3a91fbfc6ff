// Saves and restores the registers that a call preserves, in the order of jmp_buf.

#include "libc/x86_64/function.inc"

FUNCTION setjmp
	xor %esi, %esi
	jmp .Lsave
END setjmp

FUNCTION _setjmp
	xor %esi, %esi
	jmp .Lsave
END _setjmp

// (buffer, whether to save the signal mask)
FUNCTION sigsetjmp
.Lsave:
	mov %rbx, (%rdi)
	mov %rbp, 8(%rdi)
	mov %r12, 16(%rdi)
	mov %r13, 24(%rdi)
	mov %r14, 32(%rdi)
	mov %r15, 40(%rdi)
	lea 8(%rsp), %rax
	mov %rax, 48(%rdi)
	mov (%rsp), %rax
	mov %rax, 56(%rdi)
	jmp __finish_setjmp
END sigsetjmp

// (buffer, value)
FUNCTION __restore_registers
	mov %esi, %eax
	mov (%rdi), %rbx
	mov 8(%rdi), %rbp
	mov 16(%rdi), %r12
	mov 24(%rdi), %r13
	mov 32(%rdi), %r14
	mov 40(%rdi), %r15
	mov 56(%rdi), %rdx
	mov 48(%rdi), %rsp
	jmp *%rdx
END __restore_registers
