/* Requests to devices. */
#ifndef _SYS_IOCTL_H
#define _SYS_IOCTL_H

#include <features.h>

__BEGIN_DECLS

#define TCGETS 0x5401
#define TCSETS 0x5402
#define TCSBRK 0x5409
#define TCXONC 0x540a
#define TCFLSH 0x540b
#define TIOCSCTTY 0x540e
#define TIOCGPGRP 0x540f
#define TIOCSPGRP 0x5410
#define TIOCOUTQ 0x5411
#define TIOCGWINSZ 0x5413
#define TIOCSWINSZ 0x5414
#define TIOCNOTTY 0x5422
#define TIOCGSID 0x5429
#define FIOASYNC 0x5452
#define FIONREAD 0x541b
#define FIONBIO 0x5421
#define FIONCLEX 0x5450
#define FIOCLEX 0x5451
#define TCSETSW 0x5403
#define TCSETSF 0x5404
#define TIOCEXCL 0x540c
#define TIOCNXCL 0x540d
#define TIOCSTI 0x5412
#define TIOCPKT 0x5420
#define TIOCGPTN 0x80045430
#define TIOCSPTLCK 0x40045431

/* A request's number holds its direction, the size of its argument, its driver and its own number.
 */
#define _IOC(direction, driver, number, size) \
  ((unsigned long)(direction) << 30 | (unsigned long)(size) << 16 | (driver) << 8 | (number))
#define _IO(driver, number) _IOC(0, driver, number, 0)
#define _IOW(driver, number, type) _IOC(1, driver, number, sizeof(type))
#define _IOR(driver, number, type) _IOC(2, driver, number, sizeof(type))
#define _IOWR(driver, number, type) _IOC(3, driver, number, sizeof(type))

struct winsize {
  unsigned short ws_row;
  unsigned short ws_col;
  unsigned short ws_xpixel;
  unsigned short ws_ypixel;
};

int ioctl(int, unsigned long, ...);

__END_DECLS

#endif
