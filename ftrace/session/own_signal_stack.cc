#include "ftrace/session/own_signal_stack.h"

#include "ftrace/base/system.h"
#include "ftrace/session/registry.h"
#include "ftrace/session/thread.h"

namespace ftrace {

void provide_signal_stack() {
  stack_t current = {};
  sys::call(SYS_sigaltstack, nullptr, &current);
  if ((current.ss_flags & SS_DISABLE) != 0) {
    sys::call(SYS_sigaltstack, &this_thread->signal_stack, nullptr);
  }
}

// A detach cannot reach into the other threads, so each loses our signal stack when it next calls
// sigaltstack.
void withdraw_signal_stack() {
  stack_t current = {};
  sys::call(SYS_sigaltstack, nullptr, &current);
  if (this_thread == &no_thread || current.ss_sp != this_thread->signal_stack.ss_sp) return;
  const stack_t none = {nullptr, SS_DISABLE, 0};
  sys::call(SYS_sigaltstack, &none, nullptr);
  SignalStack::changes++;
}

void after_sigaltstack(bool has_changed, stack_t* old) {
  if (has_changed) SignalStack::changes++;
  if (this_thread == &no_thread || Registry::is_abandoned()) return;
  const stack_t ours = this_thread->signal_stack;
  if (old != nullptr && old->ss_sp == ours.ss_sp) *old = {nullptr, SS_DISABLE, 0};
  if (!Registry::has_sessions()) return withdraw_signal_stack();
  if (has_changed) provide_signal_stack();
}

}  // namespace ftrace
