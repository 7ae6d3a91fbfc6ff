/* Pseudo-terminals in one step. */
#ifndef _PTY_H
#define _PTY_H

#include <features.h>
#include <sys/ioctl.h>
#include <termios.h>

__BEGIN_DECLS

int openpty(int*, int*, char*, const struct termios*, const struct winsize*);
pid_t forkpty(int*, char*, const struct termios*, const struct winsize*);
int login_tty(int);

__END_DECLS

#endif
