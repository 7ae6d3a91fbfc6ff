// Sets of signals, blocking them and waiting for them.

#include "libc/signal/mask.h"
#include "libc/thread/cancel.h"

#include <unistd.h>

using namespace libc;

int sigemptyset(sigset_t* set) {
  *set = {};
  return 0;
}

int sigfillset(sigset_t* set) {
  *set = {{~kReservedSignals}};
  return 0;
}

int sigaddset(sigset_t* set, int signal) {
  if (!is_usable_signal(signal)) return fail(EINVAL);
  set->__words[0] |= mask_of(signal);
  return 0;
}

int sigdelset(sigset_t* set, int signal) {
  if (!is_usable_signal(signal)) return fail(EINVAL);
  set->__words[0] &= ~mask_of(signal);
  return 0;
}

int sigismember(const sigset_t* set, int signal) {
  return is_signal(signal) ? (set->__words[0] & mask_of(signal)) != 0 : fail(EINVAL);
}

int sigisemptyset(const sigset_t* set) { return set->__words[0] == 0; }

int sigandset(sigset_t* both, const sigset_t* a, const sigset_t* b) {
  *both = {{a->__words[0] & b->__words[0]}};
  return 0;
}

int sigorset(sigset_t* either, const sigset_t* a, const sigset_t* b) {
  *either = {{a->__words[0] | b->__words[0]}};
  return 0;
}

int pthread_sigmask(int how, const sigset_t* set, sigset_t* old) {
  const Mask mask = set ? set->__words[0] & ~kReservedSignals : 0;
  return -change_mask(how, set ? &mask : nullptr, old ? old->__words : nullptr);
}

int sigprocmask(int how, const sigset_t* set, sigset_t* old) {
  return to_errno(-pthread_sigmask(how, set, old));
}

int sigpending(sigset_t* set) { return checked(SYS_rt_sigpending, set, sizeof(Mask)); }
int sigsuspend(const sigset_t* set) {
  return checked_cancellable(SYS_rt_sigsuspend, set, sizeof(Mask));
}
int pause() { return checked_cancellable(SYS_pause); }

int sigtimedwait(const sigset_t* set, siginfo_t* info, const timespec* timeout) {
  const int signal = checked_cancellable(SYS_rt_sigtimedwait, set, info, timeout, sizeof(Mask));
  // raise() uses tgkill, but programs expect its signal to have the code SI_USER.
  if (signal > 0 && info && info->si_code == SI_TKILL) info->si_code = SI_USER;
  return signal;
}

int sigwaitinfo(const sigset_t* set, siginfo_t* info) { return sigtimedwait(set, info, nullptr); }

int sigwait(const sigset_t* set, int* signal) {
  const int result = TEMP_FAILURE_RETRY(sigwaitinfo(set, nullptr));
  if (result < 0) return errno;
  *signal = result;
  return 0;
}
