// The ways in which a process ends, as the host or a signal tells of them. Each is safe in a signal
// handler and in a child of vfork, and does nothing without a session.
#pragma once

#include <cstdint>

namespace ftrace {

void process_exits(int status);
void process_dies(int signal, bool is_own_doing, uintptr_t interrupted_at);
// Called after a sanitizer's report. The sanitizer then exits by a raw system call.
void sanitizer_stops_process();

// The exec may fail and the abort may be caught, so tracing goes on after these two.
void process_may_exec();
void process_may_abort();
void exec_has_failed();

// Whether the sessions have been told already.
bool has_process_ended();
bool is_exec_under_way();

}  // namespace ftrace
