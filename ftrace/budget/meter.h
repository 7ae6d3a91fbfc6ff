// One thread's counts for --ftrace-budget: of each function's calls, and of the tracer's own time.
// Only that thread changes them, except where a member says otherwise. A review reads them as they
// change. The stubs in arch/ (budget_stubs.h) use the public members, and repeat hide().
#pragma once

#include <atomic>
#include <cstdint>
#include <utility>

#include "ftrace/budget/callee_sample.h"
#include "ftrace/budget/gauge.h"
#include "ftrace/budget/hidden_calls.h"
#include "ftrace/budget/stack_sample.h"

namespace ftrace {

// What a review tells each meter.
struct Costs {
  uint64_t read_ticks;
  uint64_t sample_ticks;  // What timing a call adds to its time.
  // These two have Meter::kCostBits.
  int64_t pass_ticks;
  int64_t passing_share;  // Of the time while every sled is on.
};

class Meter {
 public:
  static constexpr uintptr_t kNowhere = UINTPTR_MAX;

  // The cost of one call or pass has this many fraction bits.
  static constexpr int kCostBits = 8;
  // The thread has very likely been preempted in anything that takes longer.
  static constexpr uint64_t kLongestNs = 100'000;

  // It is all zeros until the thread has looked at the function's level.
  struct alignas(32) Counter {
    uint32_t calls() const { return counts.calls(); }
    // A review calls this when the level has changed.
    void forget_level() {
      is_shown = is_known = false;
      hasten_sample();
    }
    void hasten_sample() {
      hides_until = counts.hidden;
      run_length = 0;
    }
    void sample_within(uint32_t calls) {
      if (static_cast<int32_t>(hides_until - counts.hidden - calls) > 0)
        hides_until = counts.hidden + calls;
    }

    Counts counts;
    uint32_t hides_until;  // The value of `counts.hidden` at which the next sample is due.
    bool is_shown;
    bool is_known;
    bool has_callees;
    uint8_t run_length;  // How many calls in a row have been samples.
  };

  // By function id. The stubs use only a resident trace's, and may be paused with its address in
  // hand. So that one is never unmapped, and passes to the thread's next trace.
  struct Table {
    Counter* counters;
    uint32_t size;
  };

  // Any thread may ask. It is null if this one has no room for the function yet.
  Counter* find(uint32_t id) {
    return id < std::atomic_ref(table.size).load() ? table.counters + id : nullptr;
  }
  // `last_id` is the highest that there is so far. Null if there is no memory.
  Counter* make(uint32_t id, uint32_t last_id);

  // Counts a call of a dropped function. False if the function is traced, or a sample is due.
  static bool hide(Counter& counter) {
    const bool hides = static_cast<int32_t>(counter.counts.hidden - counter.hides_until) < 0;
    counter.counts.hidden += hides ? 1 : 0;
    return hides;
  }

  // A sample is a call that is timed, one at a time. If it `is_inner`, it lies inside a traced call
  // of the same function, and so adds nothing to that function's total.
  void count_sample(Counter& counter, uint64_t ticks);
  bool may_begin_sample(const Counter& counter, uintptr_t at, uint64_t ticks);
  void begin_sample(Counter& counter, uintptr_t at, bool is_inner, uint64_t ticks);
  // This traced call could not be timed. If none of its function has been, the next one may be.
  void try_next_call(Counter& counter) const;
  // The function's counter if a sample is open at this place, and else null.
  const Counter* sample_at(uintptr_t at) const { return at == sample_at_ ? sample_ : nullptr; }
  // The thread has an exit at or above the sample's place.
  void end_sample(uintptr_t at, uint64_t ticks);
  // The generic path has taken `cost`, up to these ticks. A sample that began in it begins now.
  void end_event(uint64_t cost, uint64_t ticks);
  // Its exit may have been missed, or its time may include a review's.
  void forget_sample();
  // The next traced call is to be a sample.
  void hasten_sample() { shown_given_ -= std::exchange(shown_left, 0); }

  // For a survey: from now on, `exits_below` stays above every exit.
  void note_exits_from(uintptr_t at);
  void note_exit(uintptr_t at) {
    if (at >= exits_below) note_exits_from(at + 1);
  }

  // An exit at or above this place is to take the generic path.
  void watch(uintptr_t at);
  bool is_watched(uintptr_t at) const { return at >= watched_at_; }

  // Whether the thread has been preempted since this was last asked with the same `count`.
  static bool has_been_preempted(long& count);

  // A random number within half of `mean`, which is a power of two.
  uint32_t vary(uint32_t mean);

  // True once in some thousands of passes, to find the return sites that are hot.
  bool takes_look();
  void look_after(int64_t passes) { passes_given_ += passes - std::exchange(passes_left, passes); }

  // The ticks that are left of a time on the clock that stops in the generic path, without passes.
  int64_t own_ticks(int64_t ticks, uint64_t passes) const;

  // The events that the stubs have seen to, and the traced calls that they have counted.
  uint64_t passes() const { return passes_given_ - passes_left; }
  uint64_t shown_calls() const { return shown_given_ - shown_left; }

  Table table = {};
  uintptr_t stop_at = kNowhere;  // The lowest of the sample's place, the watched one and this next.
  uintptr_t exits_below = kNowhere;
  int64_t passes_left = 0;
  int64_t shown_left = 0;
  // The traced call that was counted last, for the generic path, should it get there.
  const Function* counted = nullptr;
  uint64_t hastened_for = 0;   // The last review that has had to wait for a steady entry.
  uint64_t cost_ticks = 0;     // What the generic path has taken.
  uint64_t longest_ticks = 0;  // For kLongestNs.
  Costs costs = {};
  // A review sets this, if it is 0, when it turns sleds off.
  std::atomic<uint64_t> unwatched_since = 0;
  // A long sample stands for thousands of calls, so one that was preempted must not count.
  long preemptions = 0;
  HiddenCalls hidden_calls;
  StackSample stack_sample;
  CalleeSample callee_sample;

 private:
  void add_sample(uint64_t ticks);

  uint64_t passes_given_ = 0;
  uint64_t shown_given_ = 0;
  uint64_t shown_at_ = 0;   // The ticks of the last sample of a traced function.
  uint64_t hidden_at_ = 0;  // And of a dropped one.
  uint32_t random_ = 0;
  uintptr_t watched_at_ = kNowhere;

  Counter* sample_ = nullptr;
  uintptr_t sample_at_ = kNowhere;
  uintptr_t sample_returns_to_ = 0;
  uint32_t calls_before_ = 0;
  uint64_t passes_before_ = 0;
  bool is_inner_ = false;
  uint64_t started_at_ = 0;  // On a clock that stops in the generic path.
};

}  // namespace ftrace
