// Cancellation points. They are plain system calls in a program that does not link pthread_cancel.
#pragma once

#include <pthread.h>

#include "libc/base/lock.h"
#include "libc/base/syscall.h"
#include "libc/thread/thread.h"

namespace libc {

// Whether the thread has been cancelled, and allows that now.
LIBC_INLINE bool is_due_to_end() {
  const Thread::Cancellation& cancel = this_thread()->cancel;
  return atomic_load(cancel.is_requested) && !cancel.is_disabled && cancel_shields == 0;
}

// Like sys, but it returns -ECANCELED, without making the call, if the thread has been cancelled.
[[gnu::weak]] long sys_unless_cancelled(long number, long a = 0, long b = 0, long c = 0, long d = 0,
                                        long e = 0, long f = 0);
// Ends the thread if is_due_to_end().
[[gnu::weak]] void end_if_cancelled();

// Whether a result of sys_unless_cancelled means that the thread must end. A call may also fail
// with ECANCELED of its own accord, as a read from a timerfd does.
LIBC_INLINE bool is_cancellation(long result) { return result == -ECANCELED && is_due_to_end(); }

LIBC_INLINE void cancellation_point() {
  if (end_if_cancelled) end_if_cancelled();
}

// Like sys, for a call during which the thread may be cancelled.
template <class... Arguments>
LIBC_INLINE long cancellable(long number, Arguments... arguments) {
  if (!sys_unless_cancelled) return sys(number, arguments...);
  const long result = sys_unless_cancelled(number, (long)arguments...);
  if (result == -ECANCELED) end_if_cancelled();
  return result;
}

template <class... Arguments>
LIBC_INLINE long checked_cancellable(long number, Arguments... arguments) {
  return to_errno(cancellable(number, arguments...));
}

}  // namespace libc
