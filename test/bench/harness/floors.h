// The floors: the cost of the basic operations that no tracer can do without.
#pragma once

#include "test/bench/harness/child.h"

namespace ftrace::bench {

Cost time_tsc_read();
// One read of CLOCK_MONOTONIC.
Cost time_vdso_read();
// One cycle of the core, whose rate need not be the TSC's.
Cost time_cycle();

}  // namespace ftrace::bench
