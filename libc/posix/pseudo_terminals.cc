// Pseudo-terminals.

#include <fcntl.h>
#include <pty.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "libc/base/lock.h"
#include "libc/base/syscall.h"

using namespace libc;

namespace {

constexpr size_t kNameSize = sizeof "/dev/pts/4294967295";

// POSIX has EINVAL for a descriptor that is not a master.
int ask_master(int fd, unsigned long request, int argument) {
  const long result = sys(SYS_ioctl, fd, request, &argument);
  return result == -ENOTTY ? fail(EINVAL) : to_errno(result);
}

}  // namespace

int posix_openpt(int flags) { return open("/dev/ptmx", flags); }
// The kernel has given the slave its owner and mode already.
int grantpt(int fd) { return ask_master(fd, TIOCGPTN, 0); }
int unlockpt(int fd) { return ask_master(fd, TIOCSPTLCK, 0); }

int ptsname_r(int fd, char* name, size_t size) {
  unsigned number = 0;
  if (ioctl(fd, TIOCGPTN, &number) != 0) return errno;
  char path[kNameSize];
  snprintf(path, sizeof path, "/dev/pts/%u", number);
  return strlcpy(name, path, size) < size ? 0 : errno = ERANGE;
}

char* ptsname(int fd) {
  static char name[kNameSize];
  return ptsname_r(fd, name, sizeof name) == 0 ? name : nullptr;
}

int openpty(int* master, int* slave, char* name, const termios* settings, const winsize* size) {
  const NoCancellation shield;
  const int ours = posix_openpt(O_RDWR | O_NOCTTY);
  if (ours < 0) return -1;
  char path[kNameSize];
  const int theirs = unlockpt(ours) == 0 && ptsname_r(ours, path, sizeof path) == 0
                         ? open(path, O_RDWR | O_NOCTTY)
                         : -1;
  if (theirs < 0) {
    sys(SYS_close, ours);
    return -1;
  }
  if (settings) tcsetattr(theirs, TCSAFLUSH, settings);
  if (size) ioctl(theirs, TIOCSWINSZ, size);
  if (name) stpcpy(name, path);
  *master = ours;
  *slave = theirs;
  return 0;
}

int login_tty(int fd) {
  const NoCancellation shield;
  setsid();
  if (ioctl(fd, TIOCSCTTY, 0) != 0) return -1;
  for (int standard = STDIN_FILENO; standard <= STDERR_FILENO; standard++) dup2(fd, standard);
  if (fd > STDERR_FILENO) close(fd);
  return 0;
}

pid_t forkpty(int* master, char* name, const termios* settings, const winsize* size) {
  int ours = -1;
  int theirs = -1;
  if (openpty(&ours, &theirs, name, settings, size) != 0) return -1;
  const pid_t pid = fork();
  if (pid <= 0) sys(SYS_close, ours);
  if (pid != 0) sys(SYS_close, theirs);
  if (pid == 0 && login_tty(theirs) != 0) _exit(1);
  if (pid > 0) *master = ours;
  return pid;
}
