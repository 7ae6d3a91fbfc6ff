#include "ftrace/budget/meter.h"

#include <sys/resource.h>

#include <algorithm>
#include <utility>

#include "ftrace/arch/code.h"
#include "ftrace/base/bytes.h"
#include "ftrace/base/seccomp.h"
#include "ftrace/base/system.h"

namespace ftrace {
namespace {

// The mean distances between samples, and between looks.
constexpr uint32_t kHiddenCalls = 32;
constexpr uint32_t kShownCalls = 32;
constexpr uint32_t kPasses = 4096;
constexpr uint32_t kFirstTries = 4;

// Timing a call upsets the processor's predictions of the branches around it, which can triple the
// time of a short one. It learns if the calls that follow are timed too. So up to this many are,
// for as long as each lasts less than a kShortCalls-th of kLongestNs.
constexpr uint8_t kLongestRun = 32;
constexpr uint64_t kShortCalls = 128;
// Calls that last this part of kLongestNs are few, so more of them are timed.
constexpr uint64_t kLongCalls = 32;

// Each end of a sample costs about this many readings of the clock. It is no part of a pass's cost,
// because the calls inside a sample are not timed.
constexpr uint64_t kReadsForStop = 3;

// The samples of one period must fit in 31 bits.
constexpr int64_t kMostTicks = 1 << 24;

}  // namespace

// The old array stays for good, and the size grows last, because a review may be reading both.
Meter::Counter* Meter::make(uint32_t id, uint32_t last_id) {
  if (id >= table.size) {
    const uint32_t size = table.size + last_id + 1;
    auto* counters = reinterpret_cast<Counter*>(sys::map(size * sizeof(Counter)));
    if (counters == nullptr) return nullptr;
    std::copy_n(table.counters, table.size, counters);
    std::atomic_ref(table.counters).store(counters, std::memory_order_release);
    std::atomic_ref(table.size).store(size, std::memory_order_release);
  }
  return table.counters + id;
}

// The distances vary, so that they do not fall in step with the program's loops.
uint32_t Meter::vary(uint32_t mean) {
  random_ = random_ * 1664525 + 1013904223;
  return mean / 2 + ((random_ >> 16) & (mean - 1));
}

bool Meter::takes_look() {
  if (passes_left >= 0) return false;
  const int64_t more = vary(kPasses) - passes_left;
  passes_given_ += more;
  passes_left += more;
  return true;
}

// Passes that come closer together than usual overlap in the processor. So they take no more of any
// time than they do of the whole program's.
int64_t Meter::own_ticks(int64_t ticks, uint64_t passes) const {
  const int64_t by_count = static_cast<int64_t>(passes) * costs.pass_ticks;
  return ticks - (std::min(by_count, ticks * costs.passing_share) >> kCostBits);
}

// A sample reads the clock, which is how a thread finds that a review is due. So while calls are
// far apart, every one of them is a sample.
void Meter::count_sample(Counter& counter, uint64_t ticks) {
  if (!counter.is_shown) {
    cost_ticks += kReadsForStop * costs.read_ticks;
    const bool are_few = ticks - std::exchange(hidden_at_, ticks) > 100 * longest_ticks;
    counter.hides_until = ++counter.counts.hidden + (are_few ? 0 : vary(kHiddenCalls));
    return;
  }
  counter.counts.shown++;
  const bool are_few = ticks - std::exchange(shown_at_, ticks) > 10 * longest_ticks;
  const int64_t more = (are_few ? 0 : vary(kShownCalls)) - shown_left;
  shown_given_ += more;
  shown_left += more;
}

// A function that has never been timed goes before one that has. A call that is traced has its end
// seen, so one that has not ended yet is long.
bool Meter::may_begin_sample(const Counter& counter, uintptr_t at, uint64_t ticks) {
  if (at >= sample_at_ || sample_ == nullptr) return true;
  if (ticks - cost_ticks - started_at_ < longest_ticks)
    return counter.is_shown && counter.counts.samples == 0 && sample_->counts.samples != 0;
  if (sample_->is_shown) add_sample(longest_ticks);
  return true;
}

void Meter::begin_sample(Counter& counter, uintptr_t at, bool is_inner, uint64_t ticks) {
  callee_sample.forget();
  sample_ = &counter;
  sample_at_ = at;
  sample_returns_to_ = load<uintptr_t>(arch::return_slot(at));
  calls_before_ = counter.calls();
  passes_before_ = passes();
  is_inner_ = is_inner;
  watch(watched_at_);
  started_at_ = ticks - cost_ticks;
}

// A function that is not known to be long might be dropped.
void Meter::try_next_call(Counter& counter) const {
  if (counter.counts.samples == 0 && counter.counts.shown < kFirstTries && &counter != sample_)
    counter.forget_level();
}

// The time is that of all the calls of the function inside it, too. So a recursion counts once.
void Meter::add_sample(uint64_t ticks) {
  Counts& counts = sample_->counts;
  counts.timed += sample_->calls() - calls_before_ + 1;
  if (is_inner_) return;
  counts.samples++;
  const auto inside = static_cast<int64_t>(passes() - passes_before_);
  // The overhead comes off in the estimate, so the passes may take their share only of the rest.
  const auto overhead = static_cast<int64_t>(std::min(ticks, costs.sample_ticks));
  const int64_t own =
      std::min(overhead + own_ticks(static_cast<int64_t>(ticks) - overhead, inside), kMostTicks);
  counts.ticks += own;
  sample_->has_callees |= inside != 0;
  if (sample_->is_shown) return;
  cost_ticks += kReadsForStop * costs.read_ticks;
  const bool is_all_brief = inside <= StackSample::kPasses || !stack_sample.is_trusted();
  counts.brief_ticks += is_all_brief ? own : own * StackSample::kPasses / inside;
  if (sample_->hides_until == counts.hidden) return;
  const bool goes_on = ++sample_->run_length < kLongestRun && ticks < longest_ticks / kShortCalls;
  const uint32_t distance =
      vary(ticks < longest_ticks / kLongCalls ? kHiddenCalls : kHiddenCalls / 4);
  sample_->hides_until =
      counts.hidden + (goes_on ? 0 : std::exchange(sample_->run_length, 0) * distance);
}

// A call that has jumped into code with no sleds may have ended unseen. A return site has its own
// length in the slot.
void Meter::end_sample(uintptr_t at, uint64_t ticks) {
  // A signal's handler may have jumped out of any change to these members.
  if (at < sample_at_) return watch(watched_at_);
  if (sample_ == nullptr) return forget_sample();
  const int64_t duration = ticks - cost_ticks - started_at_;
  const auto longest = static_cast<int64_t>(longest_ticks);
  if (at == sample_at_ &&
      load<uintptr_t>(arch::return_slot(at)) - sample_returns_to_ <= kSledBytes &&
      (sample_->is_shown || duration < longest || !has_been_preempted(preemptions))) {
    add_sample(std::clamp<int64_t>(duration, 0, sample_->is_shown ? longest : INT64_MAX));
    callee_sample.end(at_least_0(duration), ticks);
  }
  forget_sample();
}

void Meter::end_event(uint64_t cost, uint64_t ticks) {
  if (cost > longest_ticks) forget_sample();
  const uint64_t began_at = started_at_ + cost_ticks;
  cost_ticks += std::min(cost, longest_ticks);
  if (ticks - began_at <= cost) started_at_ = ticks - cost_ticks;
}

void Meter::forget_sample() {
  sample_ = nullptr;
  sample_at_ = kNowhere;
  watch(watched_at_);
}

void Meter::note_exits_from(uintptr_t at) {
  exits_below = at;
  watch(watched_at_);
}

bool Meter::has_been_preempted(long& count) {
  rusage usage = {};
  return sys::optional_call(SYS_getrusage, RUSAGE_THREAD, &usage) != 0 ||
         std::exchange(count, usage.ru_nivcsw) != usage.ru_nivcsw;
}

void Meter::watch(uintptr_t at) {
  watched_at_ = at;
  stop_at = std::min({at, sample_at_, exits_below});
}

}  // namespace ftrace
