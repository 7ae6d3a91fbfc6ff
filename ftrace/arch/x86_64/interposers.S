// Our versions of the functions in ftrace/abi/interposed.h. Each asks ftrace_interpose() where to
// go, and jumps there with the registers and the stack as it found them, which suits execl and
// vfork too. The build defines NAME_PREFIX, which differs for each way of linking, and the symbol
// .Llacks_NAME for each function that the libc does not have.

#include "ftrace/abi/interposed.h"
#include "ftrace/arch/x86_64/assembly.h"

	.text
	.set	index, 0
	.balign	FTRACE_INTERPOSER_BYTES
	.globl	ftrace_interposers
	.hidden	ftrace_interposers
ftrace_interposers:

.macro INTERPOSER_CODE
	endbr64
	mov	$index, %r11d
	jmp	ftrace_interposer
	.set	index, index + 1
.endm

.macro DEFINE_INTERPOSER name, prefix
	.ifndef	.Llacks_\name
	// It is weak so that a program's own definition wins.
	.weak	\prefix\name
	.type	\prefix\name, @function
	.size	\prefix\name, FTRACE_INTERPOSER_BYTES
\prefix\name:
	.endif
	.cfi_startproc
	INTERPOSER_CODE
	.cfi_endproc
	.balign	FTRACE_INTERPOSER_BYTES
	.pushsection .rodata.ftrace_interposed_names
	.ifdef	.Llacks_\name
	.long	0
	.else
	.long	\prefix\name - .
	.endif
	.popsection
.endm

	.pushsection .rodata.ftrace_interposed_names, "a"
	.balign	4
	.globl	ftrace_interposed_names
	.hidden	ftrace_interposed_names
ftrace_interposed_names:
	.popsection

#define INTERPOSER(name, kind) DEFINE_INTERPOSER name, NAME_PREFIX;
	FTRACE_INTERPOSED(INTERPOSER)

FUNCTION(ftrace_nameless_interposers)
#define COUNT_ONE(name, kind) +1
	// The functions that are only rebound come first.
	.rept	FTRACE_SPARE_INTERPOSERS FTRACE_REBOUND(COUNT_ONE)
	INTERPOSER_CODE
	.balign	FTRACE_INTERPOSER_BYTES
	.endr
END(ftrace_nameless_interposers)

FUNCTION(ftrace_interposer)
	.irp	register, %rax, %rdi, %rsi, %rdx, %rcx, %r8, %r9
	PUSH(\register)
	.endr
	mov	%rsi, %rdx
	mov	%rdi, %rsi
	mov	%r11d, %edi
	call	ftrace_interpose
	mov	%rax, %r11
	.irp	register, %r9, %r8, %rcx, %rdx, %rsi, %rdi, %rax
	POP(\register)
	.endr
	jmp	*%r11
END(ftrace_interposer)
