#include "tool/reader/analysis/slow_calls.h"

#include <algorithm>
#include <utility>

namespace ftrace::reader {
namespace {

// Limits the callers kept for each slow call, so that many calls in a deep stack take little
// memory.
constexpr size_t kMaxCallers = 12;
// A call was busy rather than waiting if its longest silence is less than this part of it.
constexpr uint64_t kLeastSilencePart = 10;

}  // namespace

void SlowCallSplitter::enter(const Frame& frame) {
  if (open_.empty() && !is_timed(frame.origin))
    return callers_.push_back(selection_.name(frame.name));
  if (!builder_) begin(frame);
  note_event(frame.start_ns);
  open_.push_back(frame.name);
  builder_->enter(frame);
}

void SlowCallSplitter::leave(const Frame& frame, uint64_t end_ns, Exit exit) {
  if (open_.empty()) return callers_.pop_back();
  note_event(end_ns);
  open_.pop_back();
  builder_->leave(frame, end_ns, exit);
}

void SlowCallSplitter::mark(const Marker& marker) {
  if (open_.empty()) return;
  note_event(marker.time_ns);
  builder_->mark(marker);
}

void SlowCallSplitter::gap(const Gap& gap) {
  if (open_.empty()) return;
  note_event(gap.start_ns);
  last_event_ns_ = gap.end_ns;
  builder_->gap(gap);
}

void SlowCallSplitter::wait(const Wait& wait) {
  if (open_.empty()) return;
  builder_->wait(wait);
  if (!wait.is_left_out && wait.length() > call_.silence.length()) {
    call_.silence = {wait.start_ns, wait.end_ns, open_.back(), wait.kind};
  }
}

// A filter may hide the kept call itself and leave several of its callees, so a tree ends only
// where the next one begins.
void SlowCallSplitter::slow_call() {
  if (open_.empty()) finish();
}

void SlowCallSplitter::finish() {
  if (!builder_) return;
  call_.tree = std::move(*builder_).finish();
  builder_.reset();
  choose_silence();
  found_(std::move(call_));
}

void SlowCallSplitter::choose_silence() {
  const Node& all = call_.tree.root();
  Silence& silence = call_.silence;
  if (silence.length() > all.total_ns / kLeastSilencePart) return;
  if (all.waits.total_ns() <= all.total_ns / kLeastSilencePart) {
    silence = {};
    return;
  }
  silence.start_ns = call_.start_ns + call_.missing_ns;
  silence.end_ns = last_event_ns_;
  silence.kind =
      all.waits.blocked_ns > all.waits.preempted_ns ? WaitKind::kBlocked : WaitKind::kPreempted;
  silence.is_whole_call = true;
}

void SlowCallSplitter::begin(const Frame& frame) {
  builder_.emplace(shape_, &selection_.trace());
  call_ = {.thread = &thread_,
           .start_ns = frame.entry_ns,
           .missing_ns = frame.start_ns - frame.entry_ns};
  const size_t kept = std::min(callers_.size(), kMaxCallers);
  call_.callers.assign(callers_.end() - kept, callers_.end());
  if (kept < callers_.size()) {
    call_.callers[0] = callers_[0];
    call_.callers[1] = "...";
  }
}

void SlowCallSplitter::note_event(uint64_t time_ns) {
  if (!selection_.trace().has_waits && !open_.empty() &&
      time_ns - last_event_ns_ > call_.silence.length()) {
    call_.silence = {last_event_ns_, time_ns, open_.back()};
  }
  last_event_ns_ = time_ns;
}

SlowTallies find_slow_calls(const Selection& selection, const TreeShape& shape,
                            const std::function<void(SlowCall)>& found) {
  SlowTallies tallies;
  for (const auto& [name, tally] : selection.trace().tallies) {
    tallies[name] = {tally.threshold_ns, tally.calls, std::nullopt};
    if (selection.is_as_recorded()) tallies[name].slow_calls = 0;
  }
  const std::function<void(SlowCall)> count = [&](SlowCall call) {
    const auto entry = tallies.find(call.top().name);
    if (entry != tallies.end() && entry->second.slow_calls) {
      // A call that was open at the end is in the recording however short it was.
      const bool is_slow = call.has_ended() || call.duration_ns() >= entry->second.threshold_ns;
      *entry->second.slow_calls += is_slow ? 1 : 0;
    }
    found(std::move(call));
  };
  for (const Thread* thread : selection.begin_pass()) {
    SlowCallSplitter splitter(selection, *thread, shape, count);
    selection.play(*thread, splitter);
    splitter.finish();
  }
  return tallies;
}

Culprit find_culprit(const CallTree& tree) {
  const std::vector<Node>& nodes = tree.nodes;
  const uint64_t enough_ns = std::max<uint64_t>(tree.root().total_ns / 3, 1);
  const auto id_of = [&](auto node) { return static_cast<NodeId>(node - nodes.begin()); };

  const auto less = [](uint64_t time_ns, uint64_t part_ns) {
    return time_ns - std::min(time_ns, part_ns);
  };
  const auto sure_self = [&](const Node& node) {
    return less(node.self_ns, node.doubtful_self_ns + tree.self_waits(node).preempted_ns);
  };
  const auto busiest = std::ranges::max_element(nodes, {}, sure_self);
  const uint64_t preempted_ns = tree.root().waits.preempted_ns;
  if (preempted_ns >= std::max(enough_ns, sure_self(*busiest))) {
    return {kRoot, preempted_ns, Culprit::Kind::kPreempted};
  }
  const auto vaguest = std::ranges::max_element(nodes, {}, &Node::doubtful_self_ns);
  if (vaguest->doubtful_self_ns >= std::max(enough_ns, sure_self(*busiest))) {
    return {id_of(vaguest), vaguest->doubtful_self_ns, Culprit::Kind::kUncertain};
  }
  if (sure_self(*busiest) >= enough_ns) return {id_of(busiest), sure_self(*busiest)};

  const auto sure_total = [&](const Node& node) {
    return less(node.total_ns, node.doubtful_total_ns + node.waits.preempted_ns);
  };
  const auto deepest = std::ranges::max_element(nodes, {}, [&](const Node& node) {
    return std::pair(sure_total(node) >= enough_ns ? node.depth : 0, sure_total(node));
  });
  if (deepest->depth <= 1 || sure_total(*deepest) < enough_ns) return {};
  return {id_of(deepest), sure_total(*deepest), Culprit::Kind::kWithCallees};
}

Culprit innermost_open(const CallTree& tree) {
  const auto deepest = std::ranges::max_element(
      tree.nodes, {}, [](const Node& node) { return node.unfinished != 0 ? node.depth : 0; });
  return {static_cast<NodeId>(deepest - tree.nodes.begin()), deepest->self_ns};
}

}  // namespace ftrace::reader
