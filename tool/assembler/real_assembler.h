// Finds the assembler that GCC would have run, had the wrapper not stood in its way.
#pragma once

#include <string>

namespace ftrace::assembler {

// Returns its path. Throws if there is none.
std::string find_real_assembler();

}  // namespace ftrace::assembler
