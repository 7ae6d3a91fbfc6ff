#include "tool/view/query/digest.h"

#include <algorithm>
#include <map>
#include <queue>
#include <span>
#include <utility>

namespace ftrace::view {
namespace {

using BinBuckets = LogLinear<3>;

uint64_t start_of_bin(size_t bin) {
  if (bin < 2 * BinBuckets::kPerOctave) return bin;
  const size_t dropped = bin / BinBuckets::kPerOctave - 1;
  return (bin - BinBuckets::kPerOctave * dropped) << dropped;
}

// In the result, each chain's calls and time include those of all chains under it.
std::vector<Chain> with_callees(const Summary& summary) {
  std::vector<Chain> totals = summary.chains;
  for (size_t i = totals.size() - 1; i > 0; i--) {
    totals[totals[i].parent].calls += totals[i].calls;
    totals[totals[i].parent].self_ns += totals[i].self_ns;
  }
  return totals;
}

// Grows the tree upside down, the heaviest node first.
class Reverser {
 public:
  Reverser(const Summary& summary, bool by_time) : chains_(summary.chains), by_time_(by_time) {
    for (uint32_t id = 1; id < chains_.size(); id++) climbers_.push_back({id, id});
    heaviest_.push({0, 0, 0, climbers_.size()});
  }

  std::vector<Chain> grow(size_t limit) && {
    while (!heaviest_.empty()) {
      const Group group = heaviest_.top();
      heaviest_.pop();
      // The first level is whole, however many functions there are.
      if (group.node == 0 || result_.size() < limit) {
        add_callers(group);
      } else {
        add_others(group);
      }
    }
    return std::move(result_);
  }

 private:
  // One chain's own figures, on their way up its callers.
  struct Climber {
    uint32_t origin;
    uint32_t at;
  };
  // The climbers that have reached a node.
  struct Group {
    uint64_t weight;
    uint32_t node;
    size_t first;
    size_t end;

    bool operator<(const Group& other) const { return weight < other.weight; }
  };

  uint64_t& weight(Chain& chain) const { return by_time_ ? chain.self_ns : chain.calls; }

  // Moves the figures of these climbers from the node to a new child. Returns their weight.
  uint64_t add_child(uint32_t node, NameId name, size_t first, size_t end) {
    Chain child = {name, node};
    for (size_t i = first; i < end; i++) {
      if (climbers_[i].at == 0) continue;
      child.calls += chains_[climbers_[i].origin].calls;
      child.self_ns += chains_[climbers_[i].origin].self_ns;
    }
    if (weight(child) == 0) return 0;
    if (node != 0) weight(result_[node]) -= weight(child);
    result_.push_back(child);
    return weight(child);
  }

  void add_others(const Group& group) {
    add_child(group.node, reader::kOtherCalls, group.first, group.end);
  }

  void add_callers(const Group& group) {
    const auto name_at = [this](const Climber& climber) { return chains_[climber.at].name; };
    const auto members = std::span(climbers_).subspan(group.first, group.end - group.first);
    const auto arrived = std::ranges::partition(members, &Climber::at);
    std::ranges::sort(members.begin(), arrived.begin(), {}, name_at);
    const size_t last = group.end - arrived.size();
    for (size_t first = group.first, end = first; first < last; first = end) {
      const NameId name = name_at(climbers_[first]);
      while (end < last && name_at(climbers_[end]) == name) end++;
      const uint64_t moved = add_child(group.node, name, first, end);
      if (moved == 0) continue;
      for (size_t i = first; i < end; i++) climbers_[i].at = chains_[climbers_[i].at].parent;
      heaviest_.push({moved, static_cast<uint32_t>(result_.size() - 1), first, end});
    }
  }

