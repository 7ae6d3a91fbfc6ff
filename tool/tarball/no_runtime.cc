// What the mini libc asks of a runtime, for the tarball's static programs. These have no tracer,
// which would take the --ftrace flags and the FTRACE variable that are meant for other programs.

#include <sys/syscall.h>

#include <cstdint>
#include <cstdlib>

#include "ftrace/base/system.h"
#include "ftrace/host/mini.h"

using ftrace::sys::call;

int ftrace_mini_start(int argc, char*** /*argv*/, char** /*envp*/, int* (* /*errno_location*/)()) {
  return argc;
}

void ftrace_mini_exit(int /*status*/) {}
void ftrace_mini_thread_exit() {}
void ftrace_mini_before_exec() {}
void ftrace_mini_after_exec() {}
void ftrace_mini_abort_goes_on() {}
void ftrace_mini_after_fork() {}
void ftrace_mini_before_vfork() {}
void ftrace_mini_after_vfork(long /*result*/) {}
bool ftrace_mini_spares(int /*fd*/) { return false; }
void ftrace_mini_replaces(int /*fd*/) {}
void ftrace_mini_sets_limit(int /*resource*/) {}
void ftrace_mini_makes_userfaultfd() {}

long ftrace_mini_sigaction(int signal, const void* action, void* old_action) {
  return call(SYS_rt_sigaction, signal, action, old_action, sizeof(uint64_t));
}
long ftrace_mini_sigaltstack(const void* stack, void* old_stack) {
  return call(SYS_sigaltstack, stack, old_stack);
}
long ftrace_mini_close_range(unsigned first, unsigned last, unsigned flags) {
  return call(SYS_close_range, first, last, flags);
}
long ftrace_mini_mlockall(int flags) { return call(SYS_mlockall, flags); }
long ftrace_mini_seccomp(long number, long a, long b, long c) { return call(number, a, b, c); }

// This stays false, so the rest are never called.
bool ftrace_mini_hears_syscalls = false;

long ftrace_mini_syscall(long /*number*/, long /*a*/, long /*b*/, long /*c*/, long /*d*/,
                         long /*e*/, long /*f*/) {
  std::abort();
}
void ftrace_mini_before_syscall(const ftrace_mini_call* /*call*/) {}
void ftrace_mini_after_syscall(const ftrace_mini_call* /*call*/, long /*result*/) {}
void ftrace_mini_announce_syscall(const ftrace_mini_call* /*call*/) {}
