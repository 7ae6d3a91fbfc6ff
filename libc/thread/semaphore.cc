// Semaphores. Each works across processes, whether or not that was asked for.

#include <limits.h>
#include <semaphore.h>

#include "libc/base/lock.h"
#include "libc/base/syscall.h"
#include "libc/thread/cancel.h"

using namespace libc;

namespace {

bool take(sem_t& semaphore) {
  while (const int value = atomic_load(semaphore.__value)) {
    if (atomic_replace(semaphore.__value, value, value - 1)) return true;
  }
  return false;
}

int wait_until(sem_t& semaphore, Deadline deadline) {
  cancellation_point();
  while (!take(semaphore)) {
    atomic_add(semaphore.__waiters, 1);
    const int error = futex_wait_unless_cancelled(semaphore.__value, 0, true, deadline);
    atomic_add(semaphore.__waiters, -1);
    if (error == ECANCELED) cancellation_point();
    if (error != 0) return fail(error);
  }
  return 0;
}

}  // namespace

int sem_init(sem_t* semaphore, int, unsigned value) {
  if (value > SEM_VALUE_MAX) return fail(EINVAL);
  *semaphore = {};
  semaphore->__value = value;
  return 0;
}

int sem_destroy(sem_t*) { return 0; }
int sem_wait(sem_t* semaphore) { return wait_until(*semaphore, {}); }
int sem_timedwait(sem_t* semaphore, const timespec* time) { return wait_until(*semaphore, {time}); }
int sem_trywait(sem_t* semaphore) { return take(*semaphore) ? 0 : fail(EAGAIN); }

int sem_clockwait(sem_t* semaphore, clockid_t clock, const timespec* time) {
  return can_wait_by(clock) ? wait_until(*semaphore, {time, clock}) : fail(EINVAL);
}

int sem_getvalue(sem_t* semaphore, int* value) {
  *value = atomic_load(semaphore->__value);
  return 0;
}

int sem_post(sem_t* semaphore) {
  // The value and the count of waiters are read in the step that posts: after it, a waiter may
  // already have freed the semaphore.
  using Both [[gnu::may_alias]] = unsigned long;
  auto* both = reinterpret_cast<Both*>(semaphore);
  unsigned long before = __atomic_load_n(both, __ATOMIC_RELAXED);
  do {
    if (static_cast<int>(before) == SEM_VALUE_MAX) return fail(EOVERFLOW);
  } while (!__atomic_compare_exchange_n(both, &before, before + 1, true, __ATOMIC_SEQ_CST,
                                        __ATOMIC_RELAXED));
  if (before >> 32 != 0) futex_wake(semaphore->__value, 1, true);
  return 0;
}
