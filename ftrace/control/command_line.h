// Finds the runtime's flags in argv and in the environment, and takes them out. Nothing here needs
// relocated data or TLS, so it can run before a static program's libc has started.
#pragma once

#include <span>
#include <string_view>

namespace ftrace {

// Whether the runtime claims this argument, mistyped or not.
bool is_runtime_flag(const char* argument, bool has_strace);

std::span<char* const> before_double_dash(std::span<char* const> arguments);
bool has_runtime_flag(std::span<char* const> arguments, bool has_strace);

// Moves the runtime's flags to the front of argv, before the program's name, and returns how many
// they are. Both they and the rest keep their order. The rest is a vector that ends where argv did,
// so the environment still follows it.
size_t move_flags_to_front(std::span<char*> argv, bool has_strace);

// FTRACE's place in the environment, or null.
char** find_variable(char** environment);
std::string_view flags_in_variable(const char* entry);
void remove_variable(char** environment);

}  // namespace ftrace
