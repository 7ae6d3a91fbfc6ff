// Makes one tree for a slow call that yields, from all the stretches in which it ran.
#pragma once

#include <functional>
#include <span>

#include "tool/reader/analysis/slow_calls.h"

namespace ftrace::reader {

// Calls `found` for each. The time in which its fiber did not run goes to the call that yielded.
void join_slow_calls(const Selection& selection, std::span<const WholeCall* const> calls,
                     const TreeShape& shape, const std::function<void(SlowCall)>& found);

}  // namespace ftrace::reader
