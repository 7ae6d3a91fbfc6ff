// Catches the signals that would kill the program, to finish the trace first, and then lets them.
// The program still sees the dispositions that it set, and its own handlers always win.
#pragma once

#include <csignal>
#include <cstdint>

namespace ftrace::signals {

// Catches the fatal signals while there is a session, and those that turn a session on and off.
// It is the Controller's observer.
void follow_sessions();

// For the host, around the program's own calls. They do nothing without a session.

// Stands for SIG_DFL where the flags and the mask that came with it are ours too.
inline constexpr uintptr_t kHiddenDefault = UINTPTR_MAX - 1;

// The handler that the program would have found in place of `actual`. Call it before changed().
uintptr_t as_program_sees(int signal, uintptr_t actual);
void changed(int signal);

// `old` may be null.
void after_sigaltstack(bool has_changed, stack_t* old);

}  // namespace ftrace::signals
