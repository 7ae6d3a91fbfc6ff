// A function for each way of placing a jump, and for each thing that must not be patched. All take
// a long and return one. Those that are packed have no padding within a short jump's reach.

#define BEGIN(name) .globl name; .type name, @function; name: .cfi_startproc
#define END(name) .cfi_endproc; .size name, . - name
#define PADDED .p2align 5
#define PUSH(r) push r; .cfi_adjust_cfa_offset 8; .cfi_rel_offset r, 0
#define POP(r) pop r; .cfi_adjust_cfa_offset -8
// Bytes that nobody may use.
#define FENCE .fill 140, 1, 0xd6

	.text
	PADDED
BEGIN(plain)
	lea	1(%rdi), %rax
	ret
END(plain)

	PADDED
BEGIN(framed)
	endbr64
	PUSH(%rbx)
	PUSH(%rbp)
	mov	%rdi, %rbx
	lea	number(%rip), %rbp
	addq	$0, number(%rip)
	mov	(%rbp), %rax
	add	%rbx, %rax
	POP(%rbp)
	POP(%rbx)
	ret
END(framed)

	PADDED
BEGIN(tail_jump)
	add	$2, %rdi
	jmp	plain
END(tail_jump)

	PADDED
BEGIN(conditional_tail)
	mov	$7, %eax
	cmp	$1, %rdi
	{disp32} je plain
	cmp	$2, %rdi
	je	tail_jump
	ret
END(conditional_tail)

	PADDED
BEGIN(pointer_tail)
	mov	pointer(%rip), %rcx
	jmp	*%rcx
END(pointer_tail)

	PADDED
BEGIN(loops_to_start)
	dec	%rdi
	jns	loops_to_start
	mov	$3, %eax
	ret
END(loops_to_start)

	PADDED
BEGIN(runs_on)
	add	$100000, %rdi
END(runs_on)
	PADDED
BEGIN(run_into)
	lea	5(%rdi), %rax
	ret
END(run_into)

// Its first block is too short for a long jump.
	PADDED
BEGIN(hops_to_padding)
	xor	%eax, %eax
1:	add	$100000, %rax
	dec	%rdi
	jns	1b
	ret
END(hops_to_padding)
	PADDED

// The padding in its middle is no place for its entry's hop: there it has a frame.
	FENCE
BEGIN(hops_past_frame)
	xor	%eax, %eax
1:	dec	%rdi
	jns	1b
	PUSH(%rbx)
	mov	$11, %ebx
	jmp	2f
	.nops	12
2:	lea	100000(%rbx), %rax
	POP(%rbx)
	.cfi_restore %rbx
	movabs	$1, %rcx
	lea	100000(%rax, %rcx), %rax
	ret
END(hops_past_frame)

	FENCE
BEGIN(calls_at_once)
	PUSH(%rbx)
	call	tail_jump
	add	$100000, %rax
	POP(%rbx)
	ret
END(calls_at_once)

	FENCE
BEGIN(calls_pointer_at_once)
	PUSH(%rbx)
	call	*pointer(%rip)
	add	$100000, %rax
	POP(%rbx)
	ret
END(calls_pointer_at_once)

	FENCE
BEGIN(lone_return)
	mov	$100000, %eax
	cmp	$1, %rdi
	je	1f
	add	$100000, %rax
	cmp	$2, %rdi
	{disp32} je 1f
	add	$100000, %rax
1:	ret
END(lone_return)

	FENCE
BEGIN(loops_after_a_byte)
	PUSH(%rbx)
1:	lea	100000(%rdi), %rax
	dec	%rdi
	jns	1b
	add	$100000, %rax
	POP(%rbx)
	ret
END(loops_after_a_byte)

// It has to borrow ten bytes from the next.
	FENCE
BEGIN(tiny)
	xor	%eax, %eax
	ret
END(tiny)
BEGIN(lender)
	mov	$100000, %eax
	.rept	12
	add	$100000, %rax
	.endr
	ret
END(lender)

	FENCE
BEGIN(one_byte)
	ret
END(one_byte)
	FENCE

	PADDED
BEGIN(before_unknown_code)
	ret
END(before_unknown_code)
	.p2align 4
	FENCE

// The flags and the red zone are live at its cases, which fall into each other.
	PADDED
BEGIN(switches)
	mov	%rdi, -8(%rsp)
	lea	1f(%rip), %rdx
	movslq	(%rdx, %rdi, 4), %rcx
	xor	%eax, %eax
	add	%rdx, %rcx
	stc
	jmp	*%rcx
2:	adc	$1, %al
3:	adc	$2, %al
4:	adc	-8(%rsp), %rax
	ret
END(switches)
	.section .rodata
1:	.long	2b - 1b, 3b - 1b, 4b - 1b
	.text

	PADDED
BEGIN(goes_to_label_or_function)
	lea	targets(%rip), %r8
	mov	$40, %eax
	mov	$50, %ecx
	mov	$60, %edx
	stc
	jmp	*(%r8, %rdi, 8)
.Lfirst:
	adc	%rcx, %rax
