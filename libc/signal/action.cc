// Handlers and their stacks. Both go through the tracer, which hides its own from the program.

#include "libc/signal/action.h"

#include "libc/x86_64/cpu.h"

using namespace libc;

// The signals for which siginterrupt has asked that `signal` should not restart system calls.
static Mask interrupting;

int sigaction(int signal, const struct sigaction* action, struct sigaction* old) {
  if (!is_usable_signal(signal)) return fail(EINVAL);
  KernelAction wanted = {};
  KernelAction before = {};
  if (action)
    wanted = {action->sa_handler, action->sa_flags | kHasRestorer, __restore_rt,
              action->sa_mask.__words[0]};
  const KernelAction* in = action ? &wanted : nullptr;
  KernelAction* out = old ? &before : nullptr;
  const long result =
      Reported(SYS_rt_sigaction, signal, in, out).result(ftrace_mini_sigaction(signal, in, out));
  if (result == 0 && old) {
    *old = {{before.handler}, {{before.mask}}, static_cast<int>(before.flags), before.restorer};
  }
  return to_errno(result);
}

__sighandler_t signal(int number, __sighandler_t handler) {
  if (handler == SIG_ERR || !is_usable_signal(number)) {
    errno = EINVAL;
    return SIG_ERR;
  }
  const int flags = interrupting & mask_of(number) ? 0 : SA_RESTART;
  const struct sigaction action = {{handler}, {}, flags, nullptr};
  struct sigaction old;
  return sigaction(number, &action, &old) == 0 ? old.sa_handler : SIG_ERR;
}

int siginterrupt(int signal, int interrupts) {
  struct sigaction action;
  if (sigaction(signal, nullptr, &action) != 0) return -1;
  interrupting = interrupts ? interrupting | mask_of(signal) : interrupting & ~mask_of(signal);
  action.sa_flags = interrupts ? action.sa_flags & ~SA_RESTART : action.sa_flags | SA_RESTART;
  return sigaction(signal, &action, nullptr);
}

int sigaltstack(const stack_t* stack, stack_t* old) {
  // The kernel would accept a stack that is too small for this processor's signal frame.
  if (stack && stack->ss_size < MINSIGSTKSZ &&
      (stack->ss_flags == 0 || stack->ss_flags == SS_ONSTACK))
    return fail(ENOMEM);
  return to_errno(
      Reported(SYS_sigaltstack, stack, old).result(ftrace_mini_sigaltstack(stack, old)));
}
