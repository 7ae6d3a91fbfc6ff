// Catches the signals that would kill the program, to finish the trace first, and then lets them
// kill it. The program still sees the dispositions that it set, and its own handlers always win.
#pragma once

#include <csignal>

#include "ftrace/base/process_page.h"
#include "ftrace/base/system.h"

namespace ftrace::signals {

// Catches the fatal signals while there is a session, and those that turn a session on and off.
// It is the Controller's observer.
void follow_sessions();

// The handler in place of a signal's default.
void on_fatal(int signal, siginfo_t* info, void* context);

// Whether `handler` runs on the signal stack only for the runtime's sake, so that the program's own
// handler must be moved back to the interrupted stack.
bool wants_interrupted_stack(int signal, uintptr_t handler);

// A return address within this many bytes of the start of glibc's abort() counts as being in it.
inline constexpr uintptr_t kAbortBytes = 512;

// For the host, around the program's own calls. They have no work to do without a session.

// Turns what the kernel has reported into what the program would have found. Call it before
// changed().
void as_program_sees(int signal, sys::SignalAction& action);
void changed(int signal);

// One of these lives while an interposer passes a call of the sigaction family on to the libc.
struct InterposedChange {
  InterposedChange() { under_way.get()++; }
  InterposedChange(const InterposedChange&) = delete;
  InterposedChange& operator=(const InterposedChange&) = delete;
  ~InterposedChange() { under_way.count_down(); }

  static inline constinit UnforkedValue<int> under_way;
};
// The libc is about to make that system call with these arguments, perhaps for no interposer.
void before_sigaction_call(uint64_t signal, uintptr_t action);

// Call it in the child, which may have become process 1 or ceased to be that. It takes no lock.
void after_fork();
// An exec keeps a signal ignored, but only if the kernel knows that it is.
void before_exec();
void after_failed_exec();

// The program's handler of SIGABRT has returned, but to abort(), which will now end the process.
void abort_goes_on();

}  // namespace ftrace::signals
