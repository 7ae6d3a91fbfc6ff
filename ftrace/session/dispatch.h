// The generic path: takes an event to each of the calling thread's traces, from any context.
#pragma once

#include "ftrace/calls/event.h"

namespace ftrace {

void handle_event(Event event);

// The calling thread will not return to any event that a signal has interrupted. This replays the
// events that its signal handlers have deferred since.
void abandon_interrupted_event();

// In a forked child. If a signal handler has forked in the middle of an event, that event is the
// parent's, and must not reach the parent's files a second time when the handler returns.
void disown_interrupted_event();

}  // namespace ftrace
