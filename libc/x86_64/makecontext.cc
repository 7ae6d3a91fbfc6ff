// Prepares a context to call a function on a stack of its own.

#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <ucontext.h>

#include "ftrace/host/mini.h"
#include "libc/signal/mask.h"
#include "libc/x86_64/ucontext_offsets.h"

namespace {

constexpr size_t offset(int index) {
  return offsetof(ucontext_t, uc_mcontext) + index * sizeof(greg_t);
}

static_assert(CONTEXT_R8 == offset(REG_R8) && CONTEXT_R9 == offset(REG_R9) &&
              CONTEXT_R12 == offset(REG_R12) && CONTEXT_R13 == offset(REG_R13) &&
              CONTEXT_R14 == offset(REG_R14) && CONTEXT_R15 == offset(REG_R15) &&
              CONTEXT_RDI == offset(REG_RDI) && CONTEXT_RSI == offset(REG_RSI) &&
              CONTEXT_RBP == offset(REG_RBP) && CONTEXT_RBX == offset(REG_RBX) &&
              CONTEXT_RDX == offset(REG_RDX) && CONTEXT_RCX == offset(REG_RCX) &&
              CONTEXT_RSP == offset(REG_RSP) && CONTEXT_RIP == offset(REG_RIP) &&
              CONTEXT_X87 == offsetof(ucontext_t, __x87_control) &&
              CONTEXT_SSE == offsetof(ucontext_t, __sse_control));

constexpr int kInRegisters = 6;
constexpr int kArgumentRegisters[kInRegisters] = {REG_RDI, REG_RSI, REG_RDX,
                                                  REG_RCX, REG_R8,  REG_R9};

}  // namespace

extern "C" void __context_return();

// Either context may be null.
extern "C" LIBC_UNTRACED int __switch_signal_mask(ucontext_t* from, const ucontext_t* to) {
  return libc::change_mask(SIG_SETMASK, to ? to->uc_sigmask.__words : nullptr,
                           from ? from->uc_sigmask.__words : nullptr);
}

void makecontext(ucontext_t* context, void (*function)(), int count, ...) {
  ftrace_mini_make_fiber(&context->uc_stack);
  const int on_stack = count > kInRegisters ? count - kInRegisters : 0;
  const uintptr_t top =
      reinterpret_cast<uintptr_t>(context->uc_stack.ss_sp) + context->uc_stack.ss_size;
  auto* stack_arguments = reinterpret_cast<greg_t*>((top - on_stack * sizeof(greg_t)) & ~15UL);
  greg_t* return_address = stack_arguments - 1;
  *return_address = reinterpret_cast<greg_t>(__context_return) + 1;

  greg_t* registers = context->uc_mcontext.gregs;
  registers[REG_RIP] = reinterpret_cast<greg_t>(function);
  registers[REG_RSP] = reinterpret_cast<greg_t>(return_address);
  registers[REG_RBX] = reinterpret_cast<greg_t>(context->uc_link);
  registers[REG_RBP] = 0;

  va_list arguments;
  va_start(arguments, count);
  for (int i = 0; i < count; i++) {
    greg_t& place =
        i < kInRegisters ? registers[kArgumentRegisters[i]] : stack_arguments[i - kInRegisters];
    place = va_arg(arguments, greg_t);
  }
  va_end(arguments);
}
