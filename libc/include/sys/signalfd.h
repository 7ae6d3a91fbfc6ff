/* Signals that are read from a descriptor. */
#ifndef _SYS_SIGNALFD_H
#define _SYS_SIGNALFD_H

#include <bits/sigset_t.h>
#include <features.h>
#include <stdint.h>

__BEGIN_DECLS

#define SFD_NONBLOCK 0x800
#define SFD_CLOEXEC 0x80000

struct signalfd_siginfo {
  uint32_t ssi_signo;
  int32_t ssi_errno, ssi_code;
  uint32_t ssi_pid, ssi_uid;
  int32_t ssi_fd;
  uint32_t ssi_tid, ssi_band, ssi_overrun, ssi_trapno;
  int32_t ssi_status, ssi_int;
  uint64_t ssi_ptr, ssi_utime, ssi_stime, ssi_addr;
  uint8_t __unused[48];
};

int signalfd(int, const sigset_t*, int);

__END_DECLS

#endif
