// The parts of setjmp and longjmp that need no assembly.

#include <setjmp.h>

#include "libc/base/lock.h"
#include "libc/signal/mask.h"
#include "libc/x86_64/cpu.h"

using namespace libc;

namespace {

[[noreturn]] LIBC_INLINE void jump(jmp_buf buffer, int value) {
  // A signal handler may be leaving a function that holds off cancellation, such as pclose.
  cancel_shields = buffer->__cancel_shields;
  if (buffer->__has_mask) set_mask(buffer->__mask);
  __restore_registers(buffer, value != 0 ? value : 1);
}

}  // namespace

// Each form of setjmp ends by jumping here.
extern "C" LIBC_UNTRACED int __finish_setjmp(jmp_buf buffer, int saves_mask) {
  buffer->__cancel_shields = cancel_shields;
  buffer->__has_mask = saves_mask && change_mask(SIG_BLOCK, nullptr, &buffer->__mask) == 0;
  return 0;
}

void longjmp(jmp_buf buffer, int value) { jump(buffer, value); }
void _longjmp(jmp_buf buffer, int value) { jump(buffer, value); }
void siglongjmp(sigjmp_buf buffer, int value) { jump(buffer, value); }
