// The child runs on the parent's stack and overwrites the return address. So the address is kept in
// a register across the system call.

#include <sys/syscall.h>

#include "libc/x86_64/function.inc"

FUNCTION vfork
	push %rax		// aligns the stack
	.cfi_adjust_cfa_offset 8
	call ftrace_mini_before_vfork
	pop %rax
	pop %rdx
	.cfi_adjust_cfa_offset -16
	.cfi_register rip, rdx
	mov $SYS_vfork, %eax
	syscall
	push %rdx
	.cfi_adjust_cfa_offset 8
	.cfi_offset rip, -8
	push %rax
	.cfi_adjust_cfa_offset 8
	mov %rax, %rdi
	call ftrace_mini_after_vfork
	pop %rdi
	.cfi_adjust_cfa_offset -8
	jmp __finish_vfork
END vfork
