// arc4random: unpredictable random numbers. Each comes from the kernel, so fork cannot repeat any.

#include <stdlib.h>

#include "libc/base/fatal.h"
#include "libc/base/syscall.h"

using namespace libc;

void arc4random_buf(void* data, size_t size) {
  for (size_t done = 0; done < size;) {
    const long got = sys(SYS_getrandom, static_cast<char*>(data) + done, size - done, 0);
    if (got == -EINTR) continue;
    if (got <= 0) fatal("arc4random: the kernel gives no random bytes\n");
    done += got;
  }
}

unsigned arc4random() {
  unsigned bits = 0;
  arc4random_buf(&bits, sizeof bits);
  return bits;
}

unsigned arc4random_uniform(unsigned limit) {
  if (limit < 2) return 0;
  // Rejecting the lowest few values leaves a multiple of `limit`, so the result is unbiased.
  for (;;) {
    if (const unsigned bits = arc4random(); bits >= -limit % limit) return bits % limit;
  }
}
