#include "tool/reader/analysis/outline.h"

#include <algorithm>
#include <map>
#include <queue>
#include <tuple>

#include "tool/reader/analysis/chains.h"

namespace ftrace::reader {
namespace {

// Factors that lower a node's claim. This one applies at each level. Without it, long chains of
// wrappers would crowd out the program's phases.
constexpr double kFade = 0.9;
// For a function that is already among its nearest callers: another turn of a cycle tells little.
constexpr double kRepeatFade = 0.7;
// For each line that a much-called function has already: allocators and the like are everywhere.
constexpr double kHelperFade = 0.4;
constexpr uint64_t kHelperCalls = 100;
constexpr size_t kMostFades = 2;

// Added to the shares, which sum to 3 at most: for the first line of each tree, for the way to a
// node that must show, and for gaps and calls that never returned.
constexpr double kFirstLineClaim = 200;
constexpr double kMustShowClaim = 100;
constexpr double kTroubleClaim = 0.5;

// A node waits for a hidden one that took this many times as long. While much time is hidden, a
// brief node waits for any that took longer.
constexpr double kFarLonger = 1000;
constexpr double kMuchHiddenNs = 1e6;
constexpr double kBriefNs = 1000;

struct Candidate {
  double claim;
  size_t part;
  NodeId node;
  double breadth;  // the chance of getting here by choosing at random where to go down, or to stop
  double fade;
  double share = 0;      // the part of the claim that fades
  size_t namesakes = 0;  // how many lines of the same function the claim allows for
  double time_ns = 0;    // scaled by its part's importance
  bool never_waits = false;

  // Among equals, the earlier wins.
  bool operator<(const Candidate& other) const {
    return std::tie(claim, other.part, other.node) < std::tie(other.claim, part, node);
  }
};

struct TookLessTime {
  bool operator()(const Candidate& a, const Candidate& b) const { return a.time_ns < b.time_ns; }
};

class Picker {
 public:
  explicit Picker(std::span<OutlinePart> parts) : parts_(parts) {
    for (OutlinePart& part : parts) {
      all_ns_ += static_cast<double>(part.tree->root().total_ns);
      all_calls_ += static_cast<double>(part.tree->root().total_calls);
      part.outline.shown.assign(part.tree->nodes.size(), false);
      chains_.emplace_back(*part.tree, part.must_show);
      decided_.push_back(part.outline.shown);
      std::vector<bool>& required = required_.emplace_back(part.outline.shown);
      for (NodeId id = part.must_show; id != kRoot; id = part.tree->nodes[id].parent) {
        required[id] = true;
      }
    }
  }

  void pick(size_t lines) {
    const double breadth = 1.0 / static_cast<double>(parts_.size());
    for (size_t part = 0; part < parts_.size(); part++) {
      offer_children({0, part, kRoot, breadth, 1});
    }
    for (auto lines_left = static_cast<int64_t>(lines); !queue_.empty();) {
      const std::optional<Candidate> next = take_next();
      if (!next) continue;
      decided_[next->part][next->node] = true;
      if (!chains_[next->part].try_to_show(next->node, lines_left)) continue;
      parts_[next->part].outline.shown[next->node] = true;
      hidden_ns_ -= next->time_ns;
      offer_children(*next);
    }
    for (size_t part = 0; part < parts_.size(); part++) {
      Outline& outline = parts_[part].outline;
      for (NodeId id = 0; id < outline.shown.size(); id++) {
        outline.joined.push_back(outline.shown[id] && chains_[part].joins(id));
      }
    }
  }

 private:
  bool is_decided(const Candidate& candidate) const {
    return decided_[candidate.part][candidate.node];
  }

  // Returns nullopt if it only dropped or requeued the best candidate.
  std::optional<Candidate> take_next() {
    Candidate best = queue_.top();
    if (is_decided(best)) {
      queue_.pop();
      return std::nullopt;
    }
    while (is_decided(by_time_.top())) by_time_.pop();
    if (must_wait(best, by_time_.top())) return by_time_.top();
    queue_.pop();
    if (take_turn(best)) return best;
    queue_.push(best);
    return std::nullopt;
  }

