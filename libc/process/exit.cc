#include <stdlib.h>
#include <unistd.h>

#include "libc/base/hooks.h"
#include "libc/base/lock.h"
#include "libc/base/syscall.h"

using namespace libc;

using Destructor = void (*)();

// The linker defines these.
extern "C" const Destructor __fini_array_start[], __fini_array_end[];

void exit(int status) {
  const NoCancellation shield;
  // Static, so that a destructor that calls exit does not run again.
  static const Destructor* remaining = __fini_array_end;
  if (run_thread_local_destructors) run_thread_local_destructors();
  if (run_exit_handlers) run_exit_handlers();
  while (remaining != __fini_array_start) (*--remaining)();
  if (run_exit_handlers) run_exit_handlers();
  if (flush_streams_at_exit) flush_streams_at_exit();
  _exit(status);
}

void _exit(int status) {
  const Reported call(SYS_exit_group, status);
  call.announce();
  ftrace_mini_exit(status);
  for (;;) raw_syscall(SYS_exit_group, status);
}

void _Exit(int status) { _exit(status); }
