// fork, which leaves the child a libc that works whatever other threads were doing.

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "ftrace/host/mini.h"
#include "libc/base/hooks.h"
#include "libc/base/lock.h"
#include "libc/base/syscall.h"
#include "libc/signal/mask.h"
#include "libc/thread/thread.h"

using namespace libc;

namespace {

// Handlers are never removed, so fork can walk the list without a lock, and they may add more.
struct ForkHandlers {
  void (*prepare)();
  void (*parent)();
  void (*child)();
  ForkHandlers* earlier;
  ForkHandlers* later;
};

ForkHandlers* earliest;
ForkHandlers* latest;

void become_only_thread() {
  Thread& self = *this_thread();
  self.id = sys(SYS_set_tid_address, &self.id);
  self.previous = self.next = nullptr;
  all_threads = &self;
  running_threads = 1;
  fork_depth++;
  if (unlock_streams_after_fork) unlock_streams_after_fork();
}

long fork_among_threads() {
  const Mask mask = block_all_signals();
  for (int& word : global_locks) lock(word);
  const long pid = sys(SYS_fork);
  if (pid == 0) become_only_thread();
  for (int& word : global_locks) unlock(word);
  set_mask(mask);
  return pid;
}

}  // namespace

int pthread_atfork(void (*prepare)(), void (*parent)(), void (*child)()) {
  auto* handlers = static_cast<ForkHandlers*>(malloc(sizeof(ForkHandlers)));
  if (!handlers) return ENOMEM;
  const Guard guard(kForkHandlersLock);
  *handlers = {prepare, parent, child, latest, nullptr};
  (latest ? latest->later : earliest) = handlers;
  atomic_exchange(latest, handlers);
  return 0;
}

pid_t fork() {
  const ForkHandlers* last = atomic_load(latest);
  for (const ForkHandlers* each = last; each; each = each->earlier) {
    if (each->prepare) each->prepare();
  }
  const long pid = __libc_single_threaded ? sys(SYS_fork) : fork_among_threads();
  if (pid == 0) ftrace_mini_after_fork();
  for (const ForkHandlers* each = last ? earliest : nullptr; each; each = each->later) {
    if (const auto handler = pid == 0 ? each->child : each->parent) handler();
    if (each == last) break;
  }
  return to_errno(pid);
}

// The rest of vfork, in both processes.
extern "C" LIBC_UNTRACED int __finish_vfork(long result) { return to_errno(result); }

int daemon(int keep_directory, int keep_descriptors) {
  const NoCancellation shield;
  const pid_t pid = fork();
  if (pid > 0) _exit(0);
  if (pid < 0 || setsid() < 0) return -1;
  if (!keep_directory && chdir("/") != 0) return -1;
  if (keep_descriptors) return 0;
  const int null = open("/dev/null", O_RDWR);
  if (null < 0) return -1;
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) dup2(null, fd);
  if (null > STDERR_FILENO) close(null);
  return 0;
}
