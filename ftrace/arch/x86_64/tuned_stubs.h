// The stubs that are written by hand. The log, for one, is a third slower with compiled ones.
// They save a call, keep their few registers in the red zone, and copy text through %xmm15.
//
// Each does what ThreadTrace::try_enter() or try_leave() does, and goes on to the generic stub
// where those return false. `Layout` has the offsets and the constants that they use.
#pragma once

#include "ftrace/arch/x86_64/stubs.h"

// Makes Layout::kName known to the assembler as .LName. A naked function can call nothing, not even
// inline, so these are macros.
#define FTRACE_IMPORT(name) asm(".set .L" #name ", %c0" ::"i"(Layout::k##name))

// Leaves the Thread in %rsi, or goes to 9.
#define FTRACE_FIND_THREAD()                                                  \
  asm("mov __ftrace_thread@gottpoff(%%rip), %%rsi; mov %%fs:8(%%rsi), %%rax;" \
      "mov %%fs:(%%rsi), %%rsi; sub %%rsi, %%rax; cmp $%c0, %%rax; jne 9f" ::"i"(Layout::kSeal))

namespace ftrace::arch {

// The exit where no output hears of exits. With `kIsScoped`, it is the exit of a call that the
// scope hides, and one that is shown goes on to `kShown`.
//
// It needs no guard. It reads only the resident trace, and takes its one store back if a signal
// handler has moved the top meanwhile. That is faster than cmpxchg.
template <typename Layout, size_t kKey, Stub* kGeneric, bool kIsScoped = false,
          Stub* kShown = kGeneric>
[[gnu::naked, gnu::aligned(64)]] void pop_stub() {
  // clang-format off
  FTRACE_IMPORT(Key); FTRACE_IMPORT(Top); FTRACE_IMPORT(Floor); FTRACE_IMPORT(Ceiling);
  FTRACE_IMPORT(Frame); FTRACE_IMPORT(FramePointer); FTRACE_IMPORT(FrameTail);
  FTRACE_IMPORT(NearBytesInFiber);
  // clang-format on
  asm("mov %rax, -8(%rsp); mov %rsi, -16(%rsp)");
  FTRACE_FIND_THREAD();
  asm(R"(
    mov %P0 + 8 * %c1(%%rip), %%rax
    cmp %%rax, .LKey(%%rsi)
    jne 9f
    mov .LTop(%%rsi), %%rax
3:  cmp %%rsp, .LFramePointer(%%rax)
    jne 4f
1:  .if %c3
    cmp .LCeiling(%%rsi), %%rax
    jbe 2f
    .endif
    subq $.LFrame, .LTop(%%rsi)
    sub $.LFrame, %%rax
    cmp %%rax, .LTop(%%rsi)
    jne 8f
    cmp %%rsp, .LFramePointer(%%rax)    # The rest of a chain of tail calls.
    je 1b
    mov -8(%%rsp), %%rax; mov -16(%%rsp), %%rsi
    ret
    .if %c3
2:  mov .LFloor(%%rsi), %%rax           # CallStack::begins_scope()
    cmp %%rsp, .LFramePointer(%%rax)
    je 9f
    cmp %%rsp, .LFrame + .LFramePointer(%%rax)
    je 9f
    mov -8(%%rsp), %%rax; mov -16(%%rsp), %%rsi
    jmp %P4
4:  jmp 9f
    .else
4:  ja 9f                               # A call just below, which has jumped away, is over.
    cmpq $0, .LFrameTail(%%rax)
    je 9f
    mov %%rax, -24(%%rsp)
    mov .LFramePointer(%%rax), %%rax
    add $.LNearBytesInFiber, %%rax
    cmp %%rsp, %%rax
    jbe 9f
    mov -24(%%rsp), %%rax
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
// whose frame is seldom large. This sees to that case with no guard, and leaves the rest to
// `kNext`.
template <typename Layout, size_t kKey, Stub* kNext>
[[gnu::naked, gnu::aligned(16)]] void passing_site_stub() {
  // clang-format off
  FTRACE_IMPORT(Key); FTRACE_IMPORT(Top); FTRACE_IMPORT(FramePointer);
  // clang-format on
  asm("mov %rax, -8(%rsp); mov %rsi, -16(%rsp)");
  FTRACE_FIND_THREAD();
  asm(R"(
    mov %P0 + 8 * %c1(%%rip), %%rax
    cmp %%rax, .LKey(%%rsi)
    jne 9f
    mov .LTop(%%rsi), %%rax
    mov .LFramePointer(%%rax), %%rax
    sub %%rsp, %%rax
    cmp $2048, %%rax
    jae 9f
    mov -8(%%rsp), %%rax; mov -16(%%rsp), %%rsi
    ret
9:  mov -8(%%rsp), %%rax; mov -16(%%rsp), %%rsi
    jmp %P2)" ::"i"(Layout::kKeys),
      "i"(kKey), "i"(kNext));
}

// The entry where the log is the only output. The stack holds the program's %rcx, the sled's return
// address and the function's. %rcx is the Function, %rsi the Thread and %rdi the top Frame.
template <typename Layout, size_t kKey, bool kIsTimed, Stub* kGeneric, Stub* kReplay>
[[gnu::naked, gnu::aligned(64)]] void log_entry_stub() {
  // clang-format off
  FTRACE_IMPORT(Holder); FTRACE_IMPORT(Key); FTRACE_IMPORT(Deferred); FTRACE_IMPORT(Top);
  FTRACE_IMPORT(Frame); FTRACE_IMPORT(FramePointer);
  FTRACE_IMPORT(Floor); FTRACE_IMPORT(Ceiling); FTRACE_IMPORT(NearBytes);
  FTRACE_IMPORT(ReadableGap); FTRACE_IMPORT(NearBytesInFiber); FTRACE_IMPORT(CodeBytes);
  FTRACE_IMPORT(MaxTailChain); FTRACE_IMPORT(AnyTarget);
  FTRACE_IMPORT(FrameReturn); FTRACE_IMPORT(FrameFunction); FTRACE_IMPORT(FrameTail);
  FTRACE_IMPORT(FrameStack);
  FTRACE_IMPORT(Address); FTRACE_IMPORT(IsPart); FTRACE_IMPORT(SymbolHash);
  FTRACE_IMPORT(Name); FTRACE_IMPORT(NameBytes);
  FTRACE_IMPORT(Cursor); FTRACE_IMPORT(Limit); FTRACE_IMPORT(Tables); FTRACE_IMPORT(Prefix);
  FTRACE_IMPORT(WindowStart); FTRACE_IMPORT(WindowTicks); FTRACE_IMPORT(WindowScale);
  FTRACE_IMPORT(WindowLast); FTRACE_IMPORT(ScaleBits);
  FTRACE_IMPORT(StackText); FTRACE_IMPORT(StackLimit);
  FTRACE_IMPORT(TimeEnd); FTRACE_IMPORT(IndentStart); FTRACE_IMPORT(MaxIndent);
  // clang-format on
  asm(R"(
    .cfi_adjust_cfa_offset 8
    .macro registers saves
    .set .Lslot, 0
    .irp register, %rax, %rdx, %rsi, %rdi, %r8
    .set .Lslot, .Lslot - 8
    .if \saves; mov \register, .Lslot(%rsp); .else; mov .Lslot(%rsp), \register; .endif
    .endr
    .endm
    .macro copy_chunk from, to
    movups \from, %xmm15; movups %xmm15, \to
    movups 16 + \from, %xmm15; movups %xmm15, 16 + \to
    .endm
    registers 1)");
  FTRACE_FIND_THREAD();
  asm(R"(
    cmpq $0, .LHolder(%%rsi)            # ReentryGuard::try_hold()
    jne 9f
    mov %%rsp, .LHolder(%%rsi)
    mov %P3 + 8 * %c4(%%rip), %%rax
    cmp %%rax, .LKey(%%rsi)
    jne 8f
    .if %c2
    rdtsc
    shl $32, %%rdx
    or %%rdx, %%rax
    sub .LWindowStart(%%rsi), %%rax
    cmp .LWindowTicks(%%rsi), %%rax
    jae 8f
    imul .LWindowScale(%%rsi), %%rax
    shr $.LScaleBits, %%rax             # Nanoseconds into the window.
    .endif

    mov .LTop(%%rsi), %%rdi              # CallStack::prepare()
1:  lea 16(%%rsp), %%r8
    mov .LFramePointer(%%rdi), %%rdx
    sub %%r8, %%rdx                     # The gap to the top frame, less 8.
    cmp .LReadableGap(%%rsi), %%rdx
    jae 5f
11: mov 8(%%r8, %%rdx), %%r8
    cmp %%r8, .LFrameReturn(%%rdi)
    jne 8f
2:  cmp .LCeiling(%%rsi), %%rdi
    jae 8f
    cmpb $0, .LIsPart(%%rcx)
    jne 7f
10: lea 8(%%rsp), %%r8
    mov %%r8, .LFrame + .LFramePointer(%%rdi)
    mov 16(%%rsp), %%r8
    mov %%r8, .LFrame + .LFrameReturn(%%rdi)
    mov %%rcx, .LFrame + .LFrameFunction(%%rdi)
    movq $0, .LFrame + .LFrameTail(%%rdi)
    mov .LFrameStack(%%rdi), %%r8d
    lea 8(%%r8, %%rdx), %%r8d
    mov %%r8d, .LFrame + .LFrameStack(%%rdi)

    cmp $.LStackLimit, %%r8d            # LogWriter::can_put_entry()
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
    movups %%xmm15, -64(%%rsp)          # This encoding leaves the upper lanes as they are.
    copy_chunk .LPrefix(%%rsi), 0(%%rdx)
    copy_chunk .LName(%%rcx), .LIndentStart(%%rdi)
    movzwl .LNameBytes(%%rcx), %%r8d
    cmp $32, %%r8d
    ja 4f
3:  movups -64(%%rsp), %%xmm15
    movb $10, .LIndentStart(%%rdi, %%r8)
    lea .LIndentStart + 1(%%rdi, %%r8), %%r8
    .if %c2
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
    mov %%r8, .LCursor(%%rsi)
    addq $.LFrame, .LTop(%%rsi)
    movq $0, .LHolder(%%rsi)
    cmpq $0, .LDeferred(%%rsi)
    registers 0
    jne %P1
    pop %%rcx
    .cfi_adjust_cfa_offset -8
    ret
    .cfi_adjust_cfa_offset 8

4:  dec %%r8d                           # The rest of a long name, from its end.
    and $-32, %%r8d
0:  copy_chunk ".LName(%%rcx, %%r8) ", ".LIndentStart(%%rdi, %%r8) "
    sub $32, %%r8d
    jnz 0b
    movzwl .LNameBytes(%%rcx), %%r8d
    jmp 3b

5:  cmp $.LNearBytesInFiber - 8, %%rdx  # CallStack::fits_under(), in a fiber.
    jae 12f
    cmpq $0, .LFrameTail(%%rdi)
    jne 8f
    mov .LFrameFunction(%%rdi), %%rdx   # Function::made_call()
    mov (%%r8), %%r8
    sub .LAddress(%%rdx), %%r8
    movzwl .LCodeBytes(%%rdx), %%edx
    cmp %%rdx, %%r8
    ja 8f
    lea 16(%%rsp), %%r8
    mov .LFramePointer(%%rdi), %%rdx
    sub %%r8, %%rdx
    not %%r8d
    and $.LNearBytesInFiber - 1, %%r8d
    sub $8, %%r8
    cmp %%r8, %%rdx
    lea 16(%%rsp), %%r8
    jle 11b
    jmp 2b

12: mov .LFramePointer(%%rdi), %%r8     # A tail call, or the top call is over.
    cmp %%r8, .LFramePointer - (.LMaxTailChain - 1) * .LFrame(%%rdi)
    je 8f
    cmp $-8, %%rdx
    jne 6f
    mov .LAddress(%%rcx), %%r8
    cmp %%r8, .LFrameTail(%%rdi)
    je 2b
    mov .LFramePointer(%%rdi), %%r8
6:  not %%rdx                           # CallStack::below_finished_chain()
    sub $7, %%rdx
    cmp .LNearBytes(%%rsi), %%rdx
    jae 8f
    cmpq $.LAnyTarget, .LFrameTail(%%rdi)
    je 8f
0:  sub $.LFrame, %%rdi
    cmp .LFloor(%%rsi), %%rdi
    jbe 8f
    cmp %%r8, .LFramePointer(%%rdi)
    je 0b
    mov %%rdi, .LTop(%%rsi)
    jmp 1b

7:  mov .LFrameFunction(%%rdi), %%r8    # A .part piece.
    cmp %%r8, %%rcx
    je 10b
    movzwl .LSymbolHash(%%r8), %%r8d
    cmp %%r8w, .LSymbolHash(%%rcx)
    jne 10b
8:  movq $0, .LHolder(%%rsi)
9:  registers 0
    jmp %P0
    .purgem registers
    .purgem copy_chunk)" ::"i"(kGeneric),
      "i"(kReplay), "i"(int{kIsTimed}), "i"(Layout::kKeys), "i"(kKey));
}

}  // namespace ftrace::arch
