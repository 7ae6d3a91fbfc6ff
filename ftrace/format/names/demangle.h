// Prints the qualified name in an Itanium C++ symbol. The parameters that follow it are never read.
#pragma once

#include <string_view>

#include "ftrace/format/names/name_buffer.h"

namespace ftrace {

// False, with nothing appended, if `symbol` is not a mangled name.
bool append_demangled(std::string_view symbol, NameBuffer& out);

}  // namespace ftrace
