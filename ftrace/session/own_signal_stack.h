// The signal stack on which a thread reports a stack overflow. The program never sees it.
#pragma once

#include <csignal>

namespace ftrace {

// Gives it to the calling thread, unless that has one of its own.
void provide_signal_stack();
void withdraw_signal_stack();

// The host calls this after the program's own call, even with no session. `old` may be null.
void after_sigaltstack(bool has_changed, stack_t* old);

}  // namespace ftrace
