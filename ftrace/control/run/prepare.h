// The tool's side of a run: it checks the flags, and opens the files that the processes share.
#pragma once

#include "ftrace/abi/run.h"

namespace ftrace::run {

// Makes the calling process a member with no trace, unless the flags turn tracing off.
Answer prepare(Order& order);

}  // namespace ftrace::run
