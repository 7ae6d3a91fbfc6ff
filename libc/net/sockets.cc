// Sockets.

#include <sys/socket.h>

#include "libc/base/syscall.h"
#include "libc/thread/cancel.h"

using namespace libc;

int socket(int family, int type, int protocol) {
  return checked(SYS_socket, family, type, protocol);
}

int socketpair(int family, int type, int protocol, int ends[2]) {
  return checked(SYS_socketpair, family, type, protocol, ends);
}

int bind(int fd, const sockaddr* address, socklen_t size) {
  return checked(SYS_bind, fd, address, size);
}

int connect(int fd, const sockaddr* address, socklen_t size) {
  return checked_cancellable(SYS_connect, fd, address, size);
}

int listen(int fd, int backlog) { return checked(SYS_listen, fd, backlog); }
int shutdown(int fd, int how) { return checked(SYS_shutdown, fd, how); }
int accept(int fd, sockaddr* address, socklen_t* size) { return accept4(fd, address, size, 0); }

int accept4(int fd, sockaddr* address, socklen_t* size, int flags) {
  return checked_cancellable(SYS_accept4, fd, address, size, flags);
}

int sockatmark(int fd) {
  constexpr long kIsAtMark = 0x8905;
  int answer = 0;
  return checked(SYS_ioctl, fd, kIsAtMark, &answer) == 0 ? answer : -1;
}

int getsockname(int fd, sockaddr* address, socklen_t* size) {
  return checked(SYS_getsockname, fd, address, size);
}

int getpeername(int fd, sockaddr* address, socklen_t* size) {
  return checked(SYS_getpeername, fd, address, size);
}

int getsockopt(int fd, int level, int name, void* value, socklen_t* size) {
  return checked(SYS_getsockopt, fd, level, name, value, size);
}

int setsockopt(int fd, int level, int name, const void* value, socklen_t size) {
  return checked(SYS_setsockopt, fd, level, name, value, size);
}

ssize_t sendto(int fd, const void* data, size_t size, int flags, const sockaddr* address,
               socklen_t address_size) {
  return checked_cancellable(SYS_sendto, fd, data, size, flags, address, address_size);
}

ssize_t recvfrom(int fd, void* data, size_t size, int flags, sockaddr* address,
                 socklen_t* address_size) {
  return checked_cancellable(SYS_recvfrom, fd, data, size, flags, address, address_size);
}

ssize_t send(int fd, const void* data, size_t size, int flags) {
  return sendto(fd, data, size, flags, nullptr, 0);
}

ssize_t recv(int fd, void* data, size_t size, int flags) {
  return recvfrom(fd, data, size, flags, nullptr, nullptr);
}

ssize_t sendmsg(int fd, const msghdr* message, int flags) {
  return checked_cancellable(SYS_sendmsg, fd, message, flags);
}

ssize_t recvmsg(int fd, msghdr* message, int flags) {
  return checked_cancellable(SYS_recvmsg, fd, message, flags);
}
