// The runtime's side of `ftrace attach`.
#pragma once

#include "ftrace/abi/control.h"

extern "C" {
// These are in borrowed_thread.S and returning_thread.S.
[[gnu::visibility("hidden")]] void ftrace_call_and_sleep();
[[gnu::visibility("hidden")]] void ftrace_finish_call();
[[gnu::visibility("hidden")]] void ftrace_call_and_return();
[[gnu::visibility("hidden")]] void ftrace_wait_and_return();
// The note in note.S points here.
[[gnu::visibility("hidden")]] extern ftrace::ControlBlock ftrace_control_block;
}

namespace ftrace {

// Fills in the ControlBlock, after which tools and libraries can find the runtime.
void publish_control_block();

}  // namespace ftrace
