// Merges calls that have the same chain of callers into one node. Its size follows the number of
// distinct chains, not of calls.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "tool/reader/analysis/value_rows.h"
#include "tool/reader/trace/call_sink.h"
#include "tool/reader/trace/selection.h"

namespace ftrace::reader {

using NodeId = uint32_t;

// The root stands for no call. It is never a child or a sibling, so kRoot also means "no node".
inline constexpr NodeId kRoot = 0;

// Past this many nodes, further chains are merged into "(other calls)".
inline constexpr size_t kMaxNodes = 2'000'000;

enum class NodeKind : uint8_t { kFunction, kGap, kMarker };

struct Node {
  NameId name = 0;      // for a marker, a number that stands for its name
  SymbolId symbol = 0;  // for a marker, an index into CallTree::markers
  NodeId parent = kRoot;
  NodeId first_child = kRoot;  // children are in the order of their first calls
  NodeId next_sibling = kRoot;
  uint32_t depth = 0;    // 1 for the root's children
  uint32_t levels = 1;   // the most that recursion nested within this node
  uint32_t example = 0;  // an index into CallTree::examples, from 1
  NodeKind kind = NodeKind::kFunction;
  Origin origin = Origin::kCalled;  // of its first frame

  uint64_t calls = 0;          // for a gap, those lost; for a marker, how often it was passed
  uint64_t continuations = 0;  // frames that were not new calls
  uint64_t self_ns = 0;
  uint64_t max_ns = 0;
  uint64_t unwound = 0;
  uint64_t suspended = 0;
  uint32_t unfinished = 0;
  uint32_t unseen = 0;
  uint32_t past_window = 0;
  // The time directly before its ends that were not seen: in its own code, and with its callees.
  uint64_t doubtful_self_ns = 0;
  uint64_t doubtful_total_ns = 0;

  // These include all that is beneath.
  uint64_t total_ns = 0;
  uint64_t total_calls = 0;
  Waits waits = {};  // those that are a part of total_ns
};

struct CallTree {
  std::vector<Node> nodes;                 // a parent comes before its children
  std::vector<std::string> markers;        // the text of the first of each
  std::vector<std::string> examples = {};  // what follows a node's name: (a=1) = 2
  bool overflowed = false;                 // kMaxNodes was reached
  uint64_t tracer_ns = 0;                  // left out of the nodes
  bool clipped = false;                    // TreeShape::max_depth was passed

  const Node& root() const { return nodes[kRoot]; }
  // The label, with the values of the node's longest call if it has any.
  std::string with_values(const Node& node, std::string_view label) const {
    return node.example != 0 ? std::string(label) + examples[node.example - 1] : std::string(label);
  }
  // The node's waits, less those of its callees.
  Waits self_waits(const Node& node) const {
    Waits callees;
    for (NodeId id = node.first_child; id != kRoot; id = nodes[id].next_sibling) {
      callees.add(nodes[id].waits);
    }
    return node.waits.since(callees);
  }

  // Calls visit(id) for each node below the root, parents first. `visit` returns whether to go on
  // to that node's children.
  template <typename Visit>
  void walk(Visit visit) const {
    for (NodeId id = root().first_child; id != kRoot;) {
      if (visit(id) && nodes[id].first_child != kRoot) {
        id = nodes[id].first_child;
        continue;
      }
      while (id != kRoot && nodes[id].next_sibling == kRoot) id = nodes[id].parent;
      id = nodes[id].next_sibling;
    }
  }
};

struct TreeShape {
  // From this depth on, a function that calls itself stays in its own node.
  uint32_t fold_recursion_from = 0;
  // Deeper calls go to one node of "(other calls)".
  uint32_t max_depth = UINT32_MAX;
  bool with_markers = false;
  // Nodes have examples. System calls get a node for each error, and for each of the first few
  // files. This needs the builder to have the trace.
  bool with_values = false;
};

class TreeBuilder final : public CallSink {
 public:
  // With the `trace`, a node's max_ns takes each call that yields as a whole.
  explicit TreeBuilder(const TreeShape& shape, const Trace* trace = nullptr)
      : shape_(shape), trace_(trace) {}

  void enter(const Frame& frame) override;
  void leave(const Frame& frame, uint64_t end_ns, Exit exit) override;
  void mark(const Marker& marker) override;
  void gap(const Gap& gap) override;
  void wait(const Wait& wait) override;

  // Every frame must have been left.
  CallTree finish() &&;

 private:
  struct OpenFrame {
    NodeId node = kRoot;
    uint32_t level = 0;  // within the node
    bool timed = false;
    uint64_t left_out_before_ns = 0;
  };

  void charge_until(uint64_t time_ns);
  // Calls of one function that differ in `variant` get nodes of their own.
  NodeId node_for(NameId name, SymbolId symbol, NodeKind kind, Origin origin, uint32_t variant = 0);
  uint32_t variant_of(const Frame& frame);
  void note_example(Node& node, const Frame& frame, uint64_t duration_ns);

  TreeShape shape_;
  const Trace* trace_;
  CallTree tree_ = {.nodes = {Node()}, .markers = {}};
  std::vector<OpenFrame> open_ = {OpenFrame()};
  uint64_t charged_ns_ = 0;
  uint64_t left_out_ns_ = 0;
  uint64_t doubtful_ns_ = 0;  // before the latest event, if that was an end that was not seen
  std::unordered_map<uint64_t, NodeId> children_;  // by parent, kind, and name or variant
  std::unordered_map<std::string, NameId> marker_ids_;
  // By parent, function and error, and then by files.
  std::map<std::tuple<NodeId, NameId, std::string>, std::map<std::string, uint32_t>> variants_;
  uint32_t variant_count_ = 0;
};

// One tree for all threads of one trace or several, of a depth that can be drawn.
class MergedTreeBuilder {
 public:
  MergedTreeBuilder();

  // The tree's names are the new `numbers`, unless that is empty.
  // With --by, the `rows` must name the nodes afterwards.
  void add(const Selection& selection, const std::vector<NameId>& numbers, ValueRows& rows);
  // Warns if the limits hide anything.
  CallTree finish() &&;

 private:
  TreeBuilder builder_;
};

CallTree build_merged_tree(const Selection& selection, const ValueChoice& choice = {});

// Says so if the tree ran out of nodes.
void warn_of_overflow(const CallTree& tree);

}  // namespace ftrace::reader
