// detours.h declares this. It has a section of its own, so that a link can leave it out.

#include <sys/syscall.h>

#include "ftrace/arch/x86_64/assembly.h"

	.section .text.ftrace_clone, "ax", @progbits

// The kernel ignores %r8 and %r9 unless a flag says otherwise, and the child inherits them.
FUNCTION(ftrace_clone)
	mov	%rdx, %r9
	mov	%rcx, %r8
	mov	$SYS_clone, %eax
	syscall
	test	%rax, %rax
	jz	1f
	ret
1:	.cfi_undefined %rip
	mov	%r8, %rdi
	call	*%r9
	mov	%eax, %edi
	mov	$SYS_exit, %eax
	syscall
END(ftrace_clone)