.Lsecond:
	adc	%rdx, %rax
	add	$100000, %rax
	ret
END(goes_to_label_or_function)

	PADDED
BEGIN(computes_jump)
	lea	1f(%rip), %rcx
	lea	(%rcx, %rdi, 2), %rcx
	xor	%eax, %eax
	jmp	*%rcx
1:	inc	%eax
	inc	%eax
	inc	%eax
	ret
END(computes_jump)
	FENCE

	PADDED
BEGIN(has_cold_part)
	PUSH(%rbx)
	mov	$9, %ebx
	cmp	$1, %rdi
	je	has_cold_part.cold
1:	mov	%rbx, %rax
	POP(%rbx)
	ret
END(has_cold_part)
	.section .text.unlikely, "ax"
	.type	has_cold_part.cold, @function
has_cold_part.cold:
	.cfi_startproc
	.cfi_def_cfa_offset 16
	.cfi_offset %rbx, -16
	add	$100000, %rbx
	js	1b
	mov	%rbx, %rax
	POP(%rbx)
	ret
END(has_cold_part.cold)
	.text

// The flags and the red zone are live across the call.
	PADDED
BEGIN(makes_system_call)
	mov	%rdi, -8(%rsp)
	mov	$102, %eax  // getuid
	stc
	syscall
	mov	$0, %eax
	adc	-8(%rsp), %rax
	ret
END(makes_system_call)

	PADDED
BEGIN(repeats_system_call)
	lea	100000(%rdi), %rdx
	mov	$102, %eax
1:	syscall
	mov	$102, %eax
	dec	%rdi
	jns	1b
	mov	%rdx, %rax
	ret
END(repeats_system_call)

	PADDED
BEGIN(takes_flags)
	mov	$100000, %eax
	adc	$0, %rax
	ret
END(takes_flags)

	PADDED
BEGIN(returns_flags)
	mov	$100000, %eax
	cmp	$1, %rdi
	ret
END(returns_flags)

	PADDED
BEGIN(passes_flags)
	PUSH(%rbx)
	mov	$100000, %ebx
	call	returns_flags
	call	takes_flags
	call	returns_flags
	sbb	%rbx, %rax
	stc
	call	takes_flags
	POP(%rbx)
	ret
END(passes_flags)

// Its table decodes as three NOPs and two `ret`s.
	PADDED
BEGIN(holds_table)
	lea	1f(%rip), %rcx
	mov	%rcx, %rax
	movzbl	2(%rax, %rdi), %edi
	jmp	*labs@GOTPCREL(%rip)
1:	.byte	0x90, 0x90, 0x90, 0xc3, 0xc3
END(holds_table)

	PADDED
BEGIN(holds_constant)
	mov	1f(%rip), %eax
	ret
1:	.long	0x90909090, 0xc3909090
END(holds_constant)

	PADDED
BEGIN(skips_prefix)
	mov	$100000, %eax
	cmp	$1, %rdi
	je	1f
	lock
1:	addq	$0, number(%rip)
	ret
END(skips_prefix)

	PADDED
BEGIN(counts_with_rcx)
	lea	1(%rdi), %rcx
	xor	%eax, %eax
1:	add	$100000, %rax
	loop	1b
	ret
END(counts_with_rcx)

// Other code may go there, or change its constant.
	PADDED
BEGIN(has_symbol_inside)
	mov	$100000, %eax
	.globl	constant
	constant = . - 4
	ret
END(has_symbol_inside)

// The same, with a jump that could have used a label.
	PADDED
BEGIN(reads_table)
	lea	1f(%rip), %rax
	movzbl	2(%rax, %rdi), %edi
	jmp	*pointer(%rip)
1:	.byte	0x90, 0x90, 0x90, 0xc3, 0xc3
END(reads_table)

	PADDED
BEGIN(goes_through_variable)
	mov	$100000, %eax
	stc
	jmp	*resume(%rip)
.Lresume:
	adc	$100000, %rax
	ret
END(goes_through_variable)

	PADDED
BEGIN(loads_table)
	xor	%eax, %eax
	mov	table(%rip), %rdx
	movslq	(%rdx, %rdi, 4), %rcx
	add	%rdx, %rcx
	jmp	*%rcx
1:	inc	%eax
2:	inc	%eax
3:	inc	%eax
	ret
END(loads_table)
	.section .rodata
.Ltable:
	.long	1b - .Ltable, 2b - .Ltable, 3b - .Ltable
	.text

// Its case jumps to the switch's target again.
	PADDED
BEGIN(keeps_target)
	lea	1f(%rip), %rdx
	movslq	(%rdx, %rdi, 4), %rcx
	add	%rdx, %rcx
	mov	$100000, %eax
	clc
	jmp	*%rcx
2:	jc	3f
	add	$100000, %rax
	stc
	jmp	*%rcx
3:	add	$100000, %rax
	ret
END(keeps_target)
	.section .rodata
1:	.long	2b - 1b, 2b - 1b, 2b - 1b
	.text

	PADDED
BEGIN(jumps_into_steps)
	lea	steps(%rip), %rdx
	xor	%eax, %eax
	lea	(%rdx, %rdi, 2), %rdx
	jmp	*%rdx
