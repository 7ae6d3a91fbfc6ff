// Which of the system's libraries a program on the mini libc may link.
#pragma once

#include <string>

#include "tool/driver/job.h"

namespace ftrace::driver {

// The path of one of the compiler's own files or of a library. Empty if it finds none.
std::string find_file(const Job& job, const std::string& name);

// Whether the command or the environment puts /usr/include itself on the search path.
bool names_system_headers(const Job& job);
// Whether an -isystem does.
bool names_system_headers_by_isystem(const Job& job);

// configure asks whether a library is there by linking a call to it, and then takes its header for
// granted. So this throws if such a command names a system library whose headers it cannot see.
void refuse_libraries_without_headers(const Job& job);

}  // namespace ftrace::driver
