// Finds slow calls in a recording that holds all calls, as --ftrace-slow would have kept them.
#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "tool/reader/analysis/slow_calls.h"

namespace ftrace::reader {

struct SlowSearch {
  SlowTallies tallies;
  size_t left_out = 0;
  bool counts_all = true;  // The tallies count every call that the program made.
};

// Calls `found` for the `limit` slowest of the calls that the selection's `slow` filters name, a
// thread at a time. A slow call within another is a part of that one.
SlowSearch search_slow_calls(const Selection& selection, size_t limit, const TreeShape& shape,
                             const std::function<void(SlowCall)>& found);

}  // namespace ftrace::reader
