// A process's user and groups. The kernel keeps them for each thread, so every thread must make
// each change. The other threads do so in the handler of a reserved signal.

#include <grp.h>
#include <unistd.h>

#include "libc/base/fatal.h"
#include "libc/base/lock.h"
#include "libc/base/syscall.h"
#include "libc/signal/action.h"
#include "libc/thread/thread.h"

using namespace libc;

namespace {

// Guarded by kThreadsLock.
struct {
  long number, a, b, c;
  int unanswered;
  bool has_failed;
} change;

LIBC_UNTRACED void make_change(int /*signal*/, siginfo_t* info, void* /*context*/) {
  if (info->si_code != SI_TKILL || info->si_pid != raw_syscall(SYS_getpid)) return;
  if (raw_syscall(change.number, change.a, change.b, change.c) != 0) change.has_failed = true;
  if (atomic_add(change.unanswered, -1) == 0) futex_wake(change.unanswered, 1);
}

void tell_other_threads() {
  handle_reserved_signal(kCredentialsSignal, make_change);
  const pid_t process = getpid();
  for (const Thread* thread = all_threads; thread; thread = thread->next) {
    if (thread == this_thread()) continue;
    atomic_add(change.unanswered, 1);
    long result = -EAGAIN;
    while (result == -EAGAIN) result = sys(SYS_tgkill, process, thread->id, kCredentialsSignal);
    // The child of a vfork sees its parent's threads, and has none of them.
    if (result != 0) atomic_add(change.unanswered, -1);
  }
  while (const int left = atomic_load(change.unanswered)) futex_wait(change.unanswered, left);
  if (change.has_failed) fatal("a thread could not change its user or groups with the others\n");
}

long change_credentials(long number, long a, long b = -1, long c = -1) {
  const Guard guard(kThreadsLock);
  if (checked(number, a, b, c) != 0) return -1;
  change = {number, a, b, c, 0, false};
  if (all_threads && all_threads->next) tell_other_threads();
  return 0;
}

}  // namespace

uid_t getuid() { return sys(SYS_getuid); }
uid_t geteuid() { return sys(SYS_geteuid); }
gid_t getgid() { return sys(SYS_getgid); }
gid_t getegid() { return sys(SYS_getegid); }
int getgroups(int count, gid_t* groups) { return checked(SYS_getgroups, count, groups); }
int setuid(uid_t user) { return change_credentials(SYS_setuid, user); }
int setgid(gid_t group) { return change_credentials(SYS_setgid, group); }
int seteuid(uid_t user) { return change_credentials(SYS_setresuid, -1, user); }
int setegid(gid_t group) { return change_credentials(SYS_setresgid, -1, group); }
int setreuid(uid_t real, uid_t user) { return change_credentials(SYS_setreuid, real, user); }
int setregid(gid_t real, gid_t group) { return change_credentials(SYS_setregid, real, group); }

int setresuid(uid_t real, uid_t user, uid_t saved) {
  return change_credentials(SYS_setresuid, real, user, saved);
}
int setresgid(gid_t real, gid_t group, gid_t saved) {
  return change_credentials(SYS_setresgid, real, group, saved);
}
int getresuid(uid_t* real, uid_t* user, uid_t* saved) {
  return checked(SYS_getresuid, real, user, saved);
}
int getresgid(gid_t* real, gid_t* group, gid_t* saved) {
  return checked(SYS_getresgid, real, group, saved);
}

int setgroups(size_t count, const gid_t* groups) {
  return change_credentials(SYS_setgroups, count, reinterpret_cast<long>(groups));
}
