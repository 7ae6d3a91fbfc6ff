// Makes a signal wait until the event that it has interrupted is done. Its handler may then fork,
// exit, jump or switch to another fiber, and nothing of the tracer's is half done.
//
// The kernel is given a relay in place of each handler. A relay stands for one handler for ever, so
// a program that obtains its address can call it or install it as it would the handler. A relay
// also moves a handler off the runtime's signal stack, to the stack that it would have run on.
#pragma once

#include <ucontext.h>

#include <cstdint>

#include "ftrace/base/system.h"

namespace ftrace::signals {

// Faults cannot wait, and sending a job-control signal again has effects of its own.
inline constexpr sys::SignalSet kPostponable = [] {
  sys::SignalSet set = ~sys::SignalSet{0};
  for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS, SIGABRT, SIGKILL,
                           SIGSTOP, SIGCONT, SIGTSTP, SIGTTIN, SIGTTOU, 32, 33}) {
    set &= ~sys::signal_bit(signal);
  }
  return set;
}();

// Each handler of ours calls this first. If the signal has interrupted a quick write of the log, it
// records how much was written. It returns whether that write has raised the signal. `info` is null
// if the kernel may not have filled it in.
bool settle_quick_write(int signal, const siginfo_t* info, ucontext_t& interrupted);

// Call it before any of the program's code runs in a handler. plans/resting.h has the reason.
void shelter(ucontext_t& interrupted);

// Each returns its argument if there is no counterpart.
uintptr_t relay_for(uintptr_t handler);
uintptr_t handler_behind(uintptr_t relay);

}  // namespace ftrace::signals
