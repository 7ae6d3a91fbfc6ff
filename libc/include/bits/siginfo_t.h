/* What the kernel tells of a signal. */
#ifndef _BITS_SIGINFO_T_H
#define _BITS_SIGINFO_T_H

/* This names no type of <sys/types.h>. gnulib's form of that header leads to <signal.h>, which
 * would then need siginfo_t before it was complete. */

union sigval {
  int sival_int;
  void* sival_ptr;
};

typedef struct {
  int si_signo;
  int si_errno;
  int si_code;
  union {
    int __size[28];
    struct {
      int __pid;
      unsigned __uid;
      union {
        union sigval __value;
        int __status;
      } __detail;
      long __utime;
      long __stime;
    } __sender;
    void* __address;
    struct {
      long __band;
      int __fd;
    } __poll;
  } __fields;
} siginfo_t;

#define si_pid __fields.__sender.__pid
#define si_uid __fields.__sender.__uid
#define si_value __fields.__sender.__detail.__value
#define si_int si_value.sival_int
#define si_ptr si_value.sival_ptr
#define si_status __fields.__sender.__detail.__status
#define si_utime __fields.__sender.__utime
#define si_stime __fields.__sender.__stime
#define si_addr __fields.__address
#define si_timerid __fields.__size[0]
#define si_overrun __fields.__size[1]
#define si_band __fields.__poll.__band
#define si_fd __fields.__poll.__fd

#define SI_USER 0
#define SI_KERNEL 128
#define SI_QUEUE (-1)
#define SI_TIMER (-2)
#define SI_MESGQ (-3)
#define SI_ASYNCIO (-4)
#define SI_TKILL (-6)
#define ILL_ILLOPC 1
#define ILL_ILLOPN 2
#define ILL_ILLADR 3
#define ILL_ILLTRP 4
#define ILL_PRVOPC 5
#define ILL_PRVREG 6
#define ILL_COPROC 7
#define ILL_BADSTK 8
#define FPE_INTDIV 1
#define FPE_INTOVF 2
#define FPE_FLTDIV 3
#define FPE_FLTOVF 4
#define FPE_FLTUND 5
#define FPE_FLTRES 6
#define FPE_FLTINV 7
#define FPE_FLTSUB 8
#define SEGV_MAPERR 1
#define SEGV_ACCERR 2
#define BUS_ADRALN 1
#define BUS_ADRERR 2
#define BUS_OBJERR 3
#define TRAP_BRKPT 1
#define TRAP_TRACE 2
#define CLD_EXITED 1
#define CLD_KILLED 2
#define CLD_DUMPED 3
#define CLD_TRAPPED 4
#define CLD_STOPPED 5
#define CLD_CONTINUED 6
#define POLL_IN 1
#define POLL_OUT 2
#define POLL_MSG 3
#define POLL_ERR 4
#define POLL_PRI 5
#define POLL_HUP 6

#endif
