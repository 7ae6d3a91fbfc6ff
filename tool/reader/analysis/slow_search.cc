#include "tool/reader/analysis/slow_search.h"

#include <algorithm>
#include <span>

#include "tool/reader/analysis/slow_joining.h"

namespace ftrace::reader {
namespace {

// Hits beyond the limit are dropped in batches of at least this many.
constexpr size_t kSpareHits = 4096;

struct Hit {
  uint64_t duration_ns;
  const Thread* thread;
  uint64_t entry;          // how many entries of that thread came before it
  const WholeCall* whole;  // null unless it yields
};

// The first pass, which only measures.
class Finder final : public CallSink {
 public:
  Finder(const Selection& selection, size_t limit)
      : trace_(selection.trace()),
        limit_(limit),
        tally_of_(selection.trace().symbols.name_count()) {
    result.counts_all = selection.trace().header.selection == 0 && selection.is_as_recorded();
    for (const auto& [name, threshold_ns] : selection.slow_thresholds()) {
      tally_of_[name] = &(result.tallies[name] = {threshold_ns, 0, 0});
    }
    for (const Thread* thread : selection.begin_pass()) {
      thread_ = thread;
      entries_ = 0;
      selection.play(*thread, *this);
    }
    if (selection.trace().keeps_meanwhile() && selection.is_as_recorded())
      take_runtime_counts(selection.trace());
    keep_slowest();
    std::ranges::sort(hits, {}, [](const Hit& hit) { return std::pair(hit.thread, hit.entry); });
  }

  void enter(const Frame& frame) override {
    if (is_watched(frame)) open_.push_back({entries_, left_out_ns_});
    entries_++;
  }

  void leave(const Frame& frame, uint64_t end_ns, Exit exit) override {
    if (!is_watched(frame)) return;
    const auto [entry, left_out_before_ns] = open_.back();
    open_.pop_back();
    SlowTally& tally = *tally_of_[frame.name];
    const WholeCall* whole = trace_.yielding_calls.find(frame, exit);
    const uint64_t duration_ns =
        whole != nullptr ? whole->duration_ns(trace_.basis)
                         : end_ns - frame.entry_ns - (left_out_ns_ - left_out_before_ns);
    const bool is_slow = duration_ns >= tally.threshold_ns;
    const bool may_have_hung = (whole != nullptr ? whole->exit : exit) == Exit::kUnfinished &&
                               thread_->process->was_still_running();
    while ((is_slow || may_have_hung) && !hits.empty() && hits.back().thread == thread_ &&
           hits.back().entry > entry) {
      hits.pop_back();
    }
    // One frame stands for a call that yields: its first, or failing that its last.
    if (whole != nullptr &&
        (whole->has_entry ? frame.origin == Origin::kResumed : end_ns != whole->end_ns))
      return;
    tally.calls++;
    if (is_slow) ++*tally.slow_calls;
    if (is_slow || may_have_hung) hits.push_back({duration_ns, thread_, entry, whole});
    if (open_.empty() && hits.size() > kSpareHits && hits.size() / 2 > limit_) keep_slowest();
  }

  void wait(const Wait& wait) override { left_out_ns_ += wait.left_out_ns(); }

  SlowSearch result;
  std::vector<Hit> hits;

 private:
  bool is_watched(const Frame& frame) const {
    return tally_of_[frame.name] != nullptr && is_timed(frame.origin);
  }

  // The runtime has counted the calls that it did not keep, and has kept all of the slow ones.
  void take_runtime_counts(const Trace& trace) {
    result.counts_all = true;
    for (auto& [name, tally] : result.tallies) {
      const auto counted = trace.tallies.find(name);
      if (counted != trace.tallies.end() && counted->second.threshold_ns <= tally.threshold_ns)
        continue;
      result.counts_all = false;
      return;
    }
    for (auto& [name, tally] : result.tallies) tally.calls = trace.tallies.at(name).calls;
  }

  void keep_slowest() {
    if (hits.size() <= limit_) return;
    std::ranges::stable_sort(hits, std::greater(), &Hit::duration_ns);
    result.left_out += hits.size() - limit_;
    hits.resize(limit_);
  }

  const Trace& trace_;
  size_t limit_;
  std::vector<SlowTally*> tally_of_;  // by NameId
  const Thread* thread_ = nullptr;
  uint64_t entries_ = 0;
  uint64_t left_out_ns_ = 0;
  // For each watched call, the two counts above as they were at its entry.
  std::vector<std::pair<uint64_t, uint64_t>> open_;
};

// The second pass. It passes on one thread's hits whole, and every other call as mere context.
class Picker final : public CallSink {
 public:
  Picker(std::span<const Hit> hits, SlowCallSplitter& next) : hits_(hits), next_(next) {}

  void enter(const Frame& frame) override {
    const bool is_hit = !hits_.empty() && hits_.front().entry == entries_;
    entries_++;
    if (is_hit) {
      hits_ = hits_.subspan(1);
      next_.slow_call();
    }
    Frame passed = frame;
    if (is_hit || depth_ != 0) {
      depth_++;
    } else {
      passed.origin = Origin::kContext;
    }
    next_.enter(passed);
  }

  void leave(const Frame& frame, uint64_t end_ns, Exit exit) override {
    if (depth_ != 0) depth_--;
    next_.leave(frame, end_ns, exit);
  }

  void mark(const Marker& marker) override { next_.mark(marker); }
  void gap(const Gap& gap) override { next_.gap(gap); }
  void wait(const Wait& wait) override { next_.wait(wait); }

  bool is_done() const { return hits_.empty() && depth_ == 0; }

 private:
  std::span<const Hit> hits_;
  SlowCallSplitter& next_;
  uint64_t entries_ = 0;
  size_t depth_ = 0;  // within a hit
};

}  // namespace

SlowSearch search_slow_calls(const Selection& selection, size_t limit, const TreeShape& shape,
                             const std::function<void(SlowCall)>& found) {
  Finder finder(selection, limit);
  std::vector<const WholeCall*> yielding;
  std::erase_if(finder.hits, [&](const Hit& hit) {
    if (hit.whole != nullptr) yielding.push_back(hit.whole);
    return hit.whole != nullptr;
  });
  join_slow_calls(selection, yielding, shape, found);
  for (const Thread* thread : selection.begin_pass()) {
    SlowCallSplitter splitter(selection, *thread, shape, found);
    Picker picker({std::ranges::lower_bound(finder.hits, thread, {}, &Hit::thread),
                   std::ranges::upper_bound(finder.hits, thread, {}, &Hit::thread)},
                  splitter);
    Playback playback(selection, *thread, picker);
    while (!picker.is_done() && playback.advance()) {
    }
    splitter.finish();
  }
  return finder.result;
}

}  // namespace ftrace::reader