END(jumps_into_steps)
	PADDED
	.type	steps, @function
steps:
	.cfi_startproc
	inc	%eax
	inc	%eax
	inc	%eax
	ret
END(steps)

#ifdef FIXED
	PADDED
BEGIN(indexes_table)
	movzbl	1f + 2(%rdi), %eax
	ret
1:	.byte	0x90, 0x90, 0x90, 0xc3, 0xc3
END(indexes_table)

	PADDED
BEGIN(absolute_switch)
	jmp	*1f(, %rdi, 8)
2:	lea	100000(%rdi), %rax
	ret
END(absolute_switch)

// With its bias, the address of its table is in the table before.
	PADDED
BEGIN(picks_function)
	lea	1(%rdi), %rax
	jmp	*3f - 8(, %rax, 8)
END(picks_function)
	.section .rodata
	.p2align 3
1:	.quad	2b, 2b, 2b
3:	.quad	plain, plain, plain
	.text
#endif

	PADDED
BEGIN(can_be_cancelled)
	mov	number(%rip), %ecx
	mov	$102, %eax
	syscall
.Lcancellable_end:
	mov	$100000, %eax
	ret
END(can_be_cancelled)

// It takes its arguments as glibc's function for this does.
	PADDED
BEGIN(cancellation_point)
	testb	$0, (%rdi)
	mov	%rdi, %r11
	mov	%rsi, %rax
	mov	%rdx, %rdi
	mov	%rcx, %rsi
	mov	%r8, %rdx
	mov	%r9, %r10
	mov	8(%rsp), %r8
	mov	16(%rsp), %r9
	mov	%r11, 8(%rsp)
	syscall
.Lcancellation_end:
	ret
END(cancellation_point)

// Reads nothing from a descriptor that is not there.
	PADDED
BEGIN(calls_cancellation_point)
	sub	$24, %rsp
	.cfi_adjust_cfa_offset 24
	lea	100000(%rdi), %rdx
	lea	number(%rip), %rdi
	xor	%ecx, %ecx
	xor	%r8d, %r8d
	xor	%esi, %esi
	call	cancellation_point
	add	%rdi, %rax
	add	$24, %rsp
	.cfi_adjust_cfa_offset -24
	ret
END(calls_cancellation_point)

	PADDED
BEGIN(calls_after_system_call)
	PUSH(%rbx)
	lea	100000(%rdi), %rdi
	mov	$102, %eax
	syscall
	call	plain
	POP(%rbx)
	ret
END(calls_after_system_call)

// As the longjmp of glibc 2.41 has them, after a call that never returns.
	PADDED
BEGIN(has_stray_bytes)
	lea	100000(%rdi), %rax
	test	%rax, %rax
	jnz	1f
	call	plain
	.byte	5, 5, 5
1:	mov	%r10, %rdi
	mov	%ebx, %esi
	add	$100000, %rax
	ret
END(has_stray_bytes)

// Its constant looks like a branch to the second instruction of the next function.
	PADDED
BEGIN(looks_like_branch)
	ret
	.byte	0xd6, 0xeb, 1
END(looks_like_branch)
BEGIN(has_short_prologue)
	PUSH(%rbx)
	lea	100000(%rdi), %rax
	POP(%rbx)
	ret
END(has_short_prologue)

// A constant in the next function looks like a branch to this one's `ret`.
	PADDED
BEGIN(has_short_exit)
	lea	100000(%rdi), %rax
	add	$100000, %rax
.Lshort_exit:
	ret
END(has_short_exit)
BEGIN(has_branch_in_constant)
	PUSH(%rbx)
	jmp	1f
	.byte	0xd6
1:	.byte	0xb8, 0x7f, .Lshort_exit - 2f	// mov $..., %eax
2:	.byte	0, 0
	POP(%rbx)
	ret
END(has_branch_in_constant)

// Nothing can take the place of the instruction after its system call.
	PADDED
BEGIN(stays_after_system_call)
	lea	100000(%rdi), %rdx
	mov	$102, %eax
	syscall
	jrcxz	1f
1:	lea	100000(%rdx), %rax
	ret
END(stays_after_system_call)

// Code that nothing describes jumps to the last two bytes of the function before it.
	PADDED
BEGIN(entered_from_nowhere)
	mov	$100000, %edi
	add	$100000, %rdi
1:	mov	%edi, %eax
	ret
END(entered_from_nowhere)
	PADDED
	.globl	nowhere
nowhere:
	jmp	1b

	PADDED
	.globl	no_unwind_table
	.type	no_unwind_table, @function
no_unwind_table:
	lea	100000(%rdi), %rax
	ret
	.size	no_unwind_table, . - no_unwind_table
	PADDED

	.data
number:	.quad	1000
pointer:
	.quad	plain
resume:	.quad	.Lresume
table:	.quad	.Ltable
bound:	.quad	.Lcancellable_end, .Lcancellation_end
targets:
	.quad	.Lfirst, .Lsecond, plain

	.section .note.GNU-stack, "", @progbits
