// cpu.h declares these.

#include "ftrace/arch/x86_64/assembly.h"

	.text

// %rdi is the destination, %rsi the source, %dl whether a NUL ends it, and %rcx the size. A word
// is read in one piece, because another thread may be writing it.
FUNCTION(ftrace_try_copy)
	xor	%eax, %eax
	test	%dl, %dl
	jnz	5f
	cmp	$4, %rcx
	je	4f
	cmp	$8, %rcx
	jne	1f
	mov	(%rsi), %rax
	mov	%rax, (%rdi)
	jmp	3f
4:	mov	(%rsi), %eax
	mov	%eax, (%rdi)
3:	mov	%ecx, %eax
	ret
5:	movabs	$0x0101010101010101, %r9
6:	lea	8(%rax), %r10		// A word at a time, while a whole one is left.
	cmp	%rcx, %r10
	jae	1f
	mov	(%rsi, %rax), %r8
	mov	%r8, (%rdi, %rax)
	mov	%r8, %r11
	sub	%r9, %r8
	not	%r11
	and	%r11, %r8
	shr	$7, %r8
	and	%r9, %r8		// Its lowest bit is in the first byte that was 0.
	jnz	7f
	mov	%r10, %rax
	jmp	6b
7:	bsf	%r8, %r8
	shr	$3, %r8d
	add	%r8d, %eax
	ret
1:	movzbl	(%rsi, %rax), %r8d
	mov	%r8b, (%rdi, %rax)
	cmp	%dl, %r8b
	jb	2f
	inc	%eax
	cmp	%ecx, %eax
	jb	1b
2:	ret
	.globl	ftrace_copy_has_faulted
	.hidden	ftrace_copy_has_faulted
ftrace_copy_has_faulted:
	or	$-1, %rax
	ret
END(ftrace_try_copy)
