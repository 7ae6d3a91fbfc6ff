// The hand-written stubs for functions that have values, where a recording is the only output. They
// serve the values that lie in general registers, and leave any other step to the generic path.
#pragma once

#include "ftrace/arch/x86_64/tuned_outputs.h"

// clang-format off
#define FTRACE_IMPORT_VALUES()                                                                     \
  FTRACE_IMPORT_RECORDING(); FTRACE_IMPORT(Probes);                                                \
  FTRACE_IMPORT(ProbePageBits); FTRACE_IMPORT(Probe); FTRACE_IMPORT(EntryPuts);                    \
  FTRACE_IMPORT(ExitPuts); FTRACE_IMPORT(Arguments); FTRACE_IMPORT(Results);                       \
  FTRACE_IMPORT(Ceiling); FTRACE_IMPORT(FrameFunction)
// clang-format on

// The first finds the function's RegisterPuts and room for them, and leaves the time in %rax. The
// second puts their record at the cursor in %rax, and moves that on. It uses %rdi and %rdx.
asm(R"(
    .set .LValues, -56

    .macro ftrace_find_puts function, puts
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
    mov %rdi, .LValues(%rsp)
    mov \puts(%rdi), %eax               # RegisterPuts::record_bytes
    add .LEvents(%rsi), %rax
    cmp .LEventsLimit(%rsi), %rax
    jae 8f
    rdtsc
    shl $32, %rdx
    or %rdx, %rax
    cmp .LDueAt(%rsi), %rax
    jae 8f
    .endm

    .macro ftrace_put_registers puts, kind
    mov .LValues(%rsp), %rdi
    cmpl $0, \puts(%rdi)
    je 22f
20: movsbq \puts + 9(%rdi), %rdx        # Put::place
    mov (%rsp, %rdx), %rdx
    mov %rdx, 5(%rax)
    movzbl \puts + 8(%rdi), %edx        # Put::bytes
    mov %dl, 4(%rax)
    lea 1(%rax, %rdx), %rax
    add $2, %rdi
    cmpb $0, \puts + 8(%rdi)
    jne 20b
    movl $0, 4(%rax)                    # EventEncoder::commit_control()
    mov .LValues(%rsp), %rdi
    mov .LEvents(%rsi), %rax
    mov \puts + 4(%rdi), %edx           # RegisterPuts::head
    or $\kind, %edx
    mov %edx, (%rax)
    mov \puts(%rdi), %edx
    add %rdx, %rax
    mov %rax, .LEvents(%rsi)
22:
    .endm)");

namespace ftrace::arch {

template <typename Layout, size_t kKey, Stub* kGeneric>
[[gnu::naked, gnu::aligned(16)]] void values_entry_stub() {
  FTRACE_IMPORT_VALUES();
  FTRACE_HOLD_GUARD(true, false);
  asm("mov %r9, -48(%rsp); ftrace_find_puts %rcx, .LEntryPuts");
  FTRACE_PREPARE_FRAME(0);
  asm(R"(
    mov %rax, .LFrame + .LFrameStart(%rdi)
    ftrace_record_entry 0
    ftrace_put_registers .LEntryPuts, .LArguments)");
  FTRACE_RELEASE_GUARD(true, kGeneric);
}

// It declines a hidden call, and a tail call, whose caller ends with it.
template <typename Layout, size_t kKey, Stub* kGeneric>
[[gnu::naked, gnu::aligned(16)]] void values_exit_stub() {
  FTRACE_IMPORT_VALUES();
  FTRACE_HOLD_GUARD(false, false);
  asm(R"(
    mov .LTop(%rsi), %rdi
    cmp %rsp, .LFrameStackPointer(%rdi)
    jne 8f
    cmp %rsp, .LFrameStackPointer - .LFrame(%rdi)
    je 8f
    cmp .LCeiling(%rsi), %rdi
    ja 8f
    cmp %rsp, .LWatched(%rsi)
    je 8f
    mov .LFrameFunction(%rdi), %rdi
    ftrace_find_puts %rdi, .LExitPuts
    sub .LLastTicks(%rsi), %rax
    cmp $1 << 15, %rax
    jae 8f
    mov %rax, -48(%rsp)
    mov .LEvents(%rsi), %rax
    ftrace_put_registers .LExitPuts, .LResults
    mov %rax, %rdx
    mov -48(%rsp), %rdi
    subq $.LFrame, .LTop(%rsi)
    ftrace_record_exit %rdi, %edi)");
  FTRACE_RELEASE_GUARD(false, kGeneric);
}

}  // namespace ftrace::arch
