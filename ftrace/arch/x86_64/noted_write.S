// ftrace_noted_write(), which noted_write.h describes.

#include <sys/syscall.h>

#include "ftrace/arch/x86_64/assembly.h"

#define LABEL(name) .globl name; .hidden name; name:

	.text

// %r8 holds the NotedWrite throughout. It stands for the upper half of pwritev2's offset, which a
// 64-bit kernel ignores.
FUNCTION(ftrace_noted_write)
	mov	%rsi, %r8
	mov	%edx, %r9d
	mov	$-1, %r10
	mov	(%r8), %rax
	mov	8(%r8), %rdx
	mov	16(%r8), %r11
	lea	(%rax, %rdx), %rcx
	push	$SYS_write
	.cfi_adjust_cfa_offset 8
	mov	%rax, %rsi
	test	%r9d, %r9d
	jz	1f
	movl	$SYS_pwritev2, (%rsp)
	mov	%r8, %rsi
	mov	$1, %edx
1:	cmpxchg	%rcx, (%r11)
LABEL(ftrace_write_is_noted)
	mov	(%rsp), %eax
	jne	2f
	syscall
LABEL(ftrace_write_has_returned)
	xor	%ecx, %ecx
	test	%rax, %rax
	cmovns	%rax, %rcx
	add	(%r8), %rcx
	mov	16(%r8), %r11
	mov	%rcx, (%r11)
LABEL(ftrace_write_is_settled)
	POP(%rcx)
	ret
	.cfi_adjust_cfa_offset 8
2:	mov	$-4, %rax	// EINTR
	jmp	ftrace_write_is_settled
END(ftrace_noted_write)
