// The hand-written stubs for the log, a recording or --ftrace-last, where that is the only output.
#pragma once

#include "ftrace/arch/x86_64/tuned_parts.h"

// clang-format off
#define FTRACE_IMPORT_RECORDING()                                                                  \
  FTRACE_IMPORT(DueAt); FTRACE_IMPORT(Events); FTRACE_IMPORT(EventsLimit); FTRACE_IMPORT(Block);   \
  FTRACE_IMPORT(LastTicks); FTRACE_IMPORT(AdvanceHead); FTRACE_IMPORT(Id); FTRACE_IMPORT(Watched); \
  FTRACE_IMPORT(MinTicks); FTRACE_IMPORT(LatestWait); FTRACE_IMPORT(FrameStart);                   \
  FTRACE_IMPORT(FrameRewind)
// clang-format on

// The first is RecordWriter::can_put_entry() and put_entry(), for a frame that has been prepared.
// The second puts an exit at the cursor in %rdx. format/recording.h has the events' bits.
asm(R"(
    .macro ftrace_record_entry has_min
    mov .LEvents(%rsi), %r8
    cmp .LEventsLimit(%rsi), %r8
    jae 8f
    sub .LLastTicks(%rsi), %rax
    .if \has_min; jb 8f; .else; cmp $1 << 14, %rax; jae 8f; .endif
    add %rax, .LLastTicks(%rsi)
    mov .LId(%rcx), %ecx
    shl $10, %ecx
    sar $3, %edx
    lea 1(%rcx, %rdx), %ecx
    shl $16, %rcx
    .if \has_min
    add $2, %rcx
    mov %rcx, 12(%r8)
    mov %rax, 4(%r8)
    movl $.LAdvanceHead, (%r8)
    lea 18(%r8), %rax
    sub .LBlock(%rsi), %r8
    mov %r8d, .LFrame + .LFrameRewind(%rdi)
    .else
    lea 2(%rcx, %rax, 4), %rcx
    mov %rcx, (%r8)
    lea 6(%r8), %rax
    .endif
    mov %rax, .LEvents(%rsi)
    .endm

    .macro ftrace_record_exit delta, delta32
    add \delta, .LLastTicks(%rsi)
    lea 1(\delta, \delta), \delta32
    mov \delta32, (%rdx)
    add $2, %rdx
    mov %rdx, .LEvents(%rsi)
    .endm)");

