// Parses the runtime's flags, and describes them. flag_table.h lists them.
#pragma once

#include <span>
#include <string_view>

#include "ftrace/base/text.h"
#include "ftrace/outputs/options.h"

namespace ftrace {

// Parses `flags`, each ended by a NUL. On failure `error` gets one line that names the cause.
bool parse_options(std::string_view flags, bool has_strace, Options& options, Text& error);

// Splits text like FTRACE's at spaces into NUL-ended flags. `out` is at least a byte longer.
std::string_view split_flags(std::string_view text, char* out);

// Appends the flag that carries `inheritance`, spelled for FTRACE.
void describe_inheritance(const Inheritance& inheritance, Text& out);
// The directory that was described, whose backslashes a parsed flag still has doubled.
std::string_view inherited_directory(const Inheritance& parsed, std::span<char> out);

void describe_flags(bool has_strace, Text& out);

}  // namespace ftrace
