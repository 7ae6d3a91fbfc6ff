// pthread_cancel. It sets a flag, which each cancellation point tests. A thread that is in one
// already, or whose cancellation is asynchronous, also gets a reserved signal.

#include "libc/thread/cancel.h"

#include <signal.h>
#include <unistd.h>

#include "libc/signal/action.h"
#include "libc/signal/mask.h"
#include "libc/x86_64/cancellable.h"

using namespace libc;

namespace {

LIBC_UNTRACED void on_cancel_signal(int /*signal*/, siginfo_t* /*info*/, void* interrupted) {
  const Thread& self = *this_thread();
  if (!is_due_to_end()) return;
  auto& context = *static_cast<ucontext_t*>(interrupted);
  if (abandon_cancellable_syscall(context)) return;
  // This comes first, because is_at_point stays set if a handler has jumped out of a call.
  if (self.cancel.is_asynchronous) pthread_exit(PTHREAD_CANCELED);
  if (!self.cancel.is_at_point) return;
  // This may have interrupted another handler, after which the kernel will restart the call. The
  // signal waits until that handler's return unblocks it.
  context.uc_sigmask.__words[0] |= mask_of(kCancelSignal);
  raw_syscall(SYS_tgkill, raw_syscall(SYS_getpid), raw_syscall(SYS_gettid), kCancelSignal);
}

void request_end(Thread& thread) {
  Thread::Cancellation& cancel = thread.cancel;
  // The thread takes this lock on its way out, so its memory stays until we are done.
  const Guard guard(kThreadsLock);
  if (atomic_exchange(cancel.is_requested, true) || &thread == this_thread()) return;
  const int id = atomic_load(thread.id);
  if (id == 0 || atomic_load(cancel.is_disabled)) return;
  if (!atomic_load(cancel.is_at_point) && !atomic_load(cancel.is_asynchronous)) return;
  handle_reserved_signal(kCancelSignal, on_cancel_signal);
  sys(SYS_tgkill, getpid(), id, kCancelSignal);
}

// Each setting has two values, 0 and 1.
int change(bool& setting, int value, int* old) {
  if (value != 0 && value != 1) return EINVAL;
  const bool before = atomic_exchange<bool>(setting, value);
  if (old) *old = before;
  if (this_thread()->cancel.is_asynchronous) end_if_cancelled();
  return 0;
}

}  // namespace

LIBC_UNTRACED long libc::sys_unless_cancelled(long number, long a, long b, long c, long d, long e,
                                              long f) {
  Thread& self = *this_thread();
  if (self.cancel.is_disabled || cancel_shields != 0) return sys(number, a, b, c, d, e, f);
  const Reported call(number, a, b, c, d, e, f);
  // A signal handler may make such a call in the middle of another.
  const bool was_at_point = atomic_exchange(self.cancel.is_at_point, true);
  const long result = __cancellable_syscall(&self.cancel.is_requested, number, call.arguments());
  atomic_exchange(self.cancel.is_at_point, was_at_point);
  // An interrupted close has closed the descriptor, and the program must learn that.
  const bool did_nothing = result == -ECANCELED || (result == -EINTR && number != SYS_close);
  const bool ends = (did_nothing || self.cancel.is_asynchronous) && is_due_to_end();
  return call.result(ends ? -ECANCELED : result);
}

LIBC_UNTRACED void libc::end_if_cancelled() {
  if (is_due_to_end()) pthread_exit(PTHREAD_CANCELED);
}

int pthread_cancel(pthread_t handle) {
  request_end(*thread_of(handle));
  if (this_thread()->cancel.is_asynchronous) end_if_cancelled();
  return 0;
}

void pthread_testcancel() { end_if_cancelled(); }

int pthread_setcancelstate(int value, int* old) {
  return change(this_thread()->cancel.is_disabled, value, old);
}

int pthread_setcanceltype(int value, int* old) {
  return change(this_thread()->cancel.is_asynchronous, value, old);
}
