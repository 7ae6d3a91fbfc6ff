// `ftracer` takes any sled's event to C++, with all the general registers saved.

#include "ftrace/arch/x86_64/assembly.h"

	.text

// The stack holds the event's kind, the program's %rcx and the sled's return address, and %rcx
// holds the operand. The pushes complete a Registers (registers.h). The runtime's C++ uses no
// vector or x87 register, so those need no saving.
FUNCTION(ftracer)
	.cfi_adjust_cfa_offset 16
	.irp	value, %r11, %r10, %r9, %r8, 40(%rsp), %rdx, %rsi, %rdi, %rdx, %rax
	PUSH(\value)
	.endr
	mov	%rsp, %rdi
	mov	%rcx, %rsi
	OPEN_FRAME
	and	$-16, %rsp
	call	ftrace_on_sled
	CLOSE_FRAME
	.irp	register, %rax, %rdx, %rdi, %rsi, %rdx, %rcx, %r8, %r9, %r10, %r11, %rcx, %rcx
	POP(\register)
	.endr
	ret
END(ftracer)
