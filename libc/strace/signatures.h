// The name of each system call that the libc makes, and how to show its arguments.
#pragma once

#include <sys/syscall.h>

#include "libc/base/text_table.h"

namespace libc::strace {

// Each text is the call's name, a parenthesis, and a letter for each argument:
//   d  int            l  long          u  unsigned long   x  hexadecimal   o  octal
//   p  pointer        s  string        v  argv            T  timespec      Z  signal set
//   b  bytes, as many as the next argument says           B  bytes, as many as the result says
//   i  iovecs, as many as the next argument says          q  pollfds, likewise
//   a  socket address h  signal action F  two descriptors (out)            N  struct stat (out)
//   w  wait status (out)               m  mode, if the open flags before it need one
// and for an int with named values:
//   D  directory      O  open flags    P  protection      M  map flags     V  advice
//   S  signal         H  mask change   W  whence          C  clock         c  fcntl command
//   I  ioctl request  X  futex command f  socket family   t  socket type   R  resource
//   A  AT_ flags      K  access mode   G  wait options    Q  poll events   E  descriptor flags
#define CALL(name, arguments) \
  { SYS_##name, #name "(" arguments }
// clang-format off
constexpr KeyedText<short> kSignatureList[] = {
    CALL(read, "dBu"),          CALL(write, "dbu"),             CALL(close, "d"),
    CALL(pread64, "dBul"),      CALL(pwrite64, "dbul"),         CALL(lseek, "dlW"),
    CALL(readv, "dpd"),         CALL(writev, "did"),            CALL(sendfile, "ddpu"),
    CALL(preadv, "dpdl"),       CALL(pwritev, "didl"),          CALL(openat, "DsOm"),
    CALL(dup, "d"),             CALL(dup2, "dd"),               CALL(dup3, "ddE"),
    CALL(pipe2, "FE"),          CALL(fcntl, "dcx"),             CALL(ioctl, "dIx"),
    CALL(flock, "dd"),          CALL(fsync, "d"),               CALL(fdatasync, "d"),
    CALL(sync, ""),             CALL(ftruncate, "dl"),          CALL(truncate, "sl"),
    CALL(fallocate, "ddll"),    CALL(fadvise64, "dlld"),        CALL(close_range, "ddx"),
    CALL(fstat, "dN"),          CALL(newfstatat, "DsNA"),       CALL(getdents64, "dpu"),
    CALL(access, "sK"),         CALL(faccessat, "DsK"),         CALL(faccessat2, "DsKA"),
    CALL(chdir, "s"),           CALL(fchdir, "d"),              CALL(getcwd, "Bu"),
    CALL(fchmod, "do"),         CALL(fchmodat, "Dso"),          CALL(umask, "o"),
    CALL(fchown, "ddd"),        CALL(fchownat, "DsddA"),        CALL(utimensat, "DspA"),
    CALL(linkat, "DsDsx"),      CALL(symlinkat, "sDs"),         CALL(readlinkat, "DsBu"),
    CALL(unlinkat, "DsA"),      CALL(renameat, "DsDs"),         CALL(mkdirat, "Dso"),
    CALL(mknodat, "Dsox"),      CALL(memfd_create, "sx"),       CALL(eventfd2, "dE"),
    CALL(mmap, "puPMdl"),       CALL(munmap, "pu"),             CALL(mprotect, "puP"),
    CALL(mremap, "puuxp"),      CALL(madvise, "puV"),           CALL(msync, "pux"),
    CALL(mincore, "pup"),       CALL(mlock, "pu"),              CALL(munlock, "pu"),
    CALL(poll, "qud"),          CALL(ppoll, "quTZ"),            CALL(select, "dpppp"),
    CALL(pselect6, "dpppTp"),   CALL(epoll_create1, "E"),       CALL(epoll_ctl, "dddp"),
    CALL(epoll_pwait, "dpddZ"), CALL(socket, "ftd"),            CALL(socketpair, "ftdF"),
    CALL(bind, "dad"),          CALL(listen, "dd"),             CALL(accept4, "dppE"),
    CALL(connect, "dad"),       CALL(shutdown, "dd"),           CALL(getsockname, "dpp"),
    CALL(getpeername, "dpp"),   CALL(getsockopt, "dddpp"),      CALL(setsockopt, "dddpd"),
    CALL(sendto, "dbuxad"),     CALL(recvfrom, "dBuxpp"),       CALL(sendmsg, "dpx"),
    CALL(recvmsg, "dpx"),       CALL(fork, ""),                 CALL(vfork, ""),
    CALL(clone, "xpppp"),       CALL(execve, "svp"),            CALL(execveat, "DsvpA"),
    CALL(exit, "d"),            CALL(exit_group, "d"),          CALL(wait4, "dwGp"),
    CALL(waitid, "ddpxp"),      CALL(getpid, ""),               CALL(getppid, ""),
    CALL(gettid, ""),           CALL(getpgid, "d"),             CALL(setpgid, "dd"),
    CALL(getsid, "d"),          CALL(setsid, ""),               CALL(getgroups, "dp"),
    CALL(getuid, ""),           CALL(geteuid, ""),              CALL(setuid, "d"),
    CALL(getgid, ""),           CALL(getegid, ""),              CALL(setgid, "d"),
    CALL(setresuid, "ddd"),     CALL(setresgid, "ddd"),         CALL(getrusage, "dp"),
    CALL(getrlimit, "Rp"),      CALL(setrlimit, "Rp"),          CALL(times, "p"),
    CALL(getpriority, "dd"),    CALL(setpriority, "ddd"),       CALL(uname, "p"),
    CALL(sysinfo, "p"),         CALL(getrandom, "pux"),         CALL(sched_yield, ""),
    CALL(futex, "pXd"),         CALL(sched_getaffinity, "dup"), CALL(sched_setaffinity, "dup"),
    CALL(set_tid_address, "p"), CALL(kill, "dS"),               CALL(tgkill, "ddS"),
    CALL(rt_sigaction, "Shp"),  CALL(rt_sigprocmask, "HZp"),    CALL(rt_sigpending, "p"),
    CALL(rt_sigsuspend, "Z"),   CALL(rt_sigtimedwait, "ZpT"),   CALL(rt_sigqueueinfo, "dSp"),
    CALL(sigaltstack, "pp"),    CALL(pause, ""),                CALL(alarm, "d"),
    CALL(getitimer, "dp"),      CALL(setitimer, "dpp"),         CALL(nanosleep, "Tp"),
    CALL(clock_gettime, "CT"),  CALL(clock_getres, "CT"),       CALL(clock_nanosleep, "CdTp"),
    CALL(statfs, "sp"),         CALL(fstatfs, "dp"),            CALL(chroot, "s"),
    CALL(brk, "p"),             CALL(mlockall, "x"),            CALL(munlockall, ""),
    CALL(setreuid, "dd"),       CALL(setregid, "dd"),           CALL(setgroups, "dp"),
    CALL(getresuid, "ppp"),     CALL(getresgid, "ppp"),         CALL(prctl, "dxxxx"),
    CALL(syncfs, "d"),          CALL(sethostname, "bu"),        CALL(copy_file_range, "dpdpux"),
    CALL(clock_settime, "CT"),  CALL(settimeofday, "pp"),       CALL(sync_file_range, "dllx"),
    CALL(timer_create, "Cpp"),  CALL(timer_settime, "ddpp"),    CALL(timer_gettime, "dp"),
    CALL(timer_delete, "d"),    CALL(timer_getoverrun, "d"),    CALL(signalfd4, "dZuE"),
    CALL(timerfd_create, "CE"), CALL(timerfd_settime, "ddpp"),  CALL(timerfd_gettime, "dp"),
    CALL(inotify_init1, "E"),   CALL(inotify_add_watch, "dsx"), CALL(inotify_rm_watch, "dd"),
    CALL(sched_getparam, "dp"), CALL(sched_setparam, "dp"),     CALL(sched_getscheduler, "d"),
    CALL(getcpu, "pp"),         CALL(sched_setscheduler, "ddp"), CALL(sched_rr_get_interval, "dp"),
    CALL(sched_get_priority_max, "d"),                          CALL(sched_get_priority_min, "d"),
    CALL(seccomp, "dxp"),
};
// clang-format on
#undef CALL

constexpr TextTable<kSignatureList> kSignatures;

}  // namespace libc::strace