  bool must_wait(const Candidate& candidate, const Candidate& longest) const {
    if (candidate.never_waits || longest.time_ns <= candidate.time_ns) return false;
    return longest.time_ns > kFarLonger * candidate.time_ns ||
           (hidden_ns_ >= kMuchHiddenNs && candidate.time_ns < kBriefNs);
  }

  // False if the claim has faded since it was made, and must compete again.
  bool take_turn(Candidate& candidate) {
    const Node& node = parts_[candidate.part].tree->nodes[candidate.node];
    if (node.kind != NodeKind::kFunction || node.calls < kHelperCalls) return true;
    size_t& lines = helper_lines_[{candidate.part, node.name}];
    if (candidate.namesakes == std::min(lines, kMostFades)) {
      lines++;
      return true;
    }
    candidate.namesakes++;
    candidate.claim -= candidate.share * (1 - kHelperFade);
    candidate.share *= kHelperFade;
    return false;
  }

  void offer_children(const Candidate& parent) {
    const OutlinePart& part = parts_[parent.part];
    const std::vector<Node>& nodes = part.tree->nodes;
    std::vector<Candidate> children;
    for (NodeId id = nodes[parent.node].first_child; id != kRoot; id = nodes[id].next_sibling) {
      children.push_back({0, parent.part, id, 0, parent.fade * kFade});
    }
    for (Candidate& child : children) {
      const Node& node = nodes[child.node];
      child.breadth = parent.breadth / static_cast<double>(children.size() + 1);
      // A chain of wrappers costs one line, so it fades about as one level does.
      const Node& caller = nodes[parent.node];
      if (caller.depth > 1 && takes_over(caller, node) &&
          takes_over(nodes[caller.parent], caller)) {
        child.fade = parent.fade;
      }
      if (repeats_a_caller(nodes, node)) child.fade *= kRepeatFade;
      const double share = static_cast<double>(node.total_ns) / all_ns_ +
                           static_cast<double>(node.total_calls) / all_calls_ + child.breadth;
      const bool trouble = node.unfinished != 0 || node.kind == NodeKind::kGap;
      child.share = part.importance * share * child.fade;
      child.claim = child.share + (trouble ? part.importance * kTroubleClaim : 0);
      if (required_[parent.part][child.node]) child.claim += part.importance * kMustShowClaim;
      child.time_ns = part.importance * static_cast<double>(node.total_ns);
      child.never_waits =
          trouble || node.kind == NodeKind::kMarker || required_[parent.part][child.node];
    }
    if (parent.node == kRoot && !children.empty()) {
      Candidate& first_line = *std::max_element(children.begin(), children.end());
      first_line.claim += kFirstLineClaim;
      first_line.never_waits = true;
    }
    for (const Candidate& child : children) {
      queue_.push(child);
      by_time_.push(child);
      hidden_ns_ += child.time_ns;
    }
  }

  std::span<OutlinePart> parts_;
  std::vector<std::vector<bool>> required_;
  std::vector<std::vector<bool>> decided_;  // shown, or found not to fit
  std::vector<Chains> chains_;
  double all_ns_ = 1;  // never zero
  double all_calls_ = 1;
  double hidden_ns_ = 0;
  // Each candidate is in both queues, and stays in one after it has been taken from the other.
  std::priority_queue<Candidate> queue_;
  std::priority_queue<Candidate, std::vector<Candidate>, TookLessTime> by_time_;
  std::map<std::pair<size_t, NameId>, size_t> helper_lines_;  // by part and function
};

}  // namespace

void pick_outline(std::span<OutlinePart> parts, size_t lines) { Picker(parts).pick(lines); }

void list_names(const CallTree& tree, const Outline& outline, std::vector<NameId>& names) {
  for (NodeId id = 1; id < tree.nodes.size(); id++) {
    if (outline.shows(id) && tree.nodes[id].kind != NodeKind::kMarker)
      names.push_back(tree.nodes[id].name);
  }
}

}  // namespace ftrace::reader
