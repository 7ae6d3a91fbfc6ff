// Threads by handle and by name.

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "libc/base/lock.h"
#include "libc/base/syscall.h"
#include "libc/thread/thread.h"

using namespace libc;

namespace {

constexpr size_t kNameSize = 16;

int id_of(pthread_t handle) {
  return thread_of(handle) == this_thread() ? gettid() : atomic_load(thread_of(handle)->id);
}

// Reads or writes the thread's name. Returns the size or a negated errno.
long transfer_name(pthread_t handle, long number, const char* name, size_t size) {
  char path[48];
  snprintf(path, sizeof path, "/proc/self/task/%d/comm", id_of(handle));
  const long fd = sys(SYS_openat, AT_FDCWD, path, O_RDWR | O_CLOEXEC);
  if (failed(fd)) return fd;
  const long result = sys(number, fd, name, size);
  sys(SYS_close, fd);
  return result;
}

}  // namespace

pthread_t pthread_self() { return reinterpret_cast<pthread_t>(this_thread()); }
int pthread_equal(pthread_t a, pthread_t b) { return a == b; }

int pthread_kill(pthread_t handle, int signal) {
  if (signal < 0 || signal >= NSIG) return EINVAL;
  // A thread that has ended but has not been joined is still a valid target.
  const int id = id_of(handle);
  const long result = id ? sys(SYS_tgkill, getpid(), id, signal) : 0;
  return result == -ESRCH ? 0 : -result;
}

int pthread_getcpuclockid(pthread_t handle, clockid_t* clock) {
  constexpr unsigned kOneThreadsRunningTime = 6;
  const unsigned id = id_of(handle);
  if (id == 0) return ESRCH;
  *clock = ~id << 3 | kOneThreadsRunningTime;
  return 0;
}

int pthread_getaffinity_np(pthread_t handle, size_t size, cpu_set_t* set) {
  const int id = id_of(handle);
  if (id == 0) return ESRCH;
  return sched_getaffinity(id, size, set) == 0 ? 0 : errno;
}

int pthread_setaffinity_np(pthread_t handle, size_t size, const cpu_set_t* set) {
  const int id = id_of(handle);
  return id != 0 ? -sys(SYS_sched_setaffinity, id, size, set) : ESRCH;
}

int pthread_getschedparam(pthread_t handle, int* policy, sched_param* rank) {
  const int id = id_of(handle);
  const long found = id != 0 ? sys(SYS_sched_getscheduler, id) : -ESRCH;
  if (failed(found)) return -found;
  *policy = found;
  return -sys(SYS_sched_getparam, id, rank);
}

int pthread_setschedparam(pthread_t handle, int policy, const sched_param* rank) {
  const int id = id_of(handle);
  return id != 0 ? -sys(SYS_sched_setscheduler, id, policy, rank) : ESRCH;
}

int pthread_setname_np(pthread_t handle, const char* name) {
  if (strlen(name) >= kNameSize) return ERANGE;
  const long result = transfer_name(handle, SYS_write, name, strlen(name));
  return failed(result) ? -result : 0;
}

int pthread_getname_np(pthread_t handle, char* name, size_t size) {
  if (size < kNameSize) return ERANGE;
  const long result = transfer_name(handle, SYS_read, name, size);
  if (result <= 0) return -result;
  name[result - 1] = '\0';  // in place of the kernel's newline
  return 0;
}
