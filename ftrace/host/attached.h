// The part of attaching that only a program on glibc has: threads that come back by themselves if
// the tool is killed, and traces that go on in a forked child.
#pragma once

namespace ftrace::glibc {

// Call it before the runtime starts. It only stores pointers.
void connect_attach();

// The program is about to make this system call, which may install a seccomp filter.
void before_filter(long number, long a, long b, long c);

// Tells each tool that follows forks that the process is about to exec.
void announce_exec();

}  // namespace ftrace::glibc
