// A thread's state from its first event to its end, through changes of session, fork and vfork.
#pragma once

#include <csignal>
#include <cstdint>

#include "ftrace/session/thread.h"

namespace ftrace {

// The state for a thread that has none yet, or that has called vfork. It is null if there is no
// session or no memory.
Thread* find_thread(uintptr_t stack_pointer);

// Brings the calling thread, whose guard is held, up to date with the sessions.
void refresh_thread(Thread& thread);

// Gives the calling thread its state now, and with it a stack on which to report a stack overflow.
void adopt_calling_thread();

// The host calls these.
void thread_ends();
// The program has called makecontext.
void fiber_begins(const stack_t& stack);
void before_fork();
void before_vfork(uintptr_t stack_pointer);

}  // namespace ftrace
