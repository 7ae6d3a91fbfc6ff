// Adds up a thread's waits to any moment, by decoding at most one chunk.
#pragma once

#include <cstdint>

#include "tool/view/index/index.h"

namespace ftrace::view {

// The caller holds the thread's lock in shared mode, unless the index is complete.
WaitTotals waits_until(const Index& index, const ThreadIndex& thread, uint64_t time_ns);

}  // namespace ftrace::view
