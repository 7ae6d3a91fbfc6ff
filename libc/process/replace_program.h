// The system calls of exec, before which the tracer finishes its outputs.
#pragma once

#include "libc/base/syscall.h"

namespace libc {

template <class... Arguments>
LIBC_INLINE int replace_program(long number, Arguments... arguments) {
  const Reported call(number, arguments...);
  call.announce();
  ftrace_mini_before_exec();
  const long result = raw_syscall(number, (long)arguments...);
  ftrace_mini_after_exec();
  return to_errno(call.result(result));
}

}  // namespace libc
