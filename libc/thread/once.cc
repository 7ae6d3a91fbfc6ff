// pthread_once. A call that is cut short, by an exception, pthread_exit or another thread's fork,
// counts as never made.

#include "libc/base/lock.h"
#include "libc/thread/thread.h"

using namespace libc;

// This file is built with exceptions. These references are weak, so that only a program that throws
// links the unwinder.
asm(".weak __gxx_personality_v0, _Unwind_Resume");

namespace {

// While the function runs, the bits above these hold the fork_depth of the process that runs it.
enum : int { kFresh = PTHREAD_ONCE_INIT, kRunning, kAwaited, kDone, kStates };

void settle(pthread_once_t& once, int state) {
  if (atomic_exchange(once, state) % kStates == kAwaited) futex_wake(once, kEveryone);
}

void abandon(void* once) { settle(*static_cast<pthread_once_t*>(once), kFresh); }

struct Attempt {
  LIBC_INLINE explicit Attempt(pthread_once_t* once) { __cleanup_push(&handler, abandon, once); }
  Attempt(const Attempt&) = delete;
  Attempt& operator=(const Attempt&) = delete;
  LIBC_INLINE ~Attempt() { __cleanup_pop(&handler, !finished); }

  __cleanup handler;
  bool finished = false;
};

}  // namespace

int pthread_once(pthread_once_t* once, void (*function)()) {
  for (int state = atomic_load(*once); state != kDone; state = atomic_load(*once)) {
    const int here = fork_depth * kStates;
    if (state == here + kRunning || state == here + kAwaited) {
      atomic_replace(*once, state, here + kAwaited);
      futex_wait(*once, here + kAwaited);
    } else if (atomic_replace(*once, state, here + kRunning)) {
      Attempt attempt(once);
      function();
      attempt.finished = true;
      settle(*once, kDone);
    }
  }
  return 0;
}
