// Decides which functions --ftrace-budget drops, and estimates the calls that go unseen. It reads
// no clock and patches nothing: session/budget_review measures, and acts on the result.
// docs/budget.md describes the rules. These words are used throughout:
//
//   pass     an event at a sled of a call that is not traced
//   spell    a short time in which the sleds of the resting functions are on
//   rest     the time between two spells
//   steady   of a function whose sleds are on in both
//   review   adds up the counts, and gives each function its level
//   period   the time from one review to the next
//   glance   asks, about once a millisecond, whether a review is due
//
//   | traced | resting ... | spell | resting ................... | spell | ...
//            ^             ^       ^ each of these is a review
//
// Only the holder of the Controller may use it, except where a member says otherwise.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <optional>

#include "ftrace/base/memory.h"
#include "ftrace/budget/gauge.h"
#include "ftrace/budget/meter.h"

namespace ftrace {

// What a process has used so far.
struct Usage {
  uint64_t cpu_ns;
  uint64_t wall_ns;
  // From the threads' Meters.
  uint64_t cost_ns;  // Of the traced calls, and of the generic path.
  uint64_t passes;
  int64_t stack_ticks;  // What their stack samples cover.
  uint64_t stack_passes;
  bool is_at_steady_entry;  // The event that has brought the review about is one.
};

class Budget {
 public:
  // A share of the program's own time has this many fraction bits.
  static constexpr int kShareBits = recording::kTickScaleBits;
  static constexpr int kCostBits = Meter::kCostBits;
  // A traced call that takes the fast paths costs this many readings of the clock, and one more for
  // each further output. That is twice what it does in a loop, since it finds the caches cold.
  static constexpr uint64_t kReadsForCall = 4;
  // Calls that last this long on average are never dropped.
  static constexpr uint64_t kLongNs = 30'000;

  // From any thread.
  void list(Gauge& gauge, const Function& function);
  Gauge* first() const { return first_; }

  // The next review counts from here. In a forked child, the figures start afresh too.
  void begin(const Usage& now, uint64_t ticks, bool has_forked);
  bool is_review_due(const Usage& now) const;
  // Adds the time since the last review to the figures. `scale` is the clock's.
  void account(const Usage& now, uint64_t scale);
  // After that, gives each function its level. Unless it `may_patch`, no sled has to change.
  // Returns whether any has to.
  bool decide(uint64_t ticks, bool may_patch);
  // The review is over. `review_ns` of the CPU time since account() was its own.
  void resume(uint64_t cpu_ns, uint64_t review_ns);
  // The sleds could not be turned on.
  void call_off_spell() { is_in_spell_ = false; }

  // Any thread may ask these five.
  bool has_dropped() const { return has_dropped_; }
  bool has_resting() const { return has_resting_; }
  bool is_in_spell() const { return is_in_spell_; }
  uint32_t periods() const { return periods_; }
  // A spell holds so few that a review had better wait for the next one.
  bool has_few_steady_calls() const { return has_resting_ && has_few_steady_calls_; }

  // The cost so far is twice what is allowed, and not merely for a short run's start.
  bool is_far_exceeded() const;
  // The CPU time of a spell. One that is dear to begin and end had better be long.
  uint64_t spell_ns() const { return std::clamp(2 * review_ns_, kSpellNs, 2 * kSpellNs); }
  // If the spell that begins must time this function, the most calls that may go by first.
  std::optional<uint32_t> calls_before_timing(const Gauge& gauge) const;
  Costs costs() const;
  uint64_t cpu_ns() const { return cpu_ns_; }
  uint64_t cost_ns() const { return cost_ns_ + detours_ns_; }

  uint64_t share = 0;  // The flag's value, or 0.
  // If not, a filter hides some calls of a function, and the counts do not tell which.
  bool can_estimate = true;
  // If so, nothing is dropped: it takes every call to tell one fiber from another. Any thread may
  // ask.
  bool has_fibers = false;
  // If so, a function that was not rebuilt goes through its trampolines even while it rests.
  bool keeps_detours = false;
  uint32_t last_id = 0;
  Arena gauges = {};
  uint64_t read_ticks = 0;          // What reading the clock takes.
  uint64_t ordered_read_ticks = 0;  // And Clock::read_in_order().

 private:
  static constexpr uint64_t kSpellNs = 2'000'000;

  struct Period {
    bool is_idle() const { return cpu_ns < wall_ns / 64; }

    uint64_t wall_ns;
    uint64_t cpu_ns;
    uint64_t untraced_ns;  // What is left of that without the events that were measured.
    uint64_t own_ns;       // And without the passes too.
    int64_t excess_ns;     // The cost beyond what the budget allows.
  };

  Period period_until(const Usage& now) const;
  void calibrate(Period& period, const Usage& now);
  void estimate_times();
  uint64_t time_of(const Gauge& gauge, uint64_t calls, uint64_t overhead) const;
  void take_stack_samples(const Usage& now, const Period& period);
  void account_for(Gauge& gauge, const Period& period) const;
  void take_rate(Gauge& gauge, uint64_t entries, const Period& period) const;
  uint64_t call_cost_of(const Gauge& gauge) const;
  bool is_rare_or_long(const Gauge& gauge) const;
  void assign_levels(uint64_t ticks, bool may_patch);

  std::atomic<Gauge*> first_ = nullptr;
  Usage reviewed_ = {};
  bool is_in_spell_ = false;
  bool has_resting_ = false;
  bool has_dropped_ = false;
  bool is_over_ = false;  // The last period has cost more than the budget and the credit.
  bool has_few_steady_calls_ = false;
  bool is_calibrated_ = false;
  uint32_t periods_ = 0;
  uint64_t scale_ = 0;
  uint64_t read_cost_ = 0;
  uint64_t pass_cost_ = 0;
  uint64_t sample_ticks_ = 0;
  uint64_t passing_share_ = 1 << kCostBits;  // Of the last period that had every sled on.
  // Of the last period: its own time, and the calls in it of the functions that do not rest.
  uint64_t own_ns_ = 0;
  uint64_t steady_calls_ = 0;
  // The share that goes on what no level changes, such as reading waits. It has kCostBits too.
  uint64_t fixed_cost_ = 0;
  int64_t credit_ns_ = 0;
  uint64_t review_ns_ = 0;      // What the last review has cost.
  uint64_t spell_cost_ns_ = 0;  // And the last spell, with the review that began it.
  uint64_t rest_ns_ = 0;
  uint64_t rested_ns_ = 0;
  uint64_t cpu_ns_ = 0;
  uint64_t cost_ns_ = 0;
  uint64_t detours_ns_ = 0;  // No level saves this, so it is only reported.
};

}  // namespace ftrace
