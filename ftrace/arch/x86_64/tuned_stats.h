// The hand-written stubs for --ftrace-stats, alone or with a recording that has no --ftrace-min.
#pragma once

#include "ftrace/arch/x86_64/tuned_outputs.h"

// StatsWriter::find_row(), from a Function to its row.
asm(R"(
    .macro ftrace_find_row function, id, row, missing
    movslq .LId(\function), \id
    cmp .LRowCount(%rsi), \id
    jae \missing
    mov .LRows(%rsi), \row
    mov (\row, \id, 8), \row
    test \row, \row
    jz \missing
    .endm)");

namespace ftrace::arch {

// StatsWriter::can_put_entry() and put_entry()
template <typename Layout, size_t kKey, bool kRecords, Stub* kGeneric>
[[gnu::naked, gnu::aligned(64)]] void stats_entry_stub() {
  // clang-format off
  FTRACE_IMPORT_RECORDING();
  FTRACE_IMPORT(Rows); FTRACE_IMPORT(RowCount); FTRACE_IMPORT(TracerTicks); FTRACE_IMPORT(RowCalls);
  FTRACE_IMPORT(RowTotal); FTRACE_IMPORT(FrameStatsStart); FTRACE_IMPORT(FrameTotalBefore);
  // clang-format on
  FTRACE_HOLD_GUARD(true, true);
  FTRACE_PREPARE_FRAME(0);
  asm(R"(
    cmp .LDueAt(%%rsi), %%rax
    jae 8f
    mov %%rax, .LFrame + .LFrameStart(%%rdi)
    .if %c0; mov %%rdx, -48(%%rsp); .endif
    ftrace_find_row %%rcx, %%rdx, %%r8, 8f
    mov .LRowTotal(%%r8), %%rdx
    mov %%rdx, .LFrame + .LFrameTotalBefore(%%rdi)
    mov %%rax, %%rdx
    sub .LTracerTicks(%%rsi), %%rdx
    mov %%rdx, .LFrame + .LFrameStatsStart(%%rdi)
    .if %c0
    mov -48(%%rsp), %%rdx
    mov %%r8, %%rdi
    ftrace_record_entry 0
    incq .LRowCalls(%%rdi)
    .else
    incq .LRowCalls(%%r8)
    .endif)" ::"i"(int{kRecords}));
  FTRACE_RELEASE_GUARD(true, kGeneric);
}

// StatsWriter::room_for_exit() and put_exit(), for the top call and each that has jumped to it.
template <typename Layout, size_t kKey, bool kRecords, Stub* kGeneric>
[[gnu::naked, gnu::aligned(64)]] void stats_exit_stub() {
  // clang-format off
  FTRACE_IMPORT_RECORDING();
  FTRACE_IMPORT(Rows); FTRACE_IMPORT(RowCount); FTRACE_IMPORT(TracerTicks); FTRACE_IMPORT(RowTotal);
  FTRACE_IMPORT(RowSelf); FTRACE_IMPORT(RowMax); FTRACE_IMPORT(RowOctaves); FTRACE_IMPORT(Floor);
  FTRACE_IMPORT(FrameFunction); FTRACE_IMPORT(FrameStatsStart); FTRACE_IMPORT(FrameTotalBefore);
  FTRACE_IMPORT(ShortTicks);
  // clang-format on
  FTRACE_HOLD_GUARD(false, true);
  asm(R"(
    mov .LTop(%%rsi), %%rdi
    cmp %%rsp, .LFrameStackPointer(%%rdi)
    jne 8f
    cmp .LDueAt(%%rsi), %%rax
    jae 8f
    .if %c0
    cmp %%rsp, .LWatched(%%rsi)
    je 8f
    mov %%rax, %%rdx
    sub .LLastTicks(%%rsi), %%rdx
    cmp $1 << 15, %%rdx
    jae 8f
    .endif
    mov %%r8, -40(%%rsp); mov %%rcx, -48(%%rsp); mov %%rax, -56(%%rsp)
1:  mov .LFrameFunction(%%rdi), %%rdx
    ftrace_find_row %%rdx, %%rdx, %%r8, 7f
    mov .LTracerTicks(%%rsi), %%rdx
    add .LFrameStatsStart(%%rdi), %%rdx
    sub %%rdx, %%rax                    # The duration.
    mov %%rax, %%rcx                    # StatsBuckets::bucket_of()
    or $16, %%rcx
    bsr %%rcx, %%rcx
    mov %%rax, %%rdx
    shl $4, %%rdx
    shr %%cl, %%rdx
    cmp $.LShortTicks, %%rax
    jae 6f
    shl $7, %%ecx
    add .LRowOctaves(%%r8), %%rcx
    cmpq $0, .LRowOctaves(%%r8)
    je 7f
    lea -4 * 128(%%rcx, %%rdx, 8), %%rcx
0:
    .if %c0
    mov .LEvents(%%rsi), %%rdx
    cmp .LEventsLimit(%%rsi), %%rdx
    jae 7f
    .endif
    sub $.LFrame, %%rdi
    mov %%rdi, .LTop(%%rsi)
    incq (%%rcx)
    .if %c0
    mov -56(%%rsp), %%rcx
    sub .LLastTicks(%%rsi), %%rcx
    ftrace_record_exit %%rcx, %%ecx
    .endif
    add %%rax, .LRowSelf(%%r8)
    mov .LFrame + .LFrameTotalBefore(%%rdi), %%rcx
    add %%rax, %%rcx
    mov %%rcx, .LRowTotal(%%r8)
    cmp .LRowMax(%%r8), %%rax
    ja 4f
2:  cmp .LFloor(%%rsi), %%rdi
    je 3f
    mov .LFrameFunction(%%rdi), %%rdx
    ftrace_find_row %%rdx, %%rdx, %%r8, 3f
    sub %%rax, .LRowSelf(%%r8)
3:  cmp %%rsp, .LFrameStackPointer(%%rdi)
    je 5f
    mov -40(%%rsp), %%r8; mov -48(%%rsp), %%rcx)" ::"i"(int{kRecords}));
  FTRACE_RELEASE_GUARD(false, kGeneric);
  asm(R"(
4:  mov %rax, .LRowMax(%r8)
    jmp 2b
5:  mov -56(%rsp), %rax
    jmp 1b
6:  cmp $60, %ecx                      # A long call. One that seems to end before its start is declined.
    jae 7f
    mov .LRowOctaves - 3 * 8(%r8, %rcx, 8), %rcx
    jrcxz 7f
    lea -128(%rcx, %rdx, 8), %rcx
    jmp 0b
7:  mov -40(%rsp), %r8; mov -48(%rsp), %rcx
    jmp 8b)");
}

}  // namespace ftrace::arch
