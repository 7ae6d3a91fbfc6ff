// The functions of glibc through which a process ends, replaces itself, shares its memory with a
// child, handles signals, closes descriptors, locks its memory, sets a limit, makes a
// fiber or installs a seccomp filter. The runtime interposes on each. C++ and assembly both read
// this list.
//
// The runtime defines the names in the first list, so no program must be likely to use one for
// something of its own.
#pragma once

// The interposers lie this far apart, in the list's order, and some spare ones follow them.
#define FTRACE_INTERPOSER_BYTES 16
#define FTRACE_SPARE_INTERPOSERS 64

// clang-format off
#define FTRACE_INTERPOSED(EACH)              \
  EACH(_exit, kExit)                    \
  EACH(_Exit, kExit)                    \
  EACH(quick_exit, kQuickExit)          \
  EACH(vfork, kVfork)                   \
  EACH(execl, kExecl)                   \
  EACH(execle, kExecle)                  \
  EACH(execlp, kExeclp)                  \
  EACH(execv, kExec)                    \
  EACH(execve, kExec)                   \
  EACH(execveat, kExec)                 \
  EACH(execvp, kExec)                   \
  EACH(execvpe, kExec)                  \
  EACH(fexecve, kExec)                  \
  EACH(sigaction, kSigaction)           \
  EACH(signal, kSignal)                 \
  EACH(bsd_signal, kSignal)             \
  EACH(ssignal, kSignal)                \
  EACH(__sysv_signal, kSysvSignal)      \
  EACH(sysv_signal, kSysvSignal)        \
  EACH(__sigaction, kInnerSigaction)    \
  EACH(sigignore, kSigignore)           \
  EACH(siginterrupt, kSiginterrupt)     \
  EACH(sigaltstack, kSigaltstack)       \
  EACH(close, kClose)                   \
  EACH(close_range, kCloseRange)        \
  EACH(closefrom, kCloseFrom)           \
  EACH(mlockall, kLockAll)              \
  EACH(makecontext, kMakeContext)       \
  EACH(setrlimit, kSetLimit)            \
  EACH(setrlimit64, kSetLimit)          \
  EACH(prlimit, kProcessLimit)          \
  EACH(prlimit64, kProcessLimit)        \
  EACH(prctl, kPrctl)                   \
  EACH(syscall, kSyscall)

// These names are left to the program. While it is traced, the GOT slots that it has for glibc's
// functions are rebound. In a static link, most of those call a name in the first list.
#define FTRACE_REBOUND(ONLY) ONLY(sigset, kSigset)
// clang-format on
