// POSIX's timers. One that calls a function has a thread of its own, which waits for a reserved
// signal and makes each call in turn.

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "libc/base/lock.h"
#include "libc/base/syscall.h"
#include "libc/signal/mask.h"
#include "libc/thread/thread.h"

using namespace libc;

namespace {

// A timer_t points to one. If it has a thread, the thread frees it.
struct Timer {
  int id = 0;
  void (*function)(sigval) = nullptr;
  sigval argument = {};
  sem_t started = {};
  pid_t process = 0;
  pid_t thread = 0;
};

Timer& timer_of(timer_t handle) { return *static_cast<Timer*>(handle); }

void* serve_timer(void* handle) {
  Timer& timer = timer_of(handle);
  this_thread()->serves_timer = true;
  block_all_signals();
  timer.thread = gettid();
  sem_post(&timer.started);
  const Mask wanted = mask_of(kTimerSignal);
  for (;;) {
    siginfo_t info = {};
    if (failed(sys(SYS_rt_sigtimedwait, &wanted, &info, nullptr, sizeof wanted))) continue;
    if (info.si_code == SI_TKILL) break;
    if (info.si_code != SI_TIMER) continue;
    timer.function(timer.argument);
  }
  free(&timer);
  return nullptr;
}

// Returns 0 or an error number.
int start_thread(Timer& timer, const sigevent& event) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  if (event.sigev_notify_attributes) attributes = *event.sigev_notify_attributes;
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  timer.function = event.sigev_notify_function;
  timer.argument = event.sigev_value;
  timer.process = getpid();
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
  if (checked(SYS_timer_delete, timer_of(handle).id) != 0) return -1;
  release(timer_of(handle));
  return 0;
}

int timer_getoverrun(timer_t handle) { return checked(SYS_timer_getoverrun, timer_of(handle).id); }

int timer_gettime(timer_t handle, itimerspec* value) {
  return checked(SYS_timer_gettime, timer_of(handle).id, value);
}

int timer_settime(timer_t handle, int flags, const itimerspec* value, itimerspec* old) {
  return checked(SYS_timer_settime, timer_of(handle).id, flags, value, old);
}
