#include "tool/reader/analysis/chains.h"

#include <tuple>

namespace ftrace::reader {
namespace {

// A wrapper keeps at most this part of its time for itself and for its hidden callees.
constexpr uint64_t kKeptPart = 10;
// Whether a node joins its caller depends on nodes up to two levels away, and whether one of those
// is a wrapper depends on its caller.
constexpr int kReach = 3;
constexpr int kNearestCallers = 16;

// All that a line says besides the name and the times.
auto notes_of(const Node& node) {
  return std::tie(node.kind, node.origin, node.calls, node.levels, node.unwound, node.unfinished,
                  node.unseen, node.past_window);
}

}  // namespace

bool takes_over(const Node& caller, const Node& callee) {
  if (caller.total_ns != 0) return caller.total_ns - callee.total_ns <= caller.total_ns / kKeptPart;
  return caller.total_calls - callee.total_calls <= caller.calls + caller.total_calls / kKeptPart;
}

bool repeats_a_caller(const std::vector<Node>& nodes, const Node& node) {
  NodeId caller = node.parent;
  for (int i = 0; i < kNearestCallers && caller != kRoot; i++, caller = nodes[caller].parent) {
    if (nodes[caller].name == node.name) return node.kind == NodeKind::kFunction;
  }
  return false;
}

bool Chains::is_wrapper(NodeId id) const {
  const Node& node = nodes_[id];
  if (node.parent == kRoot || id == alone_ || node.name < kFirstFunctionName) return false;
  return shown_[id].count == 1 && shown_[node.parent].count == 1 &&
         notes_of(node) == notes_of(nodes_[node.parent]) &&
         takes_over(node, nodes_[shown_[id].first]) && !repeats_a_caller(nodes_, node);
}

bool Chains::joins(NodeId id) const {
  const NodeId parent = nodes_[id].parent;
  return is_wrapper(id) && is_wrapper(parent) &&
         (is_wrapper(nodes_[parent].parent) || is_wrapper(shown_[id].first));
}

int Chains::count_joined_near(NodeId id) const {
  int count = joins(nodes_[id].parent) ? 1 : 0;
  for (int i = 0; i <= kReach && id != kRoot; i++, id = shown_[id].first)
    count += joins(id) ? 1 : 0;
  return count;
}

bool Chains::try_to_show(NodeId id, int64_t& lines) {
  const NodeId parent = nodes_[id].parent;
  const ShownChildren before = shown_[parent];
  const int joined_before = count_joined_near(parent);
  shown_[parent] = {before.count + 1, before.count == 0 ? id : before.first};
  const int cost = 1 + joined_before - count_joined_near(parent);
  if (cost > lines) {
    shown_[parent] = before;
    return false;
  }
  lines -= cost;
  return true;
}

}  // namespace ftrace::reader
