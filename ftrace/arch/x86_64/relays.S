// What the kernel calls in place of a program's signal handlers. Each relay asks ftrace_relay()
// where to go, and jumps there with the kernel's frame on top of the stack, so the handler has its
// usual backtrace. That frame may have been moved, and the two pointers into it follow.

#include "ftrace/arch/x86_64/assembly.h"

	.text
	.balign	8
FUNCTION(ftrace_relays)
	.set	index, 0
	.rept	32
	endbr64
	mov	$index, %cl
	// Each has eight bytes, and so a short jump. The first half go by way of a later one's.
	.byte	0xeb
	.if	index < 16
	.byte	15 * 8 - 2
	.else
	.byte	1f - . - 1
	.endif
	.set	index, index + 1
	.endr
1:	mov	ftrace_relay_mark(%rip), %rax
	add	%rdx, %rax
	PUSH(%rax)
	.globl	ftrace_relay_is_marked
	.hidden	ftrace_relay_is_marked
ftrace_relay_is_marked:
	lea	8(%rsp), %r8
	PUSH(%r8)
	.irp	register, %rdi, %rsi, %rdx
	PUSH(\register)
	.endr
	movzbl	%cl, %ecx
	call	ftrace_relay
	mov	%rdx, %rcx
	.irp	register, %rdx, %rsi, %rdi
	POP(\register)
	.endr
	POP(%r8)
	POP(%r8)
	.irp	register, %rdx, %rsi, %rsp
	add	%rcx, \register
	.endr
	mov	%rax, %r11
	xor	%eax, %eax
	jmp	*%r11
END(ftrace_relays)
