// Reduces a Summary to what the page needs of it: histograms, who calls whom, and a tree that is
// small enough to send.
#pragma once

#include <cstdint>
#include <vector>

#include "tool/view/query/summary.h"

namespace ftrace::view {

// A histogram has four bins for each doubling of the duration.
struct Bin {
  uint64_t at_least_ns;
  uint64_t below_ns;
  uint64_t calls;
};

// Returns the bins that are not empty, shortest first.
std::vector<Bin> bins_of(const reader::Distribution& durations);

// The direct calls of one function by another. Recursive calls count once in the time.
struct Edge {
  NameId caller;
  NameId callee;
  uint64_t calls;
  uint64_t total_ns;
};

std::vector<Edge> edges_of(const Summary& summary);

// Returns up to `limit` chains, by time or else by calls, with the root first and parents before
// their children. What is left out under a chain becomes one more child, "(other calls)".
std::vector<Chain> heaviest_chains(const Summary& summary, size_t limit, bool by_time);

// The same for the tree upside down: the root's children are the functions with their self time,
// and theirs are their callers. A chain's `self_ns`, or without `by_time` its `calls`, is what its
// children leave of that weight. With `by_time`, its `calls` are those of the first function.
std::vector<Chain> heaviest_reversed_chains(const Summary& summary, size_t limit, bool by_time);

}  // namespace ftrace::view