namespace ftrace::arch {

// It copies text through %xmm15, with an encoding that leaves the upper lanes as they are.
template <typename Layout, size_t kKey, bool kIsTimed, Stub* kGeneric>
[[gnu::naked, gnu::aligned(64)]] void log_entry_stub() {
  // clang-format off
  FTRACE_IMPORT(Name); FTRACE_IMPORT(NameBytes);
  FTRACE_IMPORT(Cursor); FTRACE_IMPORT(Limit); FTRACE_IMPORT(Tables); FTRACE_IMPORT(Prefix);
  FTRACE_IMPORT(WindowStart); FTRACE_IMPORT(WindowTicks); FTRACE_IMPORT(WindowScale);
  FTRACE_IMPORT(WindowLast); FTRACE_IMPORT(ScaleBits);
  FTRACE_IMPORT(StackText); FTRACE_IMPORT(StackLimit);
  FTRACE_IMPORT(TimeEnd); FTRACE_IMPORT(IndentStart); FTRACE_IMPORT(MaxIndent);
  // clang-format on
  FTRACE_HOLD_GUARD(true, kIsTimed);
  FTRACE_PREPARE_FRAME(1);
  asm(R"(
    .macro copy_chunk from, to
    movups \from, %%xmm15; movups %%xmm15, \to
    movups 16 + \from, %%xmm15; movups %%xmm15, 16 + \to
    .endm
    .if %c0                             # LogWriter::can_put_entry()
    sub .LWindowStart(%%rsi), %%rax
    cmp .LWindowTicks(%%rsi), %%rax
    jae 8f
    imul .LWindowScale(%%rsi), %%rax
    shr $.LScaleBits, %%rax             # Nanoseconds into the window.
    .endif
    cmp $.LStackLimit, %%r8d
    jae 8f
    mov .LCursor(%%rsi), %%rdx
    cmp .LLimit(%%rsi), %%rdx
    jae 8f
    add .LTables(%%rsi), %%r8
    mov .LStackText(%%r8), %%r8
    test %%r8, %%r8
    jz 8f
    sub .LFloor(%%rsi), %%rdi
    cmp $.LMaxIndent * .LFrame, %%rdi
    ja 8f

    mov %%r8, .LIndentStart - 8(%%rdx)  # LogWriter::put_entry()
    shr $5, %%edi
    add %%rdx, %%rdi
    movups %%xmm15, -64(%%rsp)
    copy_chunk .LPrefix(%%rsi), 0(%%rdx)
    copy_chunk .LName(%%rcx), .LIndentStart(%%rdi)
    movzwl .LNameBytes(%%rcx), %%r8d
    cmp $32, %%r8d
    ja 4f
3:  movups -64(%%rsp), %%xmm15
    movb $10, .LIndentStart(%%rdi, %%r8)
    lea .LIndentStart + 1(%%rdi, %%r8), %%r8
    .if %c0
    mov %%rax, .LWindowLast(%%rsi)
    imul $4294968, %%rax, %%rdi         # 2^32 / 1000, which is exact below a million.
    shr $32, %%rdi
    imul $-1000, %%edi, %%ecx
    add %%ecx, %%eax
    mov .LTables(%%rsi), %%rcx
    mov (%%rcx, %%rdi, 4), %%edi
    mov (%%rcx, %%rax, 4), %%eax
    mov %%edi, .LTimeEnd - 8(%%rdx)
    mov %%eax, .LTimeEnd - 4(%%rdx)
    .else
    movb $48, .LTimeEnd - 1(%%rdx)
    .endif
    mov %%r8, .LCursor(%%rsi))" ::"i"(int{kIsTimed}));
  FTRACE_RELEASE_GUARD(true, kGeneric);
  asm(R"(
4:  dec %r8d                            # The rest of a long name, from its end.
    and $-32, %r8d
0:  copy_chunk ".LName(%rcx, %r8) ", ".LIndentStart(%rdi, %r8) "
    sub $32, %r8d
    jnz 0b
    movzwl .LNameBytes(%rcx), %r8d
    jmp 3b
    .purgem copy_chunk)");
}

// LastWriter::put_entry()
template <typename Layout, size_t kKey, Stub* kGeneric>
[[gnu::naked, gnu::aligned(64)]] void last_entry_stub() {
  // clang-format off
  FTRACE_IMPORT(LastEntries); FTRACE_IMPORT(LastMask); FTRACE_IMPORT(LastCount);
  // clang-format on
  FTRACE_HOLD_GUARD(true, true);
  FTRACE_PREPARE_FRAME(1);
  asm(R"(
    mov .LLastCount(%rsi), %rdx
    and .LLastMask(%rsi), %rdx
    imul $24, %rdx
    add .LLastEntries(%rsi), %rdx
    sub .LFloor(%rsi), %rdi
    shr $6, %rdi
    mov %rcx, (%rdx)
    mov %rax, 8(%rdx)
    mov %r8d, 16(%rdx)
    mov %edi, 20(%rdx)
    incq .LLastCount(%rsi))");
  FTRACE_RELEASE_GUARD(true, kGeneric);
}

template <typename Layout, size_t kKey, bool kHasMin, Stub* kGeneric>
[[gnu::naked, gnu::aligned(64)]] void record_entry_stub() {
  FTRACE_IMPORT_RECORDING();
  FTRACE_HOLD_GUARD(true, true);
  FTRACE_PREPARE_FRAME(0);
  asm(R"(
    cmp .LDueAt(%%rsi), %%rax
    jae 8f
    mov %%rax, .LFrame + .LFrameStart(%%rdi)
    ftrace_record_entry %c0)" ::"i"(int{kHasMin}));
  FTRACE_RELEASE_GUARD(true, kGeneric);
}

// RecordWriter::room_for_exit() and put_exit(), for the top call and each that has jumped to it.
template <typename Layout, size_t kKey, bool kHasMin, Stub* kGeneric>
[[gnu::naked, gnu::aligned(64)]] void record_exit_stub() {
  FTRACE_IMPORT_RECORDING();
  FTRACE_HOLD_GUARD(false, true);
  asm(R"(
    mov .LTop(%%rsi), %%rdi
    cmp %%rsp, .LFrameStackPointer(%%rdi)
    jne 8f
    cmp .LDueAt(%%rsi), %%rax
    jae 8f
    cmp %%rsp, .LWatched(%%rsi)
    je 8f
    .if %c0
    sub .LMinTicks(%%rsi), %%rax        # A short call began after this.
    mov %%rax, -40(%%rsp)
1:  mov .LFrameRewind(%%rdi), %%edx
    cmp .LLatestWait(%%rsi), %%edx
    jbe 8f
    mov .LFrameStart(%%rdi), %%rax
    cmp -40(%%rsp), %%rax
    jle 8f
    sub $.LFrame, %%rdi
    mov %%rdi, .LTop(%%rsi)
    add .LBlock(%%rsi), %%rdx
    sub 4(%%rdx), %%rax
    movw $0, (%%rdx)
    mov %%rdx, .LEvents(%%rsi)
    mov %%rax, .LLastTicks(%%rsi)
    cmp %%rsp, .LFrameStackPointer(%%rdi)
    je 1b
    .else
    sub .LLastTicks(%%rsi), %%rax
    cmp $1 << 15, %%rax
    jae 8f
1:  mov .LEvents(%%rsi), %%rdx
    cmp .LEventsLimit(%%rsi), %%rdx
    jae 8f
    sub $.LFrame, %%rdi
    mov %%rdi, .LTop(%%rsi)
    ftrace_record_exit %%rax, %%eax
    xor %%eax, %%eax
    cmp %%rsp, .LFrameStackPointer(%%rdi)
    je 1b
    .endif)" ::"i"(int{kHasMin}));
  FTRACE_RELEASE_GUARD(false, kGeneric);
}

}  // namespace ftrace::arch
