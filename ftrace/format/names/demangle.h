// Prints the qualified name in an Itanium C++ symbol.
#pragma once

#include <string_view>

#include "ftrace/format/names/name_buffer.h"

namespace ftrace {

// False, with nothing appended, if `symbol` is not a mangled name.
// A full name has its parameters and template arguments.
bool append_demangled(std::string_view symbol, bool is_full, NameBuffer& out);

}  // namespace ftrace
