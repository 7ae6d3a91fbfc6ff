// The ways in which a process ends, as the host or a signal tells of them. Each is safe in a signal
// handler and in a child of vfork, and does nothing without a session.
#pragma once

#include <cstdint>

namespace ftrace {

void process_exits(int status);
void process_dies(int signal, bool is_own_doing, uintptr_t interrupted_at);
// After its report. It exits by a system call of its own.
void sanitizer_stops_process();

// These two may come to nothing, so tracing goes on.
void process_may_exec();
void process_may_abort();
void exec_has_failed();

}  // namespace ftrace
