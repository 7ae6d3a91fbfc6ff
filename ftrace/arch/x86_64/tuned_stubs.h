// The hand-written stubs that report nothing to any output. They read only the resident trace,
// which is never unmapped, and so need no guard.
#pragma once

#include "ftrace/arch/x86_64/tuned_parts.h"

namespace ftrace::arch {

// The exit stub for a trace in which no output uses exits. With `kIsScoped`, it is the exit of a
// call that the scope hides, and one that is shown goes on to `kShown`.
//
// It undoes its one store if a signal handler has moved the top meanwhile. That is faster than
// cmpxchg.
template <typename Layout, size_t kKey, Stub* kGeneric, bool kIsScoped = false,
          Stub* kShown = kGeneric>
[[gnu::naked, gnu::aligned(64)]] void pop_stub() {
  // clang-format off
  FTRACE_IMPORT(Key); FTRACE_IMPORT(Top); FTRACE_IMPORT(Floor); FTRACE_IMPORT(Ceiling);
  FTRACE_IMPORT(Frame); FTRACE_IMPORT(FrameStackPointer); FTRACE_IMPORT(FrameTail);
  FTRACE_IMPORT(NearBytesInFiber); FTRACE_IMPORT(ReadableGap);
  // clang-format on
  asm("mov %rax, -8(%rsp); mov %rsi, -16(%rsp)");
  FTRACE_FIND_THREAD();
  asm(R"(
    mov %P0 + 8 * %c1(%%rip), %%rax
    cmp %%rax, .LKey(%%rsi)
    jne 9f
    mov .LTop(%%rsi), %%rax
3:  cmp %%rsp, .LFrameStackPointer(%%rax)
    jne 4f
1:  .if %c3
    cmp .LCeiling(%%rsi), %%rax
    jbe 2f
    .endif
    subq $.LFrame, .LTop(%%rsi)
    sub $.LFrame, %%rax
    cmp %%rax, .LTop(%%rsi)
    jne 8f
    cmp %%rsp, .LFrameStackPointer(%%rax)    # The rest of a chain of tail calls.
    je 1b
    mov -8(%%rsp), %%rax; mov -16(%%rsp), %%rsi
    ret
    .if %c3
2:  mov .LFloor(%%rsi), %%rax           # CallStack::begins_scope()
    cmp %%rsp, .LFrameStackPointer(%%rax)
    je 9f
    cmp %%rsp, .LFrame + .LFrameStackPointer(%%rax)
    je 9f
    mov -8(%%rsp), %%rax; mov -16(%%rsp), %%rsi
    jmp %P4
4:  jmp 9f
    .else
5:  mov -24(%%rsp), %%rdx
    jmp 9f
4:  cmp .LFloor(%%rsi), %%rax
    jbe 9f
    mov %%rdx, -24(%%rsp)
    mov %%rsp, %%rdx
    sub .LFrameStackPointer(%%rax), %%rdx
    ftrace_unless_over %%rax, %%rdx, 5b
    mov -24(%%rsp), %%rdx
    subq $.LFrame, .LTop(%%rsi)
    sub $.LFrame, %%rax
    cmp %%rax, .LTop(%%rsi)
    je 3b
    .endif
8:  addq $.LFrame, .LTop(%%rsi)
9:  mov -8(%%rsp), %%rax; mov -16(%%rsp), %%rsi
    jmp %P2)" ::"i"(Layout::kKeys),
      "i"(kKey), "i"(kGeneric), "i"(int{kIsScoped}), "i"(kShown));
}

// A return site. Most often its callee has had an exit of its own, and the top call is its caller,
// whose frame is seldom large. This handles that case with no guard, and leaves the rest to
// `kNext`.
template <typename Layout, size_t kKey, Stub* kNext>
[[gnu::naked, gnu::aligned(16)]] void passing_site_stub() {
  // clang-format off
  FTRACE_IMPORT(Key); FTRACE_IMPORT(Top); FTRACE_IMPORT(FrameStackPointer);
  // clang-format on
  asm("mov %rax, -8(%rsp); mov %rsi, -16(%rsp)");
  FTRACE_FIND_THREAD();
  asm(R"(
    mov %P0 + 8 * %c1(%%rip), %%rax
    cmp %%rax, .LKey(%%rsi)
    jne 9f
    mov .LTop(%%rsi), %%rax
    mov .LFrameStackPointer(%%rax), %%rax
    sub %%rsp, %%rax
    cmp $2048, %%rax
    jae 9f
    mov -8(%%rsp), %%rax; mov -16(%%rsp), %%rsi
    ret
9:  mov -8(%%rsp), %%rax; mov -16(%%rsp), %%rsi
    jmp %P2)" ::"i"(Layout::kKeys),
      "i"(kKey), "i"(kNext));
}

}  // namespace ftrace::arch
