// Condition variables and barriers. Waiters sleep on a number that each wake-up changes.

#include <errno.h>
#include <limits.h>
#include <pthread.h>

#include "libc/base/lock.h"
#include "libc/thread/cancel.h"

using namespace libc;

namespace {

// An object may be destroyed as soon as its waiters have been woken. Each waiter decrements the
// count as it leaves. The destroying thread sets this bit in the count, and waits for the last of
// them.
constexpr int kBeingDestroyed = 1 << 30;

void leave(int& users, bool shared) {
  if (atomic_add(users, -1) == kBeingDestroyed) futex_wake(users, 1, shared);
}

void await_last_user(int& users, bool shared) {
  for (int now = atomic_add(users, kBeingDestroyed); now != kBeingDestroyed;
       now = atomic_load(users)) {
    futex_wait(users, now, shared);
  }
  users = 0;
}

int wait_on(pthread_cond_t& condition, pthread_mutex_t* mutex, Deadline deadline) {
  const bool shared = condition.__shared;
  atomic_add(condition.__waiters, 1);
  const int sequence = atomic_load(condition.__sequence);
  if (const int error = pthread_mutex_unlock(mutex)) {
    leave(condition.__waiters, shared);
    return error;
  }
  int error = EINTR;
  while (error == EINTR)
    error = futex_wait_unless_cancelled(condition.__sequence, sequence, shared, deadline);
  leave(condition.__waiters, shared);
  pthread_mutex_lock(mutex);
  // A thread that was woken goes on, or the wake-up would be lost to the others.
  if (error != 0) cancellation_point();
  return error;
}

int wake(pthread_cond_t& condition, int count) {
  if (atomic_load(condition.__waiters) == 0) return 0;
  const bool shared = condition.__shared;
  atomic_add(condition.__sequence, 1);
  futex_wake(condition.__sequence, count, shared);
  return 0;
}

}  // namespace

int pthread_cond_init(pthread_cond_t* condition, const pthread_condattr_t* attributes) {
  *condition = {};
  if (attributes) {
    condition->__clock = attributes->__clock;
    condition->__shared = attributes->__shared;
  }
  return 0;
}

int pthread_cond_destroy(pthread_cond_t* condition) {
  await_last_user(condition->__waiters, condition->__shared);
  return 0;
}

int pthread_cond_wait(pthread_cond_t* condition, pthread_mutex_t* mutex) {
  return wait_on(*condition, mutex, {});
}

int pthread_cond_timedwait(pthread_cond_t* condition, pthread_mutex_t* mutex,
                           const timespec* time) {
  return wait_on(*condition, mutex, {time, condition->__clock});
}

int pthread_cond_clockwait(pthread_cond_t* condition, pthread_mutex_t* mutex, clockid_t clock,
                           const timespec* time) {
  return wait_on(*condition, mutex, {time, clock});
}

int pthread_cond_signal(pthread_cond_t* condition) { return wake(*condition, 1); }
int pthread_cond_broadcast(pthread_cond_t* condition) { return wake(*condition, kEveryone); }

int pthread_condattr_init(pthread_condattr_t* attributes) {
  *attributes = {};
  return 0;
}

int pthread_condattr_destroy(pthread_condattr_t*) { return 0; }

int pthread_condattr_getclock(const pthread_condattr_t* attributes, clockid_t* clock) {
  *clock = attributes->__clock;
  return 0;
}

int pthread_condattr_setclock(pthread_condattr_t* attributes, clockid_t clock) {
  if (!can_wait_by(clock)) return EINVAL;
  attributes->__clock = clock;
  return 0;
}

int pthread_condattr_getpshared(const pthread_condattr_t* attributes, int* shared) {
  *shared = attributes->__shared;
  return 0;
}

int pthread_condattr_setpshared(pthread_condattr_t* attributes, int shared) {
  if (shared != PTHREAD_PROCESS_PRIVATE && shared != PTHREAD_PROCESS_SHARED) return EINVAL;
  attributes->__shared = shared;
  return 0;
}

int pthread_barrier_init(pthread_barrier_t* barrier, const pthread_barrierattr_t* attributes,
                         unsigned size) {
  if (size == 0 || size >= kBeingDestroyed) return EINVAL;
  *barrier = {};
  barrier->__size = size;
  if (attributes) barrier->__shared = attributes->__shared;
  return 0;
}

int pthread_barrier_destroy(pthread_barrier_t* barrier) {
  await_last_user(barrier->__inside, barrier->__shared);
  return 0;
}

int pthread_barrier_wait(pthread_barrier_t* barrier) {
  const bool shared = barrier->__shared;
  atomic_add(barrier->__inside, 1);
  lock(barrier->__lock, shared);
  const int round = barrier->__round;
  const bool last = ++barrier->__arrived == barrier->__size;
  if (last) {
    barrier->__arrived = 0;
    atomic_add(barrier->__round, 1);
  }
  unlock(barrier->__lock, shared);
  if (last) futex_wake(barrier->__round, kEveryone, shared);
  while (atomic_load(barrier->__round) == round) futex_wait(barrier->__round, round, shared);
  leave(barrier->__inside, shared);
  return last ? PTHREAD_BARRIER_SERIAL_THREAD : 0;
}

int pthread_barrierattr_init(pthread_barrierattr_t* attributes) {
  *attributes = {};
  return 0;
}

int pthread_barrierattr_destroy(pthread_barrierattr_t*) { return 0; }

int pthread_barrierattr_getpshared(const pthread_barrierattr_t* attributes, int* shared) {
  *shared = attributes->__shared;
  return 0;
}

int pthread_barrierattr_setpshared(pthread_barrierattr_t* attributes, int shared) {
  if (shared != PTHREAD_PROCESS_PRIVATE && shared != PTHREAD_PROCESS_SHARED) return EINVAL;
  attributes->__shared = shared;
  return 0;
}
