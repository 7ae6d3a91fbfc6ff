// Descriptors from which events are read: counters, timers, signals and changes to files.

#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <sys/signalfd.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "libc/base/syscall.h"
#include "libc/signal/mask.h"

using namespace libc;

int eventfd(unsigned count, int flags) { return checked(SYS_eventfd2, count, flags); }
int eventfd_read(int fd, eventfd_t* count) { return read(fd, count, sizeof *count) < 0 ? -1 : 0; }
int eventfd_write(int fd, eventfd_t count) { return write(fd, &count, sizeof count) < 0 ? -1 : 0; }

int timerfd_create(int clock, int flags) { return checked(SYS_timerfd_create, clock, flags); }
int timerfd_gettime(int fd, itimerspec* value) { return checked(SYS_timerfd_gettime, fd, value); }

int timerfd_settime(int fd, int flags, const itimerspec* value, itimerspec* old) {
  return checked(SYS_timerfd_settime, fd, flags, value, old);
}

int signalfd(int fd, const sigset_t* set, int flags) {
  return checked(SYS_signalfd4, fd, set, sizeof(Mask), flags);
}

int inotify_init() { return inotify_init1(0); }
int inotify_init1(int flags) { return checked(SYS_inotify_init1, flags); }
int inotify_rm_watch(int fd, int watch) { return checked(SYS_inotify_rm_watch, fd, watch); }

int inotify_add_watch(int fd, const char* path, uint32_t events) {
  return checked(SYS_inotify_add_watch, fd, path, events);
}
