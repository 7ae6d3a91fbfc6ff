// Mutexes and spin locks.

#include <errno.h>
#include <limits.h>
#include <unistd.h>

#include "libc/base/lock.h"
#include "libc/thread/thread.h"

using namespace libc;

namespace {

bool owns(const pthread_mutex_t& mutex) {
  return atomic_load(mutex.__owner) == owner_name(mutex.__shared);
}

int lock_again(pthread_mutex_t& mutex, int error_unless_recursive) {
  if (mutex.__type != PTHREAD_MUTEX_RECURSIVE) return error_unless_recursive;
  if (mutex.__depth == UINT_MAX) return EAGAIN;
  mutex.__depth++;
  return 0;
}

LIBC_INLINE int lock_mutex(pthread_mutex_t& mutex, Deadline deadline) {
  if (mutex.__type == PTHREAD_MUTEX_NORMAL) return lock(mutex.__state, mutex.__shared, deadline);
  if (owns(mutex)) return lock_again(mutex, EDEADLK);
  const int error = lock(mutex.__state, mutex.__shared, deadline);
  if (error == 0) mutex.__owner = owner_name(mutex.__shared);
  return error;
}

}  // namespace

int pthread_mutex_init(pthread_mutex_t* mutex, const pthread_mutexattr_t* attributes) {
  *mutex = {};
  if (attributes) {
    mutex->__type = attributes->__type;
    mutex->__shared = attributes->__shared;
  }
  return 0;
}

int pthread_mutex_destroy(pthread_mutex_t* mutex) {
  return atomic_load(mutex->__state) == kUnlocked ? 0 : EBUSY;
}

int pthread_mutex_lock(pthread_mutex_t* mutex) { return lock_mutex(*mutex, {}); }

int pthread_mutex_timedlock(pthread_mutex_t* mutex, const timespec* time) {
  return lock_mutex(*mutex, {time});
}

int pthread_mutex_clocklock(pthread_mutex_t* mutex, clockid_t clock, const timespec* time) {
  return can_wait_by(clock) ? lock_mutex(*mutex, {time, clock}) : EINVAL;
}

int pthread_mutex_trylock(pthread_mutex_t* mutex) {
  const bool has_owner = mutex->__type != PTHREAD_MUTEX_NORMAL;
  if (has_owner && owns(*mutex)) return lock_again(*mutex, EBUSY);
  if (!try_lock(mutex->__state)) return EBUSY;
  if (has_owner) mutex->__owner = owner_name(mutex->__shared);
  return 0;
}

int pthread_mutex_unlock(pthread_mutex_t* mutex) {
  if (mutex->__type != PTHREAD_MUTEX_NORMAL) {
    if (!owns(*mutex)) return EPERM;
    if (mutex->__depth != 0) {
      mutex->__depth--;
      return 0;
    }
    mutex->__owner = nullptr;
  }
  unlock(mutex->__state, mutex->__shared);
  return 0;
}

int pthread_mutexattr_init(pthread_mutexattr_t* attributes) {
  *attributes = {};
  return 0;
}

int pthread_mutexattr_destroy(pthread_mutexattr_t*) { return 0; }

int pthread_mutexattr_gettype(const pthread_mutexattr_t* attributes, int* type) {
  *type = attributes->__type;
  return 0;
}

int pthread_mutexattr_settype(pthread_mutexattr_t* attributes, int type) {
  if (type < PTHREAD_MUTEX_NORMAL || type > PTHREAD_MUTEX_ERRORCHECK) return EINVAL;
  attributes->__type = type;
  return 0;
}

int pthread_mutexattr_getpshared(const pthread_mutexattr_t* attributes, int* shared) {
  *shared = attributes->__shared;
  return 0;
}

int pthread_mutexattr_setpshared(pthread_mutexattr_t* attributes, int shared) {
  if (shared != PTHREAD_PROCESS_PRIVATE && shared != PTHREAD_PROCESS_SHARED) return EINVAL;
  attributes->__shared = shared;
  return 0;
}

int pthread_spin_init(pthread_spinlock_t* spin, int) { return pthread_spin_unlock(spin); }
int pthread_spin_destroy(pthread_spinlock_t*) { return 0; }
int pthread_spin_trylock(pthread_spinlock_t* spin) { return try_lock(*spin) ? 0 : EBUSY; }

int pthread_spin_lock(pthread_spinlock_t* spin) {
  while (!try_lock(*spin)) {
    while (atomic_load(*spin) != kUnlocked) spin_pause();
  }
  return 0;
}

int pthread_spin_unlock(pthread_spinlock_t* spin) {
  atomic_exchange<int>(*spin, kUnlocked);
  return 0;
}
