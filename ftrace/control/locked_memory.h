// mlockall for a traced program. It locks the program's memory and not the tracer's, which would
// use up the program's RLIMIT_MEMLOCK.
#pragma once

namespace ftrace {

// Returns 0 or the error.
long lock_programs_memory(int flags);

}  // namespace ftrace
