// The hand-written stubs for functions that have values, where a recording is the only output. They
// serve the values that lie in general registers, and leave any other step to the generic path.
//
// The data are written first, at their place beyond the end of the block's events. They become a
// record once the event is certain.
#pragma once

#include "ftrace/arch/x86_64/tuned_outputs.h"

// clang-format off
#define FTRACE_IMPORT_VALUES()                                                                     \
  FTRACE_IMPORT_RECORDING(); FTRACE_IMPORT(Probes);                                                \
  FTRACE_IMPORT(ProbePageBits); FTRACE_IMPORT(Probe); FTRACE_IMPORT(EntrySteps);                   \
  FTRACE_IMPORT(ExitSteps); FTRACE_IMPORT(DataRoom); FTRACE_IMPORT(Arguments);                     \
  FTRACE_IMPORT(Results); FTRACE_IMPORT(Ceiling); FTRACE_IMPORT(FrameFunction)
// clang-format on

// The registers lie at the bottom of the red zone, as a value plan numbers them.
asm(R"(
    .set .LRegisters, -128
    .set .LDataEnd, -56

    .macro ftrace_put_registers function, steps, ahead
    mov .LId(\function), %eax           # ProbeTable::of()
    mov .LProbes(%rsi), %rdx
    mov %eax, %edi
    shr $.LProbePageBits, %edi
    mov (%rdx, %rdi, 8), %rdi
    test %rdi, %rdi
    jz 8f
    and $(1 << .LProbePageBits) - 1, %eax
    imul $.LProbe, %eax
    mov (%rdi, %rax), %rdi
    test %rdi, %rdi
    jz 8f
    mov \steps(%rdi), %rdi
    test %rdi, %rdi
    jz 8f
    mov .LEvents(%rsi), %rdx
    lea .LDataRoom(%rdx), %rax
    cmp .LEventsLimit(%rsi), %rax
    jae 8f
    add $\ahead, %rdx
    cmpb $0, (%rdi)                     # Op::kEnd
    je 21f
20: movzbl 2(%rdi), %eax                # Step::a
    mov .LRegisters(%rsp, %rax, 8), %rax
    mov %rax, 1(%rdx)
    movzbl 1(%rdi), %eax                # Step::put
    mov %al, (%rdx)
    lea 1(%rdx, %rax), %rdx
    add $8, %rdi
    cmpb $0, (%rdi)
    jne 20b
21: mov %rdx, .LDataEnd(%rsp)
    rdtsc
    shl $32, %rdx
    or %rdx, %rax
    cmp .LDueAt(%rsi), %rax
    jae 8f
    .endm

    .macro ftrace_commit_data kind
    mov .LEvents(%rsi), %rdx            # EventEncoder::commit_control()
    mov .LDataEnd(%rsp), %rax
    movl $0, (%rax)
    sub %edx, %eax
    sub $3, %eax
    and $-2, %eax
    jz 22f
    mov %ax, 2(%rdx)
    movw $\kind, (%rdx)
    lea 4(%rdx, %rax), %rdx
    mov %rdx, .LEvents(%rsi)
22:
    .endm)");

namespace ftrace::arch {

template <typename Layout, size_t kKey, Stub* kGeneric>
[[gnu::naked, gnu::aligned(16)]] void values_entry_stub() {
  FTRACE_IMPORT_VALUES();
  asm(R"(
    .cfi_adjust_cfa_offset 8
    mov %rax, .LRegisters(%rsp)
    mov %rdi, .LRegisters + 16(%rsp)
    mov %rsi, .LRegisters + 24(%rsp)
    mov %rdx, .LRegisters + 32(%rsp)
    mov %r8, .LRegisters + 48(%rsp)
    mov %r9, .LRegisters + 56(%rsp)
    .cfi_adjust_cfa_offset -8)");
  FTRACE_HOLD_GUARD(true, false);
  asm(R"(
    mov (%rsp), %rax
    mov %rax, .LRegisters + 40(%rsp)
    ftrace_put_registers %rcx, .LEntrySteps, 10)");
  FTRACE_PREPARE_FRAME(0);
  asm(R"(
    mov %rax, .LFrame + .LFrameStart(%rdi)
    ftrace_record_entry 0
    ftrace_commit_data .LArguments)");
  FTRACE_RELEASE_GUARD(true, kGeneric);
}

// It declines a hidden call, and a tail call, whose caller ends with it.
template <typename Layout, size_t kKey, Stub* kGeneric>
[[gnu::naked, gnu::aligned(16)]] void values_exit_stub() {
  FTRACE_IMPORT_VALUES();
  asm("mov %rax, .LRegisters(%rsp); mov %rdx, .LRegisters + 32(%rsp)");
  FTRACE_HOLD_GUARD(false, false);
  asm(R"(
    mov .LTop(%rsi), %rdi
    cmp %rsp, .LFramePointer(%rdi)
    jne 8f
    cmp %rsp, .LFramePointer - .LFrame(%rdi)
    je 8f
    cmp .LCeiling(%rsi), %rdi
    ja 8f
    cmp %rsp, .LWatched(%rsi)
    je 8f
    mov .LFrameFunction(%rdi), %rdi
    ftrace_put_registers %rdi, .LExitSteps, 4
    sub .LLastTicks(%rsi), %rax
    cmp $1 << 15, %rax
    jae 8f
    mov %rax, %rdi
    ftrace_commit_data .LResults
    subq $.LFrame, .LTop(%rsi)
    ftrace_record_exit %rdi, %edi)");
  FTRACE_RELEASE_GUARD(false, kGeneric);
}

}  // namespace ftrace::arch
