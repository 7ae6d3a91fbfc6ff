// What a process of a run prints goes to the stderr of `ftrace run`. Use these inside a
// CriticalSection.
#pragma once

#include <string_view>

namespace ftrace::run {

// The name that this process was started with, for messages.
std::string_view program_name();

// Prints the message, unless a process of the run has done so before.
void tell(std::string_view message);

// For Console::relay. The lines may be messages too.
void relay(std::string_view lines);

}  // namespace ftrace::run
