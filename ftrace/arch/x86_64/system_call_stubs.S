// What the two sleds of a system call lead to, in a plan's trampoline:
//
//   lea -128(%rsp), %rsp;  pushf;  SLED;  popf;  lea 128(%rsp), %rsp
//
// The stubs keep every register but the flags, and take the stack at any alignment.

#include "ftrace/arch/x86_64/assembly.h"

// From the sled's return address up to the red zone's top word.
#define TO_SLOT (8 + 8 + 128 - 8)

	.section .text.ftrace_system_call_stubs, "ax"

// The pushes end with a SystemCall (syscalls/describe.h), which has %rax as number and as result.
.macro SYSTEM_CALL_STUB name, handler
FUNCTION(\name)
	.irp	register, %r11, %rcx, %rax, %r9, %r8, %r10, %rdx, %rsi, %rdi, %rax
	PUSH(\register)
	.endr
	mov	%rsp, %rdi
	lea	10 * 8 + TO_SLOT(%rsp), %rsi
	OPEN_FRAME
	and	$-16, %rsp
	call	\handler
	CLOSE_FRAME
	.irp	register, %rax, %rdi, %rsi, %rdx, %r10, %r8, %r9, %rax, %rcx, %r11
	POP(\register)
	.endr
	ret
END(\name)
.endm

SYSTEM_CALL_STUB ftrace_before_system_call, ftrace_on_system_call
SYSTEM_CALL_STUB ftrace_after_system_call, ftrace_on_system_call_result
