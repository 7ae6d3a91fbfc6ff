// Waiting on descriptors.

#include <poll.h>
#include <sys/epoll.h>
#include <sys/select.h>

#include "libc/signal/mask.h"
#include "libc/thread/cancel.h"

using namespace libc;

int poll(pollfd* fds, nfds_t count, int milliseconds) {
  return checked_cancellable(SYS_poll, fds, count, milliseconds);
}

int select(int count, fd_set* reads, fd_set* writes, fd_set* errors, timeval* timeout) {
  return checked_cancellable(SYS_select, count, reads, writes, errors, timeout);
}

// The kernel writes the time that is left, so these two give it a copy.

int ppoll(pollfd* fds, nfds_t count, const timespec* timeout, const sigset_t* mask) {
  timespec left = timeout ? *timeout : timespec{};
  return checked_cancellable(SYS_ppoll, fds, count, timeout ? &left : nullptr, mask, sizeof(Mask));
}

int pselect(int count, fd_set* reads, fd_set* writes, fd_set* errors, const timespec* timeout,
            const sigset_t* mask) {
  timespec left = timeout ? *timeout : timespec{};
  const struct {
    const sigset_t* mask;
    size_t size;
  } sized_mask = {mask, sizeof(Mask)};
  return checked_cancellable(SYS_pselect6, count, reads, writes, errors, timeout ? &left : nullptr,
                             &sized_mask);
}

int epoll_create1(int flags) { return checked(SYS_epoll_create1, flags); }
int epoll_create(int size) { return size > 0 ? epoll_create1(0) : fail(EINVAL); }

int epoll_ctl(int epoll, int operation, int fd, epoll_event* event) {
  return checked(SYS_epoll_ctl, epoll, operation, fd, event);
}

int epoll_pwait(int epoll, epoll_event* events, int count, int milliseconds, const sigset_t* mask) {
  return checked_cancellable(SYS_epoll_pwait, epoll, events, count, milliseconds, mask,
                             sizeof(Mask));
}

int epoll_wait(int epoll, epoll_event* events, int count, int milliseconds) {
  return epoll_pwait(epoll, events, count, milliseconds, nullptr);
}
