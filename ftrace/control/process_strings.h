// The strings of argv and the environment. The kernel puts them side by side and shows that memory
// in /proc, and a program that sets its title reuses as much of it as has no gap.
#pragma once

#include <span>

namespace ftrace {

// Keeps a copy as `host.command`, because the program may overwrite its own. The vector may have
// been reordered. It makes no system call.
void save_command(std::span<char* const> argv);

// Lays the strings out afresh without the runtime's flags, which are among `arguments`, a part of
// `argv`. Both vectors and the kernel then point at the new strings, and the old ones stay valid.
// If the kernel refuses, nothing changes.
void close_gaps(std::span<char*> argv, std::span<char* const> arguments, char** environment);

}  // namespace ftrace
