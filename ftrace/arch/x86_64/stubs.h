// The stubs that patched sleds lead to. They preserve every register but the flags.
//
// A fast stub calls one C++ function, which saves only the registers that it uses. If that function
// declines the event, the stub jumps on to the next one. The last in each chain is a generic stub,
// which goes to `ftracer` (ftracer.S) to save all the registers and call ftrace_on_sled().
//
// A stub that takes an operand is reached through a thunk, which has pushed %rcx and put the
// operand there. The others are called by the sled itself.
//
// No stub begins with endbr64 (see ftrace/ftrace.mk), so a jump to one is direct or `notrack`.
#pragma once

#include <atomic>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include "ftrace/arch/x86_64/registers.h"

// The mini libc's build drops .eh_frame, and debuggers use the other table there.
asm(".cfi_sections .eh_frame, .debug_frame");

extern "C" {
[[gnu::visibility("hidden")]] void ftracer();
// `operand` is the Function at an entry, and the jump's target at a tail call.
void ftrace_on_sled(const ftrace::arch::Registers* registers, uintptr_t operand);
}

namespace ftrace::arch {

using Stub = void();

// What a fast path returns. Any other value means that it has handled the event, but that signal
// handlers have left events of their own meanwhile, which the generic path must see to now.
enum class FastResult : intptr_t {
  kDone = 0,
  kDeclined = 1,  // Try the next stub.
  kUnusual = -1,  // Go straight to the generic stub.
};

using FastPath = FastResult(uintptr_t stack_pointer, uintptr_t operand);
// A fast path may take a third argument too: Registers::arguments(), or at an exit results().

// `kKind` comes back as Registers::kind(). Kind 0 stands for no new event.
template <bool kHasOperand, int kKind>
[[gnu::naked]] void generic_stub() {
  asm(R"(
    .if %c0 == 0
    push %%rcx
    .endif
    .cfi_adjust_cfa_offset 8
    push $%c1
    .cfi_adjust_cfa_offset 8
    jmp ftracer)" ::"i"(int{kHasOperand}),
      "i"(kKind));
}

// The operand is the fourth argument because that is the one in %rcx.
template <bool kHasOperand, auto* kFast>
[[gnu::no_caller_saved_registers, gnu::flatten, gnu::aligned(64), gnu::noinline]] FastResult
call_fast_path(uint64_t rdi, uint64_t rsi, uint64_t rdx, uintptr_t operand, uint64_t r8,
               uint64_t r9) {
  // The stub has pushed %rax, and the thunk %rcx before it.
  const uintptr_t pushed = address_of(__builtin_dwarf_cfa());
  const uintptr_t stack_pointer = pushed + (kHasOperand ? 16 : 8);
  if constexpr (std::is_same_v<decltype(kFast), FastPath*>) {
    return kFast(stack_pointer, operand);
  } else if constexpr (kHasOperand) {
    const uint64_t arguments[] = {rdi, rsi, rdx, load<uint64_t>(pushed + 8), r8, r9};
    return kFast(stack_pointer, operand, bytes_of(arguments));
  } else {
    const uint64_t results[] = {load<uint64_t>(pushed), rdx};
    return kFast(stack_pointer, operand, bytes_of(results));
  }
}

template <bool kHasOperand, int kKind, auto* kFast, Stub* kNext = generic_stub<kHasOperand, kKind>>
[[gnu::naked, gnu::aligned(16)]] void fast_stub() {
  asm(R"(
    .cfi_adjust_cfa_offset 8 * %c0
    push %%rax
    .cfi_adjust_cfa_offset 8
    call %P1
    cmp $1, %%rax
    pop %%rax
    .cfi_adjust_cfa_offset -8
    jae 1f
    .if %c0
    pop %%rcx
    .cfi_adjust_cfa_offset -8
    .endif
    ret
    .cfi_adjust_cfa_offset 8 * %c0
1:  je %P2
    js %P3
    jmp %P4)" ::"i"(int{kHasOperand}),
      "i"(call_fast_path<kHasOperand, kFast>), "i"(kNext), "i"(generic_stub<kHasOperand, kKind>),
      "i"(generic_stub<kHasOperand, 0>));
}

// A stub that goes on to the one whose address is in a variable.
template <bool kHasOperand, std::atomic<uintptr_t>* kNext>
[[gnu::naked]] void onward_stub() {
  asm(".cfi_adjust_cfa_offset 8 * %c0; notrack jmp *%P1(%%rip)" ::"i"(int{kHasOperand}),
      "i"(kNext));
}

// A return site's call takes the place of the call that has just returned. So one more call gives
// `kExit` the stack pointer that an exit sled of that function would have.
template <Stub* kExit>
[[gnu::naked]] void return_site_stub() {
  asm("call %P0; ret" ::"i"(kExit));
}

}  // namespace ftrace::arch
