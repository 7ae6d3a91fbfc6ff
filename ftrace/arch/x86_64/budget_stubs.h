// The stubs that stand in front of the usual ones under --ftrace-budget. They see to the sleds of
// dropped functions, and so have to be far cheaper than tracing is. They take no guard: each count
// is one instruction, and all that they touch stays mapped for good.
#pragma once

#include "ftrace/arch/x86_64/tuned_parts.h"

namespace ftrace::arch {

// Meter::hide(), and then the count of a call that is traced. That goes on to the stub whose
// address is in `*kUsual`. If a sample is due, either kind goes to `kSample`.
template <typename Layout, size_t kKey, const uintptr_t* kUsual, Stub* kSample, Stub* kGeneric>
[[gnu::naked, gnu::aligned(16)]] void counting_stub() {
  // clang-format off
  FTRACE_IMPORT(Key); FTRACE_IMPORT(Id); FTRACE_IMPORT(Counters); FTRACE_IMPORT(CounterCount);
  FTRACE_IMPORT(CounterShift); FTRACE_IMPORT(Hidden); FTRACE_IMPORT(Shown); FTRACE_IMPORT(HidesUntil);
  FTRACE_IMPORT(IsShown); FTRACE_IMPORT(PassesLeft); FTRACE_IMPORT(ShownLeft); FTRACE_IMPORT(Counted);
  // clang-format on
  asm(".cfi_adjust_cfa_offset 8; mov %rax, -8(%rsp); mov %rsi, -16(%rsp)");
  FTRACE_FIND_THREAD();
  asm(R"(
    mov %P0 + 8 * %c1(%%rip), %%rax
    cmp %%rax, .LKey(%%rsi)
    jne 9f
    mov .LId(%%rcx), %%eax
    cmp .LCounterCount(%%rsi), %%eax
    jae 9f
    shl $.LCounterShift, %%rax
    add .LCounters(%%rsi), %%rax
    cmpb $0, .LIsShown(%%rax)
    jne 1f
    mov %%rdx, -24(%%rsp)
    mov .LHidden(%%rax), %%edx
    cmp .LHidesUntil(%%rax), %%edx
    mov -24(%%rsp), %%rdx
    jns 2f
    incl .LHidden(%%rax)
    decq .LPassesLeft(%%rsi)
    mov -8(%%rsp), %%rax; mov -16(%%rsp), %%rsi
    pop %%rcx
    .cfi_adjust_cfa_offset -8
    ret
    .cfi_adjust_cfa_offset 8
1:  decq .LShownLeft(%%rsi)
    js 2f
    incl .LShown(%%rax)
    mov %%rcx, .LCounted(%%rsi)
    mov -8(%%rsp), %%rax; mov -16(%%rsp), %%rsi
    notrack jmp *%P2(%%rip)
2:  mov -8(%%rsp), %%rax; mov -16(%%rsp), %%rsi
    jmp %P3
9:  mov -8(%%rsp), %%rax; mov -16(%%rsp), %%rsi
    jmp %P4)" ::"i"(Layout::kKeys),
      "i"(kKey), "i"(kUsual), "i"(kSample), "i"(kGeneric));
}

// An exit or a tail jump. Below the top call, it can only be that of a call which was not traced,
// and it passes; now and then it goes to the generic path as an event of no kind. Any other goes on
// to `*kUsual`. An exit at or above Meter::stop_at goes to `kStop` first, and so does a jump at or
// above Meter::exits_below.
template <typename Layout, size_t kKey, bool kHasOperand, const uintptr_t* kUsual, Stub* kStop,
          Stub* kGeneric>
[[gnu::naked, gnu::aligned(16)]] void passing_stub() {
  // clang-format off
  FTRACE_IMPORT(Key); FTRACE_IMPORT(Top); FTRACE_IMPORT(FrameStackPointer); FTRACE_IMPORT(NearBytes);
  FTRACE_IMPORT(ReadableGap); FTRACE_IMPORT(HomeBottom); FTRACE_IMPORT(PassesLeft);
  FTRACE_IMPORT(StopAt); FTRACE_IMPORT(ExitsBelow);
  // clang-format on
  asm(".cfi_adjust_cfa_offset 8 * %c0; mov %%rax, -8(%%rsp); mov %%rsi, -16(%%rsp)" ::"i"(
      int{kHasOperand}));
  FTRACE_FIND_THREAD();
  asm(R"(
    mov %P0 + 8 * %c1(%%rip), %%rax
    cmp %%rax, .LKey(%%rsi)
    jne 9f
    .if %c2 == 0
    cmp .LStopAt(%%rsi), %%rsp
    .else
    lea 8(%%rsp), %%rax
    cmp .LExitsBelow(%%rsi), %%rax
    .endif
    jae 3f
    mov .LTop(%%rsi), %%rax
    mov .LFrameStackPointer(%%rax), %%rax
    .if %c2; sub $8, %%rax; .endif
    sub %%rsp, %%rax
    jbe 2f
    cmp .LNearBytes(%%rsi), %%rax
    jae 4f
1:  decq .LPassesLeft(%%rsi)
    mov -8(%%rsp), %%rax; mov -16(%%rsp), %%rsi
    js %P6
    .if %c2; pop %%rcx; .endif
    .cfi_adjust_cfa_offset -8 * %c2
    ret
    .cfi_adjust_cfa_offset 8 * %c2
2:  mov -8(%%rsp), %%rax; mov -16(%%rsp), %%rsi
    notrack jmp *%P3(%%rip)
3:  mov -8(%%rsp), %%rax; mov -16(%%rsp), %%rsi
    jmp %P4
4:  cmpq $0, .LReadableGap(%%rsi)       # Far below the top call, but surely on the same stack.
    je 9f
    cmp .LHomeBottom(%%rsi), %%rsp
    jae 1b
9:  mov -8(%%rsp), %%rax; mov -16(%%rsp), %%rsi
    jmp %P5)" ::"i"(Layout::kKeys),
      "i"(kKey), "i"(int{kHasOperand}), "i"(kUsual), "i"(kStop), "i"(kGeneric),
      "i"(generic_stub<kHasOperand, 0>));
}

// Goes on to the stub whose address is there.
template <bool kHasOperand, const uintptr_t* kNext>
[[gnu::naked]] void relay_stub() {
  asm(".cfi_adjust_cfa_offset 8 * %c0; notrack jmp *%P1(%%rip)" ::"i"(int{kHasOperand}),
      "i"(kNext));
}

}  // namespace ftrace::arch
