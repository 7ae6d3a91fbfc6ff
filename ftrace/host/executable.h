// Start-up for an executable that we built, on any libc.
#pragma once

#include <cstddef>
#include <span>

namespace ftrace {

// As move_flags_to_front, but a secure run keeps its arguments. `environment` is the kernel's
// vector. Needs no relocated data.
size_t take_flags(std::span<char*> argv, char** environment, bool has_strace);

// `arguments` holds the runtime's flags, and `argv` is where the kernel put the vector. The host's
// other fields must be filled in.
void start_executable(std::span<char* const> arguments, char** argv, char** environment);

// Puts the program's name into the slots that the flags were moved to. Code that has kept the old
// vector expects to find that name first.
void cover_flags(char** argv, size_t flags);

}  // namespace ftrace
