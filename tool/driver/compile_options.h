// The options that make a compiler leave sleds in its code and find <ftrace.h>.
#pragma once

#include "tool/driver/job.h"

namespace ftrace::driver {

void add_compile_options(const Job& job, Additions& additions);

// Puts the assembler wrapper first in the compiler's search. The wrapper honours the user's -B.
void add_wrapper(const Job& job, Additions& additions);

// The part of those that defines __FTRACE__ and finds <ftrace.h>.
void add_preprocessor_options(const Job& job, Additions& additions);

}  // namespace ftrace::driver
