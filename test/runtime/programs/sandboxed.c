// Forbids itself one system call, and then naps.   usage: sandboxed NUMBER refuse|kill
// prctl|seccomp

#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

// The mini libc has none of the kernel's headers.
enum { kSetSeccomp = 22, kSetNoNewPrivileges = 38, kFilterMode = 2, kSetFilter = 1 };
enum { kLoad = 0x20, kJumpIfEqual = 0x15, kReturn = 0x06 };
enum { kRefuse = 0x00050001, kKill = 0, kAllow = 0x7fff0000 };

struct step {
  unsigned short code;
  unsigned char if_true, if_false;
  unsigned operand;
};

struct filter {
  unsigned short length;
  const struct step* steps;
};

static volatile int sink;

// It leaves by a tail jump.
__attribute__((noinline)) void nap(void) { usleep(50000); }

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  const struct step steps[] = {{kLoad, 0, 0, 0},
                               {kJumpIfEqual, 0, 1, strtoul(argv[1], NULL, 10)},
                               {kReturn, 0, 0, strcmp(argv[2], "kill") == 0 ? kKill : kRefuse},
                               {kReturn, 0, 0, kAllow}};
  const struct filter filter = {4, steps};
  if (prctl(kSetNoNewPrivileges, 1L, 0L, 0L, 0L) != 0) return 3;
  const long failed = strcmp(argv[3], "prctl") == 0 ? prctl(kSetSeccomp, (long)kFilterMode, &filter)
                                                    : syscall(SYS_seccomp, kSetFilter, 0, &filter);
  nap();
  sink++;
  return failed != 0;
}
