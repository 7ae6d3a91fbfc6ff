// The ELF note by which the runtime is found in a process: see ftrace/abi/control.h.

#include "ftrace/arch/x86_64/assembly.h"

	.section .note.ftrace, "a", @note
	.balign	4
	.long	2f - 1f, 4, 1
1:	.asciz	"ftrace"
2:	.balign	4
	.hidden	ftrace_control_block
	.long	ftrace_control_block - .
