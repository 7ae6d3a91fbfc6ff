// What is known, by name, about the functions of the C and C++ libraries. They have no sleds, so
// the sleds around a call of one are all that tells the runtime where its time belongs.
#pragma once

#include <string_view>

namespace ftrace::assembler {

// Whether the function usually returns at once, never waits, and calls nothing back.
bool is_brief(std::string_view symbol);

// Whether it may block on I/O, on a timer or on another thread.
bool may_wait(std::string_view symbol);

// Whether it takes a lock. That may block too, but most calls do not.
bool takes_lock(std::string_view symbol);

// Whether control may come back through it after a throw, a longjmp or a context switch.
bool is_landing(std::string_view symbol);

// Whether it is any of the above, or else is known to belong to a library or to the compiler.
bool is_from_library(std::string_view symbol);

}  // namespace ftrace::assembler
