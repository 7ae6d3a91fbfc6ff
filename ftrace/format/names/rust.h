// Rust's older symbols, which are C++ names that end in a hash and have their punctuation escaped.
#pragma once

#include <string_view>

#include "ftrace/format/names/name_buffer.h"

namespace ftrace {

// Appends the name without its hash. False, with nothing appended, for any other symbol.
bool append_rust_name(std::string_view symbol, bool is_full, NameBuffer& out);

}  // namespace ftrace
