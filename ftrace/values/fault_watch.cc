#include "ftrace/values/fault_watch.h"

namespace ftrace::values {

void FaultWatch::hear(long number) {
  switch (number) {
    case SYS_mmap:
    case SYS_mprotect:
    case SYS_munmap:
    case SYS_mremap:
    case SYS_madvise:
    case __NR_pkey_mprotect:
      page_changes_++;
      break;
    case SYS_rt_sigaction:  // Unlike the libc's sigaction(), it may put our handler out of use.
      handled_ |= kBypassed;
      break;
    case SYS_rt_sigprocmask:
      doubt_masks();
      break;
    case __NR_userfaultfd:
      has_userfaultfd_ = true;
      break;
    default:
      break;
  }
}

void FaultWatch::note_handler(int signal, bool is_ours) {
  const uint32_t bit = sys::signal_bit(signal) & kSignals;
  if (is_ours) {
    handled_ |= bit;
  } else {
    handled_ &= ~bit;
  }
}

void FaultWatch::Thread::ask() {
  sys::SignalSet mask = kSignals;
  sys::call(SYS_rt_sigprocmask, SIG_BLOCK, nullptr, &mask, sizeof mask);
  is_open_ = (mask & kSignals) == 0;
  is_fresh_ = true;
}

}  // namespace ftrace::values
