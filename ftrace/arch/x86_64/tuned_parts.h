// What the hand-written stubs share. They save a call and half of the registers that a compiled
// path saves, which they keep in the red zone. Each does what ThreadTrace::try_enter() or
// try_leave() does, and goes on to the generic stub where those return false. A `Layout` has the
// offsets and the constants that they use.
#pragma once

#include "ftrace/arch/x86_64/stubs.h"

// Makes Layout::kName known to the assembler as .LName. A naked function can call nothing, not even
// inline, so these are macros.
#define FTRACE_IMPORT(name) asm(".set .L" #name ", %c0" ::"i"(Layout::k##name))

// Leaves the Thread in %rsi, or goes to 9.
#define FTRACE_FIND_THREAD()                                                  \
  asm("mov __ftrace_thread@gottpoff(%%rip), %%rsi; mov %%fs:8(%%rsi), %%rax;" \
      "mov %%fs:(%%rsi), %%rsi; sub %%rsi, %%rax; cmp $%c0, %%rax; jne 9f" ::"i"(Layout::kSeal))

// The prologue of a stub that reports its event to an output. It leaves the Thread in %rsi, with
// its guard held, and the time in %rax if `is_timed`. A stub declines its event by going to 8. With
// `is_entry`, the stack holds the program's %rcx and then the sled's return address, and %r8 may be
// used too.
#define FTRACE_HOLD_GUARD(is_entry, is_timed)                                                \
  FTRACE_IMPORT(Holder);                                                                     \
  FTRACE_IMPORT(Key);                                                                        \
  FTRACE_IMPORT(Deferred);                                                                   \
  FTRACE_IMPORT(Top);                                                                        \
  FTRACE_IMPORT(Frame);                                                                      \
  FTRACE_IMPORT(FrameStackPointer);                                                          \
  asm(".set .LIsEntry, %c0; .cfi_adjust_cfa_offset 8 * .LIsEntry; ftrace_registers 1" ::"i"( \
      int{is_entry}));                                                                       \
  FTRACE_FIND_THREAD();                                                                      \
  asm("ftrace_hold_guard %P0+8*%c1, %c2" ::"i"(Layout::kKeys), "i"(kKey), "i"(int{is_timed}))

