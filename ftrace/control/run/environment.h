// The run's variables in a vector of the environment.
#pragma once

#include <string_view>

#include "ftrace/base/text.h"

namespace ftrace::run {

// The place of the last entry that begins with `prefix`, or null. The vector may be null.
char** find_last(char* const* environment, std::string_view prefix);

// Removes FTRACE_RUN, which may be there twice, the LD_PRELOAD that ends with `library`, and
// perhaps the run's FTRACE, and blanks their strings. This must be the kernel's vector.
void remove_variables(char** environment, std::string_view library, bool removes_flags);

// Appends `flags`, each ended by a NUL, as FTRACE spells them. That may double their size.
void spell_flags(std::string_view flags, Text& out);

}  // namespace ftrace::run
