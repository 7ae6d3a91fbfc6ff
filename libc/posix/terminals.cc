// Terminals.

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "libc/base/lock.h"
#include "libc/base/syscall.h"
#include "libc/thread/cancel.h"

using namespace libc;

// The kernel's struct termios is the first part of ours.
int tcgetattr(int fd, termios* settings) { return checked(SYS_ioctl, fd, TCGETS, settings); }

int tcsetattr(int fd, int when, const termios* settings) {
  if (when < TCSANOW || when > TCSAFLUSH) return fail(EINVAL);
  return checked(SYS_ioctl, fd, TCSETS + when, settings);
}

int isatty(int fd) {
  termios settings;
  return checked(SYS_ioctl, fd, TCGETS, &settings) == 0;
}

int tcdrain(int fd) { return checked_cancellable(SYS_ioctl, fd, TCSBRK, 1); }
int tcsendbreak(int fd, int /*duration*/) { return checked(SYS_ioctl, fd, TCSBRK, 0); }
int tcflow(int fd, int action) { return checked(SYS_ioctl, fd, TCXONC, action); }
int tcflush(int fd, int queue) { return checked(SYS_ioctl, fd, TCFLSH, queue); }
int tcsetpgrp(int fd, pid_t group) { return checked(SYS_ioctl, fd, TIOCSPGRP, &group); }

pid_t tcgetpgrp(int fd) {
  pid_t group = 0;
  return checked(SYS_ioctl, fd, TIOCGPGRP, &group) == 0 ? group : -1;
}

pid_t tcgetsid(int fd) {
  pid_t session = 0;
  return checked(SYS_ioctl, fd, TIOCGSID, &session) == 0 ? session : -1;
}

char* ctermid(char* path) {
  static char own_path[L_ctermid];
  return static_cast<char*>(__builtin_memcpy(path ? path : own_path, "/dev/tty", L_ctermid));
}

// Linux has one speed for both directions.
speed_t cfgetospeed(const termios* settings) { return settings->c_cflag & CBAUD; }
speed_t cfgetispeed(const termios* settings) { return cfgetospeed(settings); }

int cfsetospeed(termios* settings, speed_t speed) {
  if (speed & ~CBAUD) return fail(EINVAL);
  settings->c_cflag = (settings->c_cflag & ~CBAUD) | speed;
  return 0;
}

int cfsetispeed(termios* settings, speed_t speed) {
  return speed == B0 ? 0 : cfsetospeed(settings, speed);
}

int cfsetspeed(termios* settings, speed_t speed) { return cfsetospeed(settings, speed); }

void cfmakeraw(termios* settings) {
  settings->c_iflag &= ~(IGNBRK | BRKINT | PARMRK | ISTRIP | INLCR | IGNCR | ICRNL | IXON);
  settings->c_oflag &= ~OPOST;
  settings->c_lflag &= ~(ECHO | ECHONL | ICANON | ISIG | IEXTEN);
  settings->c_cflag = (settings->c_cflag & ~(CSIZE | PARENB)) | CS8;
  settings->c_cc[VMIN] = 1;
  settings->c_cc[VTIME] = 0;
}

int ttyname_r(int fd, char* name, size_t size) {
  if (!isatty(fd)) return errno;
  char path[32];
  snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
  const ssize_t length = size != 0 ? readlink(path, name, size) : 0;
  if (length < 0) return errno;
  if (static_cast<size_t>(length) == size) return errno = ERANGE;
  name[length] = '\0';
  return 0;
}

char* getpass(const char* prompt) {
  const NoCancellation shield;
  static char* line;
  static size_t capacity;
  FILE* terminal = fopen("/dev/tty", "r+e");
  FILE* in = terminal ? terminal : stdin;
  FILE* out = terminal ? terminal : stderr;
  termios usual;
  const bool silenced = tcgetattr(fileno(in), &usual) == 0;
  if (silenced) {
    termios silent = usual;
    silent.c_lflag &= ~(ECHO | ISIG);
    tcsetattr(fileno(in), TCSAFLUSH, &silent);
  }
  fputs(prompt, out);
  fflush(out);
  const bool answered = getline(&line, &capacity, in) >= 0;
  if (line) line[answered ? strcspn(line, "\n") : 0] = '\0';
  if (silenced) {
    fputc('\n', out);
    tcsetattr(fileno(in), TCSAFLUSH, &usual);
  }
  if (terminal) fclose(terminal);
  return line;
}

char* ttyname(int fd) {
  static char name[PATH_MAX];
  return ttyname_r(fd, name, sizeof name) == 0 ? name : nullptr;
}
