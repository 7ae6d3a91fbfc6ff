#include "tool/reader/analysis/flow.h"

#include <algorithm>
#include <deque>
#include <functional>
#include <map>
#include <span>
#include <unordered_map>

namespace ftrace::reader {
namespace {

// One thread's calls. A recording starts a new Thread at each exec, and a call log does not.
struct Flow {
  std::vector<const Thread*> images = {};
  uint64_t digest = 0;  // of each call's name and depth
  std::string_view first_call = {};
};

// Flows go by the names in the call log, which are the same whether or not a binary is still there.
std::string_view logged_name(const Selection& selection, NameId id) {
  return selection.trace().symbols.functions()[id].logged_name();
}

class Digester final : public CallSink {
 public:
  explicit Digester(const Selection& selection) : selection_(selection) {
    for (NameId id = 0; id < selection.trace().symbols.name_count(); id++) {
      name_hashes_.push_back(std::hash<std::string_view>()(logged_name(selection, id)));
    }
  }

  // Of the threads that made any call.
  std::vector<Flow> flows() {
    std::vector<Flow> all;
    std::map<std::pair<uint32_t, uint32_t>, size_t> places;
    for (const Thread* thread : selection_.begin_pass()) {
      const auto [place, is_new] = places.try_emplace(
          {thread->process->unique_id(thread->process->pid), thread->tid}, all.size());
      flow_ = is_new ? &all.emplace_back() : &all[place->second];
      flow_->images.push_back(thread);
      selection_.play(*thread, *this);
    }
    std::erase_if(all, [](const Flow& flow) { return flow.first_call.empty(); });
    return all;
  }

  void enter(const Frame& frame) override {
    constexpr uint64_t kOddMultiplier = 0x9e3779b97f4a7c15;
    if (!is_logged(frame.origin)) return;
    if (flow_->first_call.empty()) flow_->first_call = logged_name(selection_, frame.name);
    const uint64_t mixed =
        (flow_->digest + name_hashes_[frame.name] + frame.depth) * kOddMultiplier;
    flow_->digest = mixed ^ mixed >> 32;
  }

 private:
  const Selection& selection_;
  std::vector<uint64_t> name_hashes_;
  Flow* flow_ = nullptr;
};

// The `flows` that have no equal among `others`. Each of `others` can match only one.
std::vector<Flow> unmatched(const std::vector<Flow>& flows, const std::vector<Flow>& others) {
  std::unordered_map<uint64_t, int64_t> available;
  for (const Flow& other : others) available[other.digest]++;
  std::vector<Flow> left;
  for (const Flow& flow : flows) {
    if (available[flow.digest]-- <= 0) left.push_back(flow);
  }
  return left;
}

struct Call {
  std::string_view name;
  uint32_t depth;
  bool operator==(const Call&) const = default;
};

// Hands out one thread's calls one by one.
class CallReader final : public CallSink {
 public:
  CallReader(const Selection& selection, const Flow& flow)
      : selection_(selection), images_(flow.images) {}

  void enter(const Frame& frame) override {
    if (is_logged(frame.origin))
      ready_.push_back({logged_name(selection_, frame.name), frame.depth});
  }

  std::optional<Call> peek() {
    while (ready_.empty() && (playback_ || !images_.empty())) {
      if (!playback_) {
        playback_.emplace(selection_, *images_.front(), *this);
        images_ = images_.subspan(1);
      }
      if (!playback_->advance()) playback_.reset();
    }
    return ready_.empty() ? std::nullopt : std::optional(ready_.front());
  }

  void pop() {
    while (!open_.empty() && open_.back().depth >= ready_.front().depth) open_.pop_back();
    open_.push_back(ready_.front());
    ready_.pop_front();
  }

  // To the call that was popped last.
  std::vector<std::string_view> path() const {
    std::vector<std::string_view> names(open_.size());
    std::ranges::transform(open_, names.begin(), &Call::name);
    return names;
  }

  std::vector<std::string_view> path_to_next() {
    if (!peek()) return {};
    pop();
    return path();
  }

 private:
  const Selection& selection_;
  std::span<const Thread* const> images_;  // still to play
  std::optional<Playback> playback_;
  std::deque<Call> ready_;
  std::vector<Call> open_;
};

}  // namespace

std::optional<Parting> find_parting(const Selection& a, const Selection& b) {
  const std::vector<Flow> all_a = Digester(a).flows();
  const std::vector<Flow> all_b = Digester(b).flows();
  const std::vector<Flow> only_a = unmatched(all_a, all_b);
  const std::vector<Flow> only_b = unmatched(all_b, all_a);
  if (only_a.empty() && only_b.empty()) return std::nullopt;

  Parting parting;
  parting.differing_threads = std::max(only_a.size(), only_b.size());
  const Flow flow_a = only_a.empty() ? Flow() : only_a.front();
  const auto alike = std::ranges::find(only_b, flow_a.first_call, &Flow::first_call);
  const Flow flow_b = only_b.empty() ? Flow() : alike != only_b.end() ? *alike : only_b.front();
  if (!flow_a.images.empty()) parting.a.thread = flow_a.images.front();
  if (!flow_b.images.empty()) parting.b.thread = flow_b.images.front();

  CallReader calls_a(a, flow_a);
  CallReader calls_b(b, flow_b);
  for (; calls_a.peek() && calls_a.peek() == calls_b.peek(); parting.common_calls++) {
    calls_a.pop();
    calls_b.pop();
  }
  parting.last_common = calls_a.path();
  parting.a.path = calls_a.path_to_next();
  parting.b.path = calls_b.path_to_next();
  return parting;
}

}  // namespace ftrace::reader
