// Cancellation points. They are plain system calls in a program that does not link pthread_cancel.
#pragma once

#include <pthread.h>

#include "libc/base/lock.h"
#include "libc/base/syscall.h"
#include "libc/thread/thread.h"

namespace libc {

// Like sys, but it returns -ECANCELED, with the call not made, if the thread is to end.
[[gnu::weak]] long sys_unless_cancelled(long number, long a = 0, long b = 0, long c = 0, long d = 0,
                                        long e = 0, long f = 0);
// Ends the thread if it has been cancelled and allows that now.
[[gnu::weak]] void end_if_cancelled();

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

// Calls the function if the thread is cancelled in this scope.
class IfCancelled {
 public:
  LIBC_INLINE IfCancelled(void (*function)(void*), void* argument) {
    if (!end_if_cancelled) return;
    handler_ = {function, argument, this_thread()->cleanups};
    this_thread()->cleanups = &handler_;
  }
  IfCancelled(const IfCancelled&) = delete;
  IfCancelled& operator=(const IfCancelled&) = delete;
  LIBC_INLINE ~IfCancelled() {
    if (end_if_cancelled) this_thread()->cleanups = handler_.__outer;
  }

 private:
  __cleanup handler_ = {};
};

}  // namespace libc
