// Read-write locks. Readers go first, so a thread may take a read lock twice.

#include <errno.h>

#include "libc/base/lock.h"
#include "libc/thread/thread.h"

using namespace libc;

namespace {

// __holders is the number of readers, or this.
constexpr int kWriter = -1;

int acquire(pthread_rwlock_t& rwlock, bool writing, bool may_wait, Deadline deadline = {}) {
  for (;;) {
    const int holders = atomic_load(rwlock.__holders);
    if (writing ? holders == 0 : holders != kWriter) {
      if (holders == __INT_MAX__) return EAGAIN;
      if (!atomic_replace(rwlock.__holders, holders, writing ? kWriter : holders + 1)) continue;
      if (writing) rwlock.__writer = owner_name(rwlock.__shared);
      return 0;
    }
    if (!may_wait) return EBUSY;
    if (atomic_load(rwlock.__writer) == owner_name(rwlock.__shared)) return EDEADLK;
    atomic_add(rwlock.__waiters, 1);
    const int error = futex_wait(rwlock.__holders, holders, rwlock.__shared, deadline);
    atomic_add(rwlock.__waiters, -1);
    if (error != 0 && error != EINTR) return error;
  }
}

}  // namespace

int pthread_rwlock_init(pthread_rwlock_t* rwlock, const pthread_rwlockattr_t* attributes) {
  *rwlock = {};
  if (attributes) rwlock->__shared = attributes->__shared;
  return 0;
}

int pthread_rwlock_destroy(pthread_rwlock_t*) { return 0; }
int pthread_rwlock_rdlock(pthread_rwlock_t* rwlock) { return acquire(*rwlock, false, true); }
int pthread_rwlock_tryrdlock(pthread_rwlock_t* rwlock) { return acquire(*rwlock, false, false); }
int pthread_rwlock_wrlock(pthread_rwlock_t* rwlock) { return acquire(*rwlock, true, true); }
int pthread_rwlock_trywrlock(pthread_rwlock_t* rwlock) { return acquire(*rwlock, true, false); }

int pthread_rwlock_timedrdlock(pthread_rwlock_t* rwlock, const timespec* time) {
  return acquire(*rwlock, false, true, {time});
}

int pthread_rwlock_timedwrlock(pthread_rwlock_t* rwlock, const timespec* time) {
  return acquire(*rwlock, true, true, {time});
}

int pthread_rwlock_clockrdlock(pthread_rwlock_t* rwlock, clockid_t clock, const timespec* time) {
  return can_wait_by(clock) ? acquire(*rwlock, false, true, {time, clock}) : EINVAL;
}

int pthread_rwlock_clockwrlock(pthread_rwlock_t* rwlock, clockid_t clock, const timespec* time) {
  return can_wait_by(clock) ? acquire(*rwlock, true, true, {time, clock}) : EINVAL;
}

int pthread_rwlock_unlock(pthread_rwlock_t* rwlock) {
  const bool shared = rwlock->__shared;
  const bool writing = atomic_load(rwlock->__holders) == kWriter;
  if (writing) rwlock->__writer = nullptr;
  const bool free = atomic_add(rwlock->__holders, writing ? 1 : -1) == 0;
  if (free && atomic_load(rwlock->__waiters) != 0) futex_wake(rwlock->__holders, kEveryone, shared);
  return 0;
}

int pthread_rwlockattr_init(pthread_rwlockattr_t* attributes) {
  *attributes = {};
  return 0;
}

int pthread_rwlockattr_destroy(pthread_rwlockattr_t*) { return 0; }

int pthread_rwlockattr_getpshared(const pthread_rwlockattr_t* attributes, int* shared) {
  *shared = attributes->__shared;
  return 0;
}

int pthread_rwlockattr_setpshared(pthread_rwlockattr_t* attributes, int shared) {
  if (shared != PTHREAD_PROCESS_PRIVATE && shared != PTHREAD_PROCESS_SHARED) return EINVAL;
  attributes->__shared = shared;
  return 0;
}
