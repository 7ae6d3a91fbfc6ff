// Counts the lines that a growing part of a call tree takes. Three or more wrappers in a row, each
// of which only passes its time on to the next, share one line.
#pragma once

#include <cstdint>
#include <vector>

#include "tool/reader/analysis/call_tree.h"

namespace ftrace::reader {

// Whether nearly all of the caller's time, or of its calls if it has no time, is the callee's.
bool takes_over(const Node& caller, const Node& callee);

// Whether the function is already among its nearest callers, as in a cycle.
bool repeats_a_caller(const std::vector<Node>& nodes, const Node& node);

class Chains {
 public:
  // `alone` keeps a line of its own.
  Chains(const CallTree& tree, NodeId alone)
      : nodes_(tree.nodes), alone_(alone), shown_(nodes_.size()) {}

  // Shows a child of a node that is shown, if that takes no more than the `lines` that are left.
  // It may take several, by breaking a chain, or give some back, by completing one.
  bool try_to_show(NodeId id, int64_t& lines);

  // Whether a shown node goes on its caller's line.
  bool joins(NodeId id) const;

 private:
  struct ShownChildren {
    uint32_t count = 0;
    NodeId first = kRoot;
  };

  bool is_wrapper(NodeId id) const;
  int count_joined_near(NodeId id) const;

  const std::vector<Node>& nodes_;
  NodeId alone_;
  std::vector<ShownChildren> shown_;  // by NodeId
};

}  // namespace ftrace::reader
