// Futexes, and the locks that guard the libc's own state.
#pragma once

#include <sys/single_threaded.h>
#include <time.h>

#include "libc/x86_64/syscall.h"

namespace libc {

template <class T>
LIBC_INLINE T atomic_load(const T& place) {
  return __atomic_load_n(&place, __ATOMIC_SEQ_CST);
}

template <class T>
LIBC_INLINE T atomic_exchange(T& place, T value) {
  return __atomic_exchange_n(&place, value, __ATOMIC_SEQ_CST);
}

// Returns the new value.
LIBC_INLINE int atomic_add(int& place, int amount) {
  return __atomic_add_fetch(&place, amount, __ATOMIC_SEQ_CST);
}

// Stores `desired` if the place holds `expected`.
LIBC_INLINE bool atomic_replace(int& place, int expected, int desired) {
  return __atomic_compare_exchange_n(&place, &expected, desired, false, __ATOMIC_SEQ_CST,
                                     __ATOMIC_SEQ_CST);
}

// The absolute time at which a wait gives up. A null `time` means no limit.
struct Deadline {
  const timespec* time = nullptr;
  clockid_t clock = CLOCK_REALTIME;
};

LIBC_INLINE bool can_wait_by(clockid_t clock) {
  return clock == CLOCK_REALTIME || clock == CLOCK_MONOTONIC;
}

// Sleeps while `word` is `expected`, and may wake spuriously. `shared` says that other processes
// may use the word too. Returns 0, EINTR, ETIMEDOUT, or EINVAL for a bad deadline.
int futex_wait(int& word, int expected, bool shared = false, Deadline deadline = {});
// The same, but it returns ECANCELED if the thread has been cancelled. The caller cleans up, and
// then calls cancellation_point.
int futex_wait_unless_cancelled(int& word, int expected, bool shared, Deadline deadline);
void futex_wake(int& word, int count, bool shared = false);
constexpr int kEveryone = __INT_MAX__;

// A lock is one word, which starts as zero.
enum : int { kUnlocked, kLocked, kContended };

int wait_for_lock(int& word, bool shared, Deadline deadline);

LIBC_INLINE bool try_lock(int& word) { return atomic_replace(word, kUnlocked, kLocked); }

// Returns 0. With a deadline, it may also return ETIMEDOUT or EINVAL.
LIBC_INLINE int lock(int& word, bool shared = false, Deadline deadline = {}) {
  return try_lock(word) ? 0 : wait_for_lock(word, shared, deadline);
}

LIBC_INLINE void unlock(int& word, bool shared = false) {
  if (atomic_exchange<int>(word, kUnlocked) == kContended) futex_wake(word, 1, shared);
}

// The libc's global locks, in the order in which they nest. fork holds them all, so that the child
// never sees the state that they guard half updated.
enum Global {
  kThreadsLock,
  kShellLock,
  kForkHandlersLock,
  kExitHandlersLock,
  kKeysLock,
  kSemaphoresLock,
  kSyslogLock,
  kRandomLock,
  kTimeZoneLock,
  kEnvironmentLock,
  kStreamsLock,
  kHeapLock,
  kGlobalLocks
};
extern int global_locks[kGlobalLocks];

// How many scopes are holding off this thread's cancellation. While it is not 0, the thread is not
// cancelled.
extern __thread int cancel_shields;

// Holds off cancellation for a scope. It is for functions that call a cancellation point but must
// not be one themselves.
class NoCancellation {
 public:
  LIBC_INLINE NoCancellation() { cancel_shields++; }
  NoCancellation(const NoCancellation&) = delete;
  NoCancellation& operator=(const NoCancellation&) = delete;
  LIBC_INLINE ~NoCancellation() { cancel_shields--; }
};

// Holds a global lock for a scope, in which the thread is not cancelled. Until there is a second
// thread it costs nothing.
class Guard {
 public:
  LIBC_INLINE explicit Guard(Global name)
      : word_(__libc_single_threaded ? nullptr : &global_locks[name]) {
    if (word_) lock_global(*word_);
  }
  Guard(const Guard&) = delete;
  Guard& operator=(const Guard&) = delete;
  LIBC_INLINE ~Guard() {
    if (word_) unlock_global(*word_);
  }

 private:
  static void lock_global(int& word);
  static void unlock_global(int& word);

  int* word_;
};

}  // namespace libc
