#include "libc/base/lock.h"

#include "libc/base/syscall.h"
#include "libc/thread/cancel.h"
#include "libc/x86_64/cpu.h"

char __libc_single_threaded = 1;

namespace libc {
namespace {

constexpr int kWake = 1;
constexpr int kWaitUntil = 9;
constexpr int kPrivate = 128;
constexpr int kRealTime = 256;
constexpr int kAnyWaker = -1;

// Spin this many times before sleeping. Most locks are held for less time than a futex wait takes.
constexpr int kSpins = 64;

LIBC_INLINE int wait_on(int& word, int expected, bool shared, Deadline deadline, bool may_cancel) {
  int operation = kWaitUntil | (shared ? 0 : kPrivate);
  if (deadline.time) {
    if (!can_wait_by(deadline.clock)) return EINVAL;
    if (deadline.time->tv_sec < 0) return ETIMEDOUT;
    if (deadline.clock == CLOCK_REALTIME) operation |= kRealTime;
  }
  const long result =
      may_cancel && sys_unless_cancelled
          ? sys_unless_cancelled(SYS_futex, reinterpret_cast<long>(&word), operation, expected,
                                 reinterpret_cast<long>(deadline.time), 0, kAnyWaker)
          : sys(SYS_futex, &word, operation, expected, deadline.time, 0, kAnyWaker);
  return result == -EAGAIN ? 0 : -result;
}

}  // namespace

int global_locks[kGlobalLocks];

__thread int cancel_shields;

int futex_wait(int& word, int expected, bool shared, Deadline deadline) {
  return wait_on(word, expected, shared, deadline, false);
}

int futex_wait_unless_cancelled(int& word, int expected, bool shared, Deadline deadline) {
  return wait_on(word, expected, shared, deadline, true);
}

void futex_wake(int& word, int count, bool shared) {
  sys(SYS_futex, &word, kWake | (shared ? 0 : kPrivate), count);
}

int wait_for_lock(int& word, bool shared, Deadline deadline) {
  for (int i = 0; i < kSpins && atomic_load(word) == kLocked; i++) spin_pause();
  if (try_lock(word)) return 0;
  while (atomic_exchange<int>(word, kContended) != kUnlocked) {
    const int error = futex_wait(word, kContended, shared, deadline);
    if (error != 0 && error != EINTR) return error;
  }
  return 0;
}

LIBC_UNTRACED void Guard::lock_global(int& word) {
  cancel_shields++;
  lock(word);
}

LIBC_UNTRACED void Guard::unlock_global(int& word) {
  unlock(word);
  cancel_shields--;
}

}  // namespace libc
