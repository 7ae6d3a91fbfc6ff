// POSIX's timers. One that calls a function has a thread of its own, which waits for a reserved
// signal and starts another thread for each call.

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "libc/base/lock.h"
#include "libc/base/syscall.h"
#include "libc/signal/mask.h"

using namespace libc;

namespace {

struct Call {
  void (*function)(sigval) = nullptr;
  sigval argument = {};
};

// A timer_t points to one. If it has a thread, the thread frees it.
struct Timer {
  int id = 0;
  pid_t process = 0;
  pid_t thread = 0;
  bool is_deleted = false;
  Call call;
  pthread_attr_t attributes = {};  // of the threads that make the calls
  sem_t started = {};
};

Timer& timer_of(timer_t handle) { return *static_cast<Timer*>(handle); }

// The child of a fork has none of its parent's timers, and the kernel gives their ids to its own.
// So there the id is one that the kernel refuses.
LIBC_INLINE int id_of(timer_t handle) {
  return timer_of(handle).process == getpid() ? timer_of(handle).id : -1;
}

void* make_call(void* copy) {
  const Call call = *static_cast<Call*>(copy);
  free(copy);
  set_mask(~kReservedSignals);
  call.function(call.argument);
  return nullptr;
}

// The call has a copy, because it may outlive the timer. With no memory or thread, it is not made.
void start_call(const Timer& timer) {
  auto* copy = static_cast<Call*>(malloc(sizeof(Call)));
  if (!copy) return;
  *copy = timer.call;
  pthread_t thread = 0;
  if (pthread_create(&thread, &timer.attributes, make_call, copy) != 0) free(copy);
}

void* serve_timer(void* handle) {
  Timer& timer = timer_of(handle);
  block_all_signals();
  timer.thread = gettid();
  sem_post(&timer.started);
  const Mask wanted = mask_of(kTimerSignal);
  for (;;) {
    siginfo_t info = {};
    if (failed(sys(SYS_rt_sigtimedwait, &wanted, &info, nullptr, sizeof wanted))) continue;
    if (info.si_code == SI_TKILL) break;
    if (info.si_code == SI_TIMER && !atomic_load(timer.is_deleted)) start_call(timer);
  }
  free(&timer);
  return nullptr;
}

// Returns 0 or an error number.
int start_thread(Timer& timer, const sigevent& event) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  timer.attributes = event.sigev_notify_attributes ? *event.sigev_notify_attributes : attributes;
  pthread_attr_setdetachstate(&timer.attributes, PTHREAD_CREATE_DETACHED);
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  timer.call = {event.sigev_notify_function, event.sigev_value};
  pthread_t thread = 0;
  const NoCancellation shield;
  const Mask mask = block_all_signals();
  const int error = pthread_create(&thread, &attributes, serve_timer, &timer);
  if (error == 0) TEMP_FAILURE_RETRY(sem_wait(&timer.started));
  set_mask(mask);
  return error;
}

void release(Timer& timer) {
  if (timer.thread != 0) {
    atomic_exchange(timer.is_deleted, true);
    sys(SYS_tgkill, timer.process, timer.thread, kTimerSignal);
  } else {
    free(&timer);
  }
}

}  // namespace

int timer_create(clockid_t clock, sigevent* given, timer_t* handle) {
  auto* timer = static_cast<Timer*>(malloc(sizeof(Timer)));
  if (!timer) return fail(EAGAIN);
  *timer = {};
  timer->process = getpid();
  sigevent event = {{.sival_ptr = timer}, SIGALRM, SIGEV_SIGNAL, {}};
  if (given) event = *given;
  int error = 0;
  if (event.sigev_notify == SIGEV_THREAD) {
    error = start_thread(*timer, event);
    event = {{}, kTimerSignal, SIGEV_THREAD_ID, {._tid = timer->thread}};
  }
  if (error == 0) error = -sys(SYS_timer_create, clock, &event, &timer->id);
  if (error != 0) {
    release(*timer);
    return fail(error);
  }
  *handle = timer;
  return 0;
}

int timer_delete(timer_t handle) {
  if (checked(SYS_timer_delete, id_of(handle)) != 0) return -1;
  release(timer_of(handle));
  return 0;
}

int timer_getoverrun(timer_t handle) { return checked(SYS_timer_getoverrun, id_of(handle)); }

int timer_gettime(timer_t handle, itimerspec* value) {
  return checked(SYS_timer_gettime, id_of(handle), value);
}

int timer_settime(timer_t handle, int flags, const itimerspec* value, itimerspec* old) {
  return checked(SYS_timer_settime, id_of(handle), flags, value, old);
}
