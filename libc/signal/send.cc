// Sending signals.

#include <stdlib.h>
#include <unistd.h>

#include "ftrace/host/mini.h"
#include "libc/signal/mask.h"

using namespace libc;

int kill(pid_t pid, int signal) { return checked(SYS_kill, pid, signal); }
int killpg(pid_t group, int signal) { return group < 0 ? fail(EINVAL) : kill(-group, signal); }
int raise(int signal) { return checked(SYS_tgkill, sys(SYS_getpid), sys(SYS_gettid), signal); }

int sigqueue(pid_t pid, int signal, sigval value) {
  siginfo_t info = {};
  info.si_signo = signal;
  info.si_code = SI_QUEUE;
  info.si_pid = getpid();
  info.si_uid = getuid();
  info.si_value = value;
  return checked(SYS_rt_sigqueueinfo, pid, signal, &info);
}

void abort() {
  const Mask abort_signal = mask_of(SIGABRT);
  change_mask(SIG_UNBLOCK, &abort_signal, nullptr);
  raise(SIGABRT);
  // It was ignored, or its handler returned.
  ftrace_mini_abort_goes_on();
  signal(SIGABRT, SIG_DFL);
  set_mask(~abort_signal);
  raise(SIGABRT);
  _exit(127);
}
