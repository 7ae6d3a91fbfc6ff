// What is known, by name, about the functions of the C and C++ libraries. They have no sleds, so
// the sleds around a call of one are all that tells the runtime where its time belongs.
#pragma once

#include <string_view>

namespace ftrace::assembler {

// It is most often over in a moment, never waits, and calls nothing back.
bool is_brief(std::string_view symbol);

// It may wait for the world outside, or for another thread.
bool may_wait(std::string_view symbol);

// It waits too, but is called far more often than it does.
bool takes_lock(std::string_view symbol);

// Its return may be the end of a throw, a longjmp or a context switch.
bool is_landing(std::string_view symbol);

// It is any of the above, or else is known to belong to a library or to the compiler.
bool is_from_library(std::string_view symbol);

}  // namespace ftrace::assembler