// CallStack::prepare(), for the Function in %rcx. It leaves the caller's Frame in %rdi, the gap to
// it less 8 in %rdx, and the stack in use in %r8d.
#define FTRACE_PREPARE_FRAME(may_drop) \
  FTRACE_IMPORT(Floor);                \
  FTRACE_IMPORT(Ceiling);              \
  FTRACE_IMPORT(ReadableGap);          \
  FTRACE_IMPORT(NearBytesInFiber);     \
  FTRACE_IMPORT(CodeBytes);            \
  FTRACE_IMPORT(MaxTailChain);         \
  FTRACE_IMPORT(LeastRelayingTarget);  \
  FTRACE_IMPORT(DoubtsJumps);          \
  FTRACE_IMPORT(FrameReturn);          \
  FTRACE_IMPORT(FrameFunction);        \
  FTRACE_IMPORT(FrameTail);            \
  FTRACE_IMPORT(FrameStack);           \
  FTRACE_IMPORT(Address);              \
  FTRACE_IMPORT(IsPart);               \
  FTRACE_IMPORT(SymbolHash);           \
  asm(".set .LMayDrop, " #may_drop "; ftrace_prepare_frame")

// The epilogue of such a stub, after its event has been written.
#define FTRACE_RELEASE_GUARD(is_entry, generic) \
  asm("ftrace_release_guard %P0, %P1" ::"i"(generic), "i"(generic_stub<is_entry, 0>))

asm(R"(
    .macro ftrace_registers saves
    .set .Lslot, 0
    .irp register, %rax, %rdx, %rsi, %rdi, %r8
    .set .Lslot, .Lslot - 8
    .if .Lslot > -40 || .LIsEntry
    .if \saves; mov \register, .Lslot(%rsp); .else; mov .Lslot(%rsp), \register; .endif
    .endif
    .endr
    .endm

    .macro ftrace_hold_guard key, is_timed
    cmpq $0, .LHolder(%rsi)             # ReentryGuard::try_hold()
    jne 9f
    mov %rsp, .LHolder(%rsi)
    mov \key(%rip), %rax
    cmp %rax, .LKey(%rsi)
    jne 8f
    .if \is_timed
    rdtsc
    shl $32, %rdx
    or %rdx, %rax
    .endif
    .endm

    .macro ftrace_made_call frame, address, scratch   # Function::made_call(). It sets "be".
    mov .LFrameFunction(\frame), \scratch
    sub .LAddress(\scratch), \address
    movzwq .LCodeBytes(\scratch), \scratch
    cmp \scratch, \address
    .endm

    .macro ftrace_unless_over frame, rise, label      # CallStack::is_over(), by the place.
    cmp .LReadableGap(%rsi), \rise
    jb 14f
    cmp $.LNearBytesInFiber, \rise
    jae \label
    cmpq $0, .LFrameTail(\frame)
    je \label
14:
    .endm

    .macro ftrace_prepare_frame
    mov .LTop(%rsi), %rdi
1:  lea 16(%rsp), %r8
    mov .LFrameStackPointer(%rdi), %rdx
    sub %r8, %rdx
    cmp .LReadableGap(%rsi), %rdx
    jae 5f
11: mov 8(%r8, %rdx), %r8
    cmp %r8, .LFrameReturn(%rdi)
    jne 8f
    cmpq $0, .LFrameTail(%rdi)
    jne 13f
2:  cmp .LCeiling(%rsi), %rdi
    jae 8f
    cmpb $0, .LIsPart(%rcx)
    jne 7f
10: lea 8(%rsp), %r8
    mov %r8, .LFrame + .LFrameStackPointer(%rdi)
    mov 16(%rsp), %r8
    mov %r8, .LFrame + .LFrameReturn(%rdi)
    mov %rcx, .LFrame + .LFrameFunction(%rdi)
    movq $0, .LFrame + .LFrameTail(%rdi)
    mov .LFrameStack(%rdi), %r8d
    lea 8(%r8, %rdx), %r8d
    mov %r8d, .LFrame + .LFrameStack(%rdi)
    .endm

    .macro ftrace_prepare_frame_rarely
5:  cmp $.LNearBytesInFiber - 8, %rdx   # CallStack::fits_under(), in a fiber.
    jae 12f
    cmpq $0, .LFrameTail(%rdi)
    jne 8f
    mov (%r8), %r8
    ftrace_made_call %rdi, %r8, %rdx
    ja 8f
    lea 16(%rsp), %r8
    mov .LFrameStackPointer(%rdi), %rdx
    sub %r8, %rdx
    not %r8d
    and $.LNearBytesInFiber - 1, %r8d
    sub $8, %r8
    cmp %r8, %rdx
    lea 16(%rsp), %r8
    jle 11b
    jmp 2b

12: mov .LFrameStackPointer(%rdi), %r8       # A tail call, or the top call is over.
    cmp %r8, .LFrameStackPointer - (.LMaxTailChain - 1) * .LFrame(%rdi)
    je 8f
    cmp $-8, %rdx
    jne 6f
    mov .LAddress(%rcx), %r8
    cmp %r8, .LFrameTail(%rdi)
    je 2b
6:  .if .LMayDrop                       # CallStack::drop_finished_chain()
    mov .LFrameStackPointer(%rdi), %r8
    not %rdx
    sub $7, %rdx
    ftrace_unless_over %rdi, %rdx, 8f
    mov .LFrameTail(%rdi), %rdx
    cmp .LLeastRelayingTarget(%rsi), %rdx
    jae 8f
0:  sub $.LFrame, %rdi
    cmp .LFloor(%rsi), %rdi
    jbe 8f
    cmp %r8, .LFrameStackPointer(%rdi)
    je 0b
    mov %rdi, .LTop(%rsi)
    jmp 1b
    .else
    jmp 8f
    .endif

13: cmpb $0, .LDoubtsJumps(%rsi)
    jne 8f
    mov %rdi, %r8                       # CallStack::is_over(), by the return address.
    mov .LFrameStackPointer(%rdi), %rdx
0:  sub $.LFrame, %r8
    cmp %rdx, .LFrameStackPointer(%r8)
    je 0b
    mov 16(%rsp), %rdx
    ftrace_made_call %r8, %rdx, %r8
    jbe 8f
    lea 16(%rsp), %r8
    mov .LFrameStackPointer(%rdi), %rdx
    sub %r8, %rdx
    jmp 2b

7:  mov .LFrameFunction(%rdi), %r8      # A .part piece.
    cmp %r8, %rcx
    je 10b
    movzwl .LSymbolHash(%r8), %r8d
    cmp %r8w, .LSymbolHash(%rcx)
    jne 10b
    .endm

    .macro ftrace_release_guard generic, replay
    .if .LIsEntry
    addq $.LFrame, .LTop(%rsi)
    .endif
    movq $0, .LHolder(%rsi)
    cmpq $0, .LDeferred(%rsi)
    ftrace_registers 0
    jne \replay
    .if .LIsEntry
    pop %rcx
    .cfi_adjust_cfa_offset -8
    ret
    .cfi_adjust_cfa_offset 8
    ftrace_prepare_frame_rarely
    .else
    ret
    .endif
8:  movq $0, .LHolder(%rsi)
9:  ftrace_registers 0
    jmp \generic
    .endm)");
