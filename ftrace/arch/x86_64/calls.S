// Ways to call a function that C++ cannot spell. cpu.h declares them.

#include "ftrace/arch/x86_64/assembly.h"

// x87, SSE, AVX and AVX-512. A function that uses AMX tiles must save them itself.
#define X87 0x01
#define SSE 0x02
#define UPPER_LANES 0x44
#define MASKS 0x20
#define HIGH_16 0x80
#define XSAVE_COMPONENTS (X87 | SSE | UPPER_LANES | MASKS | HIGH_16)
// They take this much in xsavec's layout. That of xsave has a gap before the parts for AVX-512.
#define XSAVE_BYTES 2432
#define XSAVE_GAP 256
#define XSAVE_HEADER 512

	.text

FUNCTION(ftrace_call_on_stack)
	OPEN_FRAME
	mov	%rdx, %rsp
	push	%rbp
	push	$0x6b6e694c	// kStackLinkMark
	xchg	%rdi, %rsi
	call	*%rsi
	CLOSE_FRAME
	ret
END(ftrace_call_on_stack)

// Copies the registers that `kThoseInUse` covers to the stack or back. %ebx has the components that
// were in use. The places leave room for the header and MXCSR of an XSAVE area.
.macro MOVE how, register, place, saves
	.if	\saves
	\how	\register, \place(%rsp)
	.else
	\how	\place(%rsp), \register
	.endif
.endm

.macro MOVE_VECTORS saves
	.irp	n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
	MOVE	movaps, %xmm\n, 160+16*\n, \saves
	.endr
	test	$MASKS | HIGH_16, %bl
	jz	0f
	.irp	n, 0, 1, 2, 3, 4, 5, 6, 7
	MOVE	kmovq, %k\n, 576+8*\n, \saves
	.endr
	.irp	n, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
	MOVE	vmovaps, %zmm\n, 64*\n, \saves
	.endr
0:
.endm

// xsave fills in only a part of the header, and xrstor wants zeros in the rest.
.macro CLEAR_HEADER
	.irp	word, 0, 1, 2, 3, 4, 5, 6, 7
	movq	$0, XSAVE_HEADER + 8 * \word(%rsp)
	.endr
.endm

.macro CALL_WITH save
	CLEAR_HEADER
	mov	$XSAVE_COMPONENTS, %eax
	xor	%edx, %edx
	\save	(%rsp)
	emms	// A long double result may be on the x87 stack, which the callee expects to be empty.
	call	*%rsi
	mov	$XSAVE_COMPONENTS, %eax
	xor	%edx, %edx
	xrstor64 (%rsp)
.endm

FUNCTION(ftrace_call_foreign)
	OPEN_FRAME
	push	%rbx
	.cfi_offset %rbx, -24
	sub	$XSAVE_BYTES, %rsp
	and	$-64, %rsp
	xchg	%rdi, %rsi
	cmp	$2, %dl
	jbe	2f

	// xsave and xrstor take 57 ns, and these moves 7 to 18. They serve when the x87 registers and
	// the upper lanes are in their initial state, as they nearly always are between calls.
	mov	$1, %ecx
	xgetbv
	test	$X87 | UPPER_LANES, %al
	jnz	1f
	mov	%eax, %ebx
	stmxcsr	24(%rsp)
	MOVE_VECTORS 1
	call	*%rsi
	// Restoring from an empty header resets the components that the callee has begun to use.
	mov	$1, %ecx
	xgetbv
	mov	%ebx, %edx
	not	%edx
	and	%edx, %eax
	and	$XSAVE_COMPONENTS & ~SSE, %eax
	jz	0f
	CLEAR_HEADER
	// It may touch each of them in the area, which has room only for the compacted layout.
	mov	%eax, XSAVE_HEADER + 8(%rsp)
	movb	$0x80, XSAVE_HEADER + 15(%rsp)
	xor	%edx, %edx
	xrstor64 (%rsp)
0:	MOVE_VECTORS 0
	ldmxcsr	24(%rsp)
	jmp	3f

1:	CALL_WITH xsavec64
	jmp	3f

2:	jne	4f
	sub	$XSAVE_GAP, %rsp
4:	test	%dl, %dl
	jz	5f
	CALL_WITH xsave64
	jmp	3f

5:	fxsave64 (%rsp)
	emms
	call	*%rsi
	fxrstor64 (%rsp)
3:	mov	-8(%rbp), %rbx
	.cfi_restore %rbx
	CLOSE_FRAME
	ret
END(ftrace_call_foreign)

// Unwinders know a signal frame by exactly these bytes, if no CFI covers them or the byte before.
	nop
	.globl	ftrace_signal_restorer
	.hidden	ftrace_signal_restorer
	.type	ftrace_signal_restorer, @function
ftrace_signal_restorer:
	mov	$15, %rax
	syscall
	.size	ftrace_signal_restorer, . - ftrace_signal_restorer
