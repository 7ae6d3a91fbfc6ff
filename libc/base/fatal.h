// Aborts a program after a fatal error, such as a double free or a smashed stack.
#pragma once

namespace libc {

// Writes `message` to descriptor 2 and aborts. It takes no lock and no memory.
[[noreturn]] void fatal(const char* message);

}  // namespace libc
