// The seam between the mini libc and the runtime: the calls that crt and libc must make.
//
// With tracing off each costs a test of one variable, plus the system call that it stands for.
// The runtime also notices a new process by itself, at its first traced call. A thread's stack must
// lie directly below its thread pointer and TLS, in the same mapping, as under glibc.
#pragma once

#include <stddef.h>

extern "C" {

// Call once the main thread's TLS is set up, before any constructor. Takes the runtime's flags out
// of *argv, which it may move, as it may the strings, and returns the new argc. `envp` is the
// kernel's vector, with the auxiliary vector after it. `errno_location` must have no sleds.
int ftrace_mini_start(int argc, char*** argv, char** envp, int* (*errno_location)());

// Call directly before the exit_group system call.
void ftrace_mini_exit(int status);

// Call on a thread that is ending, after its destructors. It may still run traced code afterwards.
void ftrace_mini_thread_exit();

// Call directly before the execve and execveat system calls, and after one that has failed.
void ftrace_mini_before_exec();
void ftrace_mini_after_exec();

// Call from abort(), once the first SIGABRT has failed to end the process.
void ftrace_mini_abort_goes_on();

// Call in the child of fork.
void ftrace_mini_after_fork();

// Call from vfork, before and after the system call, with the same stack pointer.
void ftrace_mini_before_vfork();
void ftrace_mini_after_vfork(long result);

// Use in place of the rt_sigaction and sigaltstack system calls. They take the kernel's structures
// and return 0 or a negated errno, and they hide the runtime's own handlers and signal stack.
long ftrace_mini_sigaction(int signal, const void* action, void* old_action);
long ftrace_mini_sigaltstack(const void* stack, void* old_stack);

// Call before the close system call, and leave that out if this is true.
bool ftrace_mini_spares(int fd);
// Call before the dup2 and dup3 system calls, with their second argument.
void ftrace_mini_replaces(int fd);
// Call before the setrlimit and prlimit64 system calls.
void ftrace_mini_sets_limit(int resource);
// Use in place of the close_range and mlockall system calls. They return 0 or a negated errno.
long ftrace_mini_close_range(unsigned first, unsigned last, unsigned flags);
long ftrace_mini_mlockall(int flags);
// Call before the userfaultfd system call.
void ftrace_mini_makes_userfaultfd(void);
// Use in place of the seccomp system call, and of prctl with PR_SET_SECCOMP. It returns the
// kernel's result.
long ftrace_mini_seccomp(long number, long a, long b, long c);

// Call it in makecontext, with the context's stack_t.
void ftrace_mini_make_fiber(const void* stack);

// True while --strace or --ftrace-syscalls is on. Only then need the rest be called. They are
// async-signal-safe.
extern bool ftrace_mini_hears_syscalls;

// Makes the system call and traces it. It returns the kernel's result.
[[gnu::cold]] long ftrace_mini_syscall(long number, long a = 0, long b = 0, long c = 0, long d = 0,
                                       long e = 0, long f = 0);

// For a system call that is made some other way. This must lie on the stack, and stay in its place.
struct ftrace_mini_call {
  long number;
  long arguments[6];
};
[[gnu::cold]] void ftrace_mini_before_syscall(const ftrace_mini_call* call);
[[gnu::cold]] void ftrace_mini_after_syscall(const ftrace_mini_call* call, long result);
// Call between those two if the system call may never return.
[[gnu::cold]] void ftrace_mini_announce_syscall(const ftrace_mini_call* call);
}
