// What the hardware charges for the things that a tracer cannot do without.
#pragma once

#include "test/bench/harness/child.h"

namespace ftrace::bench {

Cost time_tsc_read();
// Of CLOCK_MONOTONIC.
Cost time_vdso_read();
// Of the core, whose rate need not be the TSC's.
Cost time_cycle();

}  // namespace ftrace::bench
