#include "tool/reader/analysis/inverted_tree.h"

#include <algorithm>
#include <map>
#include <queue>
#include <tuple>

namespace ftrace::reader {
namespace {

// Some calls of a first function, on their way up the original tree.
struct Climber {
  NodeId at;
  uint64_t total_ns;
  uint64_t self_ns;
  uint64_t calls;
  uint64_t max_ns;
  Waits waits;

  void absorb(const Climber& other) {
    total_ns += other.total_ns;
    self_ns += other.self_ns;
    calls += other.calls;
    waits.add(other.waits);
    max_ns = std::max(max_ns, other.max_ns);
  }
};

using Climbers = std::vector<Climber>;

class Inverter {
 public:
  explicit Inverter(const CallTree& tree) : source_(tree.nodes) {}

  CallTree grow(Climbers climbers, size_t max_nodes) && {
    add_children(kRoot, std::move(climbers));
    std::vector<Node>& nodes = result_.nodes;
    for (size_t id = 1; id < nodes.size(); id++) {
      nodes[kRoot].total_ns += nodes[id].total_ns;
      nodes[kRoot].total_calls += nodes[id].total_calls;
    }
    while (!heaviest_.empty() && nodes.size() < max_nodes) {
      const NodeId id = std::get<NodeId>(heaviest_.top());
      heaviest_.pop();
      add_children(id, climb(id, std::move(waiting_.extract(id).mapped())));
    }
    result_.overflowed = !heaviest_.empty();
    return std::move(result_);
  }

 private:
  Climbers climb(NodeId from, Climbers climbers) const {
    const Node& node = result_.nodes[from];
    for (Climber& climber : climbers) {
      // The first function's recursive calls show it as its own caller, once.
      do {
        climber.at = source_[climber.at].parent;
      } while (node.depth > 1 && climber.at != kRoot && source_[climber.at].name == node.name);
    }
    std::erase_if(climbers, [](const Climber& climber) { return climber.at == kRoot; });
    return climbers;
  }

  void add_children(NodeId parent, Climbers climbers) {
    std::ranges::sort(climbers, {}, [this](const Climber& climber) {
      return std::pair(source_[climber.at].name, climber.at);
    });
    // For each function, the sum of its climbers and then those, one for each place.
    std::vector<std::pair<Climber, Climbers>> groups;
    for (const Climber& climber : climbers) {
      if (groups.empty() || source_[groups.back().first.at].name != source_[climber.at].name) {
        groups.emplace_back(climber, Climbers{climber});
        continue;
      }
      auto& [sum, members] = groups.back();
      sum.absorb(climber);
      members.back().at == climber.at ? members.back().absorb(climber) : members.push_back(climber);
    }
    std::ranges::stable_sort(groups, {}, [](const auto& group) {
      return std::pair(group.first.total_ns, group.first.calls);
    });
    // Each goes in front of those before it, so the heaviest ends up first.
    for (auto& [sum, members] : groups) add_child(parent, sum, std::move(members));
  }

  void add_child(NodeId parent, const Climber& sum, Climbers members) {
    std::vector<Node>& nodes = result_.nodes;
    const NodeId id = nodes.size();
    nodes.push_back({.name = source_[sum.at].name,
                     .symbol = source_[sum.at].symbol,
                     .parent = parent,
                     .next_sibling = nodes[parent].first_child,
                     .depth = nodes[parent].depth + 1,
                     .calls = sum.calls,
                     .self_ns = sum.self_ns,
                     .max_ns = sum.max_ns,
                     .total_ns = sum.total_ns,
                     .total_calls = sum.calls,
                     .waits = sum.waits});
    nodes[parent].first_child = id;
    heaviest_.emplace(sum.total_ns, sum.calls, id);
    waiting_[id] = std::move(members);
  }

  const std::vector<Node>& source_;
  CallTree result_ = {.nodes = {Node()}, .markers = {}};
  // The nodes whose children are still to be found.
  std::priority_queue<std::tuple<uint64_t, uint64_t, NodeId>> heaviest_;
  std::map<NodeId, Climbers> waiting_;
};

}  // namespace

CallTree callers_of(const CallTree& tree, const std::vector<bool>& wanted, size_t max_nodes) {
  Climbers climbers;
  std::vector<NameId> path;
  std::vector<uint32_t> open_calls(wanted.size());
  tree.walk([&](NodeId id) {
    const Node& node = tree.nodes[id];
    for (; path.size() >= node.depth; path.pop_back()) open_calls[path.back()]--;
    path.push_back(node.name);
    const bool is_outermost = open_calls[node.name]++ == 0;
    if (wanted[node.name]) {
      climbers.push_back({id, is_outermost ? node.total_ns : 0, node.self_ns, node.calls,
                          node.max_ns, is_outermost ? node.waits : Waits()});
    }
    return true;
  });
  return Inverter(tree).grow(std::move(climbers), max_nodes);
}

CallTree from_the_leaves(const CallTree& tree, size_t max_nodes) {
  Climbers climbers;
  for (NodeId id = 1; id < tree.nodes.size(); id++) {
    const Node& node = tree.nodes[id];
    const uint64_t calls = node.kind == NodeKind::kFunction ? node.calls : 0;
    climbers.push_back({id, node.self_ns, node.self_ns, calls, node.max_ns, tree.self_waits(node)});
  }
  return Inverter(tree).grow(std::move(climbers), max_nodes);
}

}  // namespace ftrace::reader
