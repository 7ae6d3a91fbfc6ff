// The names and numbers of network interfaces.

#include <net/if.h>
#include <string.h>

#include "libc/base/syscall.h"

using namespace libc;

namespace {

constexpr long kGetName = 0x8910;
constexpr long kGetIndex = 0x8933;

// The kernel's struct ifreq.
struct Request {
  char name[IF_NAMESIZE];
  unsigned index;
  char unused[20];
};

// Makes an interface ioctl, for which any socket will do. Returns 0 or a negated errno.
long ask(long question, Request& request) {
  const long fd = sys(SYS_socket, AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
  if (failed(fd)) return fd;
  const long result = sys(SYS_ioctl, fd, question, &request);
  sys(SYS_close, fd);
  return result;
}

}  // namespace

unsigned if_nametoindex(const char* name) {
  Request request = {};
  const bool fits = strlcpy(request.name, name, IF_NAMESIZE) < IF_NAMESIZE;
  return to_errno(fits ? ask(kGetIndex, request) : -ENODEV) == 0 ? request.index : 0;
}

char* if_indextoname(unsigned index, char* name) {
  Request request = {{}, index, {}};
  const long result = ask(kGetName, request);
  if (failed(result)) return fail_null(result == -ENODEV ? ENXIO : -result);
  return strncpy(name, request.name, IF_NAMESIZE);
}
