#include "tool/reader/analysis/slow_joining.h"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

namespace ftrace::reader {
namespace {

struct Joined {
  std::vector<uint64_t> starts_ns;  // Of its frames, in order.
  // These are from the first of them.
  const Thread* thread = nullptr;
  std::vector<Frame> callers;
  std::optional<SlowCallSplitter> splitter;
};

using JoinedCalls = std::map<const WholeCall*, Joined>;
// The calls that one thread's frames are parts of, by how many frames the thread entered before.
using Parts = std::map<uint64_t, Joined*>;

// The first pass finds each call's frames. It takes them as they end, because calls that began at
// the same time differ only in their tags, and a first frame has none until then.
class Surveyor final : public CallSink {
 public:
  Surveyor(JoinedCalls& calls, const Trace& trace, const Thread& thread, Parts& parts)
      : calls_(calls), trace_(trace), thread_(thread), parts_(parts) {}

  void enter(const Frame& frame) override {
    open_.push_back(frame);
    numbers_.push_back(entries_++);
  }

  void leave(const Frame& frame, uint64_t /*end_ns*/, Exit exit) override {
    const uint64_t number = numbers_.back();
    numbers_.pop_back();
    open_.pop_back();
    const auto found = calls_.find(trace_.yielding_calls.find(frame, exit));
    if (found == calls_.end()) return;
    Joined& call = found->second;
    parts_[number] = &call;
    std::vector<uint64_t>& starts = call.starts_ns;
    if (starts.empty() || frame.start_ns < starts.front()) {
      call.thread = &thread_;
      call.callers = open_;
    }
    starts.push_back(frame.start_ns);
    if (starts.back() < starts.front()) std::swap(starts.front(), starts.back());
  }

 private:
  JoinedCalls& calls_;
  const Trace& trace_;
  const Thread& thread_;
  Parts& parts_;
  uint64_t entries_ = 0;
  std::vector<Frame> open_;
  std::vector<uint64_t> numbers_;  // Those of `open_`.
};

// The second pass hands the frames on, each stretched until the next begins. A tree is a sum, so it
// does not matter that they come a thread at a time.
class Stretcher final : public CallSink {
 public:
  Stretcher(const Parts& parts, const Trace& trace) : parts_(parts), trace_(trace) {}

  void enter(const Frame& frame) override {
    const uint64_t number = entries_++;
    if (depth_ == 0) {
      const auto part = parts_.find(number);
      if (part == parts_.end()) return;
      call_ = part->second;
      const auto next = std::ranges::upper_bound(call_->starts_ns, frame.start_ns);
      next_ns_ = next != call_->starts_ns.end() ? std::optional(*next) : std::nullopt;
    }
    depth_++;
    last_ns_ = frame.start_ns;
    call_->splitter->enter(frame);
  }

  void leave(const Frame& frame, uint64_t end_ns, Exit exit) override {
    if (depth_ == 0) return;
    depth_--;
    if (next_ns_ && (exit == Exit::kSuspended || exit == Exit::kUnfinished)) {
      const uint64_t stopped_ns = end_ns <= *next_ns_ ? std::max(end_ns, last_ns_) : last_ns_;
      if (stopped_ns < *next_ns_ && trace_.has_waits) {
        wait({stopped_ns, *next_ns_, 0, WaitKind::kBlocked, trace_.basis == TimeBasis::kCpu});
      }
      end_ns = std::max(*next_ns_, last_ns_);
      exit = Exit::kReturned;
    }
    last_ns_ = end_ns;
    call_->splitter->leave(frame, end_ns, exit);
  }

  void mark(const Marker& marker) override {
    if (depth_ == 0) return;
    last_ns_ = marker.time_ns;
    call_->splitter->mark(marker);
  }

  void gap(const Gap& gap) override {
    if (depth_ == 0) return;
    last_ns_ = gap.end_ns;
    call_->splitter->gap(gap);
  }

  // The thread may have gone on waiting after the fiber had moved to another.
  void wait(const Wait& wait) override {
    if (depth_ == 0 || wait.end_ns > next_ns_.value_or(UINT64_MAX)) return;
    last_ns_ = wait.end_ns;
    call_->splitter->wait(wait);
  }

 private:
  const Parts& parts_;
  const Trace& trace_;
  uint64_t entries_ = 0;
  Joined* call_ = nullptr;
  size_t depth_ = 0;  // Within it.
  std::optional<uint64_t> next_ns_;
  uint64_t last_ns_ = 0;
};

}  // namespace

void join_slow_calls(const Selection& selection, std::span<const WholeCall* const> calls,
                     const TreeShape& shape, const std::function<void(SlowCall)>& found) {
  if (calls.empty()) return;
  JoinedCalls joined;
  for (const WholeCall* call : calls) joined.try_emplace(call);
  std::map<const Thread*, Parts> parts;
  for (const Thread* thread : selection.begin_pass()) {
    Surveyor surveyor(joined, selection.trace(), *thread, parts[thread]);
    selection.play(*thread, surveyor);
  }

  const Joined* finishing = nullptr;
  const std::function<void(SlowCall)> finish = [&](SlowCall call) {
    call.missing_ns = finishing->starts_ns.front() - call.start_ns;
    for (Node& node : call.tree.nodes) {
      if (node.calls == 0 || node.origin > Origin::kResumed) continue;
      node.origin = Origin::kCalled;
      node.continuations = 0;
    }
    found(std::move(call));
  };
  for (auto& [whole, call] : joined) {
    std::ranges::sort(call.starts_ns);
    call.splitter.emplace(selection, *call.thread, shape, finish);
    for (Frame caller : call.callers) {
      caller.origin = Origin::kContext;
      call.splitter->enter(caller);
    }
  }
  for (const Thread* thread : selection.begin_pass()) {
    Stretcher stretcher(parts[thread], selection.trace());
    selection.play(*thread, stretcher);
  }
  for (auto& [whole, call] : joined) {
    finishing = &call;
    call.splitter->finish();
  }
}

}  // namespace ftrace::reader
