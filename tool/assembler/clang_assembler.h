// clang assembles its own output, and has no hook in between. So the drivers have it run the
// wrapper as an external assembler, and the wrapper hands the text back to clang's own.
#pragma once

#include <string_view>

#include "tool/system/programs.h"

namespace ftrace::assembler {

// The variable of the environment in which a driver names its clang.
inline constexpr char kClangVariable[] = "FTRACE_ASSEMBLER";

// clang goes back to its own syntax after inline assembly, but its text does not say so.
bool leaves_intel_syntax_on(std::string_view assembly);

// DWARF has a checksum for all of a unit's files or for none. clang's text may have some, which its
// assembler would drop with a warning.
void drop_partial_checksums(std::string& assembly);

// The command by which `clang` assembles its standard input, which is `assembly`. `options` are
// what clang has given the external assembler before `-o`.
system::Words clang_assembler_command(const std::string& clang, const system::Words& options,
                                      const std::string& object, std::string_view assembly);

}  // namespace ftrace::assembler
