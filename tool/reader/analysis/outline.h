// Picks the lines of call trees that tell the most, when only some fit.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "tool/reader/analysis/call_tree.h"

namespace ftrace::reader {

// Which nodes of a tree are printed. An empty one shows them all.
struct Outline {
  std::vector<bool> shown;   // by NodeId
  std::vector<bool> joined;  // on its caller's line, as part of a chain

  bool shows(NodeId id) const { return shown.empty() || shown[id]; }
  bool joins(NodeId id) const { return !joined.empty() && joined[id]; }
};

struct OutlinePart {
  const CallTree* tree = nullptr;
  double importance = 1;     // scales the claims of all its nodes
  NodeId must_show = kRoot;  // comes before all else, with its callers
  Outline outline = {};      // the result
};

// Picks nodes for up to `lines` lines, each with all its callers. A node's claim, which is its
// priority, grows with its share of the time, its share of the calls and how few alternatives lead
// to it, and fades with depth and with repetition. A node waits while one that took far longer is
// still hidden.
void pick_outline(std::span<OutlinePart> parts, size_t lines);

// Adds the names of the functions that the outline shows.
void list_names(const CallTree& tree, const Outline& outline, std::vector<NameId>& names);

}  // namespace ftrace::reader