  const std::vector<Chain>& chains_;
  bool by_time_;
  std::vector<Climber> climbers_;
  std::priority_queue<Group> heaviest_;
  std::vector<Chain> result_ = {Chain()};
};

}  // namespace

std::vector<Chain> heaviest_reversed_chains(const Summary& summary, size_t limit, bool by_time) {
  // Each node may get one more child, for the callers that are left out.
  return Reverser(summary, by_time).grow(limit / 2);
}

std::vector<Bin> bins_of(const reader::Distribution& durations) {
  std::map<size_t, uint64_t> counts;
  durations.for_each_bucket([&](size_t bucket, uint64_t count) {
    counts[BinBuckets::bucket_of(reader::Distribution::Buckets::middle_of(bucket))] += count;
  });
  std::vector<Bin> bins;
  bins.reserve(counts.size());
  for (const auto& [bin, count] : counts) {
    bins.push_back({start_of_bin(bin), start_of_bin(bin + 1), count});
  }
  return bins;
}

std::vector<Edge> edges_of(const Summary& summary) {
  const std::vector<Chain> totals = with_callees(summary);
  std::vector<uint32_t> first_child(totals.size());
  std::vector<uint32_t> next_sibling(totals.size());
  for (uint32_t i = 1; i < totals.size(); i++) {
    next_sibling[i] = std::exchange(first_child[totals[i].parent], i);
  }

  struct Tally {
    uint64_t calls = 0;
    uint64_t total_ns = 0;
    uint32_t open = 0;  // how often the edge is in the chain that is being visited
  };
  std::map<std::pair<NameId, NameId>, Tally> tallies;
  Tally from_root;
  std::vector<Tally*> path;
  for (uint32_t id = first_child[0]; id != 0;) {
    const Chain& chain = summary.chains[id];
    Tally& tally = chain.parent == 0 ? from_root : tallies[{totals[chain.parent].name, chain.name}];
    tally.calls += chain.calls;
    if (tally.open++ == 0) tally.total_ns += totals[id].self_ns;
    path.push_back(&tally);
    uint32_t next = first_child[id];
    for (; next == 0 && id != 0; id = totals[id].parent) {
      path.back()->open--;
      path.pop_back();
      next = next_sibling[id];
    }
    id = next;
  }

  std::vector<Edge> edges;
  for (const auto& [ends, tally] : tallies) {
    if (tally.calls == 0 && tally.total_ns == 0) continue;
    edges.push_back({ends.first, ends.second, tally.calls, tally.total_ns});
  }
  return edges;
}

std::vector<Chain> heaviest_chains(const Summary& summary, size_t limit, bool by_time) {
  const std::vector<Chain> totals = with_callees(summary);
  const auto weight = [&](const Chain& chain) { return by_time ? chain.self_ns : chain.calls; };
  uint64_t too_light = 0;
  if (totals.size() > limit) {
    std::vector<uint64_t> weights(totals.size());
    std::ranges::transform(totals, weights.begin(), weight);
    std::ranges::nth_element(weights, weights.begin() + limit, std::greater());
    too_light = weights[limit];
  }

  constexpr uint32_t kLeftOut = UINT32_MAX;
  std::vector<Chain> kept = {Chain()};
  std::vector<uint32_t> place(totals.size(), kLeftOut);
  place[0] = 0;
  std::map<uint32_t, Chain> others;  // by the parent's place
  for (size_t i = 1; i < totals.size(); i++) {
    const uint32_t parent = place[totals[i].parent];
    if (parent == kLeftOut || weight(totals[i]) == 0) continue;
    if (weight(totals[i]) > too_light && totals[i].name != reader::kOtherCalls) {
      place[i] = kept.size();
      kept.emplace_back(summary.chains[i]).parent = parent;
    } else {
      Chain& other = others.try_emplace(parent, Chain{reader::kOtherCalls, parent}).first->second;
      other.calls += totals[i].calls;
      other.self_ns += totals[i].self_ns;
    }
  }
  for (const auto& [parent, other] : others) kept.push_back(other);
  return kept;
}

}  // namespace ftrace::view
