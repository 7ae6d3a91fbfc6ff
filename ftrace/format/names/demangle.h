// Prints the qualified name in an Itanium C++ symbol.
#pragma once

#include <string_view>

#include "ftrace/format/names/name_buffer.h"

namespace ftrace {

// False, with nothing appended, if `symbol` is not a mangled name.
// A full name has its parameters and template arguments.
bool append_demangled(std::string_view symbol, bool is_full, NameBuffer& out);

// If `symbol` is the function through which a std::function or a std::thread invokes a lambda, this
// appends that lambda's name. False, with nothing appended, for any other symbol.
bool append_invoked_lambda(std::string_view symbol, NameBuffer& out, bool is_full = false);

}  // namespace ftrace
