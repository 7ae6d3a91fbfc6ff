// The hooks that are musl's own. It needs none for the end of a process, because every way out
// leads through _Exit, which each way of linking catches.

#include "ftrace/host/musl.h"

#include "ftrace/base/host.h"
#include "ftrace/control/signals.h"
#include "ftrace/host/glibc.h"
#include "ftrace/session/thread_life.h"

namespace ftrace {

void glibc::connect() {
  connect_any_libc();
  host.abort_blocks_signals = true;
}

void glibc::quick_exit_begins(int /*status*/) {}

pid_t musl::fork_with(pid_t (*fork)()) {
  before_fork();
  const pid_t child = fork();
  if (child == 0) signals::after_fork();
  return child;
}

}  // namespace ftrace
