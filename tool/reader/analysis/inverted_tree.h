// Turns a call tree upside down: a function comes first, and beneath it are its callers. Every node
// has the figures of that first function's calls which came by way of it.
#pragma once

#include <cstddef>
#include <vector>

#include "tool/reader/analysis/call_tree.h"

namespace ftrace::reader {

// Both grow the heaviest branches first, and stop at about `max_nodes`. A caller that calls itself
// appears once.

// Starts from the functions that are `wanted`, by NameId, with their whole time. The time of a
// recursive call counts only for the outermost.
CallTree callers_of(const CallTree& tree, const std::vector<bool>& wanted, size_t max_nodes);

// Starts from every function, with its self time.
CallTree from_the_leaves(const CallTree& tree, size_t max_nodes);

}  // namespace ftrace::reader
