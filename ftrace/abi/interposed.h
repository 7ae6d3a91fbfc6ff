// The functions of glibc through which a process ends, replaces itself, shares its memory with a
// child, or handles signals. The runtime interposes on each. C++ and assembly both read this list.
//
// A name is listed only if no program is likely to use it for something of its own.
#pragma once

// clang-format off
#define FTRACE_INTERPOSED(EACH)              \
  EACH(_exit, kExit)                    \
  EACH(_Exit, kExit)                    \
  EACH(quick_exit, kQuickExit)          \
  EACH(vfork, kVfork)                   \
  EACH(execl, kExec)                    \
  EACH(execle, kExec)                   \
  EACH(execlp, kExec)                   \
  EACH(execv, kExec)                    \
  EACH(execve, kExec)                   \
  EACH(execveat, kExec)                 \
  EACH(execvp, kExec)                   \
  EACH(execvpe, kExec)                  \
  EACH(fexecve, kExec)                  \
  EACH(sigaction, kSigaction)           \
  EACH(signal, kSignal)                 \
  EACH(__sysv_signal, kSysvSignal)      \
  EACH(sigaltstack, kSigaltstack)
// clang-format on
