// Every system call of the libc goes through here, so that the tracer sees it.
#pragma once

#include <errno.h>
#include <sys/syscall.h>

#include "ftrace/host/mini.h"
#include "libc/x86_64/syscall.h"

namespace libc {

extern __thread int error_number;

LIBC_INLINE bool failed(long result) { return result < 0 && result > -4096; }

// Returns the result or a negated errno, and leaves errno alone.
template <class... Arguments>
LIBC_INLINE long sys(long number, Arguments... arguments) {
  // Only a C cast takes integers, pointers and nullptr alike.
  if (ftrace_mini_hears_syscalls) [[unlikely]]
    return ftrace_mini_syscall(number, (long)arguments...);
  return raw_syscall(number, (long)arguments...);
}

// Reports to the tracer a system call that does not go through sys(). The constructor reports its
// start and result() its end, as in Reported(number, arguments...).result(call()).
class Reported {
 public:
  template <class... Arguments>
  LIBC_INLINE explicit Reported(long number, Arguments... arguments)
      : call_{number, {(long)arguments...}} {
    if (ftrace_mini_hears_syscalls) [[unlikely]]
      ftrace_mini_before_syscall(&call_);
  }
  Reported(const Reported&) = delete;
  Reported& operator=(const Reported&) = delete;

  LIBC_INLINE const long* arguments() const { return call_.arguments; }

  // Reports the call before it is made, for one that may never return.
  LIBC_INLINE void announce() const {
    if (ftrace_mini_hears_syscalls) [[unlikely]]
      ftrace_mini_announce_syscall(&call_);
  }

  LIBC_INLINE long result(long value) const {
    if (ftrace_mini_hears_syscalls) [[unlikely]]
      ftrace_mini_after_syscall(&call_, value);
    return value;
  }

 private:
  const ftrace_mini_call call_;
};

// Sets errno and returns -1.
LIBC_INLINE int fail(int error) {
  error_number = error;
  return -1;
}

// Sets errno and returns null.
LIBC_INLINE decltype(nullptr) fail_null(int error) {
  error_number = error;
  return nullptr;
}

// The one place that turns the kernel's negated error number into -1 and errno.
LIBC_INLINE long to_errno(long result) { return failed(result) ? fail(-result) : result; }

// A system call that fails with -1 and errno.
template <class... Arguments>
LIBC_INLINE long checked(long number, Arguments... arguments) {
  return to_errno(sys(number, arguments...));
}

}  // namespace libc
