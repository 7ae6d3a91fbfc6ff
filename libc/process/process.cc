// A process's ids, children, limits and priority.

#include <stdarg.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/times.h>
#include <sys/wait.h>
#include <unistd.h>

#include "libc/base/syscall.h"
#include "libc/process/replace_program.h"
#include "libc/thread/cancel.h"

using namespace libc;

pid_t getpid() { return sys(SYS_getpid); }
pid_t getppid() { return sys(SYS_getppid); }
pid_t gettid() { return sys(SYS_gettid); }
pid_t getpgid(pid_t pid) { return checked(SYS_getpgid, pid); }
pid_t getpgrp() { return sys(SYS_getpgid, 0); }
pid_t getsid(pid_t pid) { return checked(SYS_getsid, pid); }
int setpgid(pid_t pid, pid_t group) { return checked(SYS_setpgid, pid, group); }
int setpgrp() { return setpgid(0, 0); }
pid_t setsid() { return checked(SYS_setsid); }

pid_t wait(int* status) { return waitpid(-1, status, 0); }
pid_t wait3(int* status, int options, rusage* usage) { return wait4(-1, status, options, usage); }

pid_t waitpid(pid_t pid, int* status, int options) {
  return checked_cancellable(SYS_wait4, pid, status, options, nullptr);
}

pid_t wait4(pid_t pid, int* status, int options, rusage* usage) {
  return checked_cancellable(SYS_wait4, pid, status, options, usage);
}

int waitid(idtype_t type, id_t id, siginfo_t* info, int options) {
  return checked_cancellable(SYS_waitid, type, id, info, options, nullptr);
}

int getrlimit(int resource, rlimit* limit) { return checked(SYS_getrlimit, resource, limit); }

int setrlimit(int resource, const rlimit* limit) {
  ftrace_mini_sets_limit(resource);
  return checked(SYS_setrlimit, resource, limit);
}

int getrusage(int who, rusage* usage) { return checked(SYS_getrusage, who, usage); }
clock_t times(tms* usage) { return checked(SYS_times, usage); }

int getpriority(int which, id_t who) {
  // The kernel returns 20 minus the priority, so that the result is never negative.
  const long result = checked(SYS_getpriority, which, who);
  return result < 0 ? -1 : 20 - result;
}

int setpriority(int which, id_t who, int value) {
  return checked(SYS_setpriority, which, who, value);
}

int nice(int change) {
  const int bounded = change < -40 ? -40 : change > 40 ? 40 : change;
  if (setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + bounded) != 0) return fail(EPERM);
  return getpriority(PRIO_PROCESS, 0);
}

// The tracer must know of a seccomp filter, which may kill the process for one of the tracer's own
// system calls.
LIBC_INLINE long checked_or_confining(long number, const long (&a)[6]) {
  constexpr int kSetSeccomp = 22;
  if (number == SYS_seccomp || (number == SYS_prctl && (int)a[0] == kSetSeccomp))
    return to_errno(
        Reported(number, a[0], a[1], a[2]).result(ftrace_mini_seccomp(number, a[0], a[1], a[2])));
  return checked(number, a[0], a[1], a[2], a[3], a[4], a[5]);
}

int prctl(int option, ...) {
  long a[4];
  va_list arguments;
  va_start(arguments, option);
  for (long& argument : a) argument = va_arg(arguments, long);
  va_end(arguments);
  return checked_or_confining(SYS_prctl, {option, a[0], a[1], a[2], a[3]});
}

long syscall(long number, ...) {
  // The caller may have passed fewer. The kernel ignores those that a call does not have.
  long a[6];
  va_list arguments;
  va_start(arguments, number);
  for (long& argument : a) argument = va_arg(arguments, long);
  va_end(arguments);
  if (number == SYS_exit_group) _exit(a[0]);
  if (number == SYS_userfaultfd) ftrace_mini_makes_userfaultfd();
  if (number == SYS_close && ftrace_mini_spares(a[0])) return Reported(number, a[0]).result(0);
  if (number == SYS_dup2 || number == SYS_dup3) ftrace_mini_replaces(a[1]);
  if (number == SYS_setrlimit) ftrace_mini_sets_limit(a[0]);
  if (number == SYS_prlimit64) ftrace_mini_sets_limit(a[1]);
  if (number == SYS_execve || number == SYS_execveat)
    return replace_program(number, a[0], a[1], a[2], a[3], a[4]);
  if (number == SYS_close_range) return close_range(a[0], a[1], a[2]);
  if (number == SYS_mlockall)
    return to_errno(Reported(number, a[0]).result(ftrace_mini_mlockall(a[0])));
  return checked_or_confining(number, a);
}
