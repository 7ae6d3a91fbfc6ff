#include "ftrace/budget/budget.h"

#include <algorithm>
#include <utility>

#include "ftrace/base/sort.h"
#include "ftrace/calls/clock.h"

namespace ftrace {
namespace {

constexpr uint64_t kMs = 1'000'000;
constexpr uint64_t kLongestPeriodNs = 200 * kMs;
constexpr uint64_t kIdleNs = 50 * kMs;
constexpr uint64_t kShortestRestNs = 6 * kMs;

// How the budget is spent, in sixteenths. Counting may take more for a call that is open, because
// that call would lose its end. The remainder is for what cannot be measured: the program's own
// cache misses and mispredictions.
constexpr uint64_t kForTracing = 6;
constexpr uint64_t kForCounting = 1;
constexpr uint64_t kForCountingOpenCalls = 8;
constexpr uint64_t kForSpells = 4;

// A function is rare below 100 calls a second. A few calls in a short period are no sign of more.
constexpr uint64_t kRareRate = (uint64_t{100} << Budget::kShareBits) / 1'000'000'000;
constexpr uint64_t kFewCalls = 4;

uint64_t less(uint64_t value, uint64_t part) { return value - std::min(value, part); }

// These two are a fraction with kShareBits, and that fraction of a value.
uint64_t ratio(uint64_t part, uint64_t whole) { return ns_to_ticks(part, whole); }
uint64_t part_of(uint64_t value, uint64_t share) { return ticks_to_ns(value, share); }

void set_level(Gauge& gauge, Level level, uint64_t ticks) {
  recording::BudgetEntry& entry = gauge.entry;
  if (gauge.is_dropped() && level == Level::kTraced) entry.until_ticks = ticks;
  if (!gauge.is_dropped() && level != Level::kTraced) {
    if (entry.drops++ == 0) entry.from_ticks = ticks;
    entry.until_ticks = entry.kStillDropped;
  }
  gauge.level = level;
}

}  // namespace

void Budget::list(Gauge& gauge, const Function& function) {
  if (gauge.is_listed.exchange(true)) return;
  gauge.function = &function;
  gauge.entry.function = function.id;
  gauge.next = first_;
  while (!first_.compare_exchange_weak(gauge.next, &gauge)) continue;
}

void Budget::begin(const Usage& now, uint64_t ticks, bool has_forked) {
  reviewed_ = now;
  if (has_forked) cpu_ns_ = cost_ns_ = 0;
  for (Gauge* gauge = first_; gauge != nullptr; gauge = gauge->next) {
    gauge->reviewed = gauge->counts;
    if (!has_forked) continue;
    gauge->entry = {gauge->entry.function, 0, 0, 0, {}};
    gauge->is_said_to_be_dropped = false;
    gauge->blind_calls = 0;
    const Level level = gauge->level;
    gauge->level = Level::kTraced;
    set_level(*gauge, level, ticks);
  }
}

Budget::Period Budget::period_until(const Usage& now) const {
  const uint64_t cpu = less(now.cpu_ns, reviewed_.cpu_ns);
  // The costs are estimates, which must not leave the program with no time at all.
  const uint64_t least = cpu / 16 + 1;
  const uint64_t untraced = std::max(less(cpu, less(now.cost_ns, reviewed_.cost_ns)), least);
  const uint64_t passing = less(now.passes, reviewed_.passes) * pass_cost_ >> kCostBits;
  const uint64_t own = std::max(less(untraced, passing), least);
  const uint64_t allowed = part_of(own, has_resting_ ? share / 16 * (16 - kForSpells) : share);
  return {less(now.wall_ns, reviewed_.wall_ns), cpu, untraced, own,
          static_cast<int64_t>(cpu - own - allowed)};
}

// A review that the cost brings about must save more than it costs itself.
bool Budget::is_review_due(const Usage& now) const {
  const Period period = period_until(now);
  // A program that mostly waits uses too little CPU time for that to bring its functions back.
  if (has_dropped_ && period.wall_ns >= (period.is_idle() ? kIdleNs : 5 * kIdleNs)) return true;
  if (is_in_spell_) return period.cpu_ns >= kSpellNs / 2;
  const int64_t slack = std::max(part_of(10 * kMs, share), 3 * review_ns_);
  return period.excess_ns > credit_ns_ + slack || period.cpu_ns >= kLongestPeriodNs ||
         (has_resting_ && rested_ns_ + period.cpu_ns >= rest_ns_);
}

// A pass is too brief to be timed. But the functions that never rest are counted both in a spell
// and before it, so their calls tell how much the spell has slowed the program.
void Budget::calibrate(Period& period, uint64_t passes, uint64_t read_cost) {
  constexpr uint64_t kEnoughCalls = 8;
  constexpr uint64_t kEnoughPasses = 10'000;
  uint64_t calls = 0;
  uint64_t shown = 0;
  for (const Gauge* gauge = first_; gauge != nullptr; gauge = gauge->next) {
    if (gauge->level == Level::kResting) continue;
    shown += gauge->counts.shown - gauge->reviewed.shown;
    calls += gauge->counts.hidden - gauge->reviewed.hidden;
  }
  calls += shown;
  // Part of the cost would be there with no call at all.
  call_cost_ = std::min(((period.cpu_ns - period.untraced_ns) << kCostBits) / (shown + 1),
                        shown < kEnoughCalls ? 16 * read_cost : UINT64_MAX);
  if (is_in_spell_ && std::min(calls, steady_calls_) >= kEnoughCalls && passes >= kEnoughPasses) {
    // If the program has changed its pace meanwhile, a pass would seem to cost far too much, or
    // nothing.
    const uint64_t least = std::max(less(period.untraced_ns, passes * read_cost >> kCostBits),
                                    period.untraced_ns / 16 + 1);
    period.own_ns = std::max(
        std::min(part_of(own_ns_, ratio(calls, steady_calls_)), period.untraced_ns), least);
    pass_cost_ =
        (pass_cost_ + ((period.untraced_ns - period.own_ns) << kCostBits) / passes) / 2 + 1;
  }
  steady_calls_ = calls;
  own_ns_ = period.own_ns;
}

void Budget::account_for(Gauge& gauge, const Period& period, uint64_t scale) const {
  const Counts& now = gauge.counts;
  const Counts before = std::exchange(gauge.reviewed, now);
  uint64_t hidden = now.hidden - before.hidden;
  const uint64_t calls = hidden + (now.shown - before.shown);
  const uint64_t timed = now.timed - before.timed;
  const uint64_t samples = now.samples - before.samples;
  const uint64_t ticks = now.ticks - before.ticks;
  gauge.calls_seen += calls;
  gauge.heat = period.is_idle() ? 0 : gauge.heat / (16 + period.own_ns / kMs) * 16;
  if (gauge.level == Level::kResting && !is_in_spell_) {
    // Another trace may have kept the sleds on.
    hidden = std::max(
        {hidden, part_of(period.own_ns, gauge.rate), uint64_t{!gauge.entry.left_out.is_partial()}});
    gauge.blind_calls += part_of(less(period.own_ns, 2 * rest_ns_ + 20 * kMs), gauge.rate);
  } else {
    gauge.rate = ratio(calls, period.own_ns);
    if (calls == 0) gauge.heat /= 8;
    if (calls > kFewCalls)
      gauge.heat = std::max(gauge.heat, ratio(calls, std::max(period.own_ns, period.wall_ns / 16)));
  }
  // One sample may have been preempted, so it is believed only if that many long calls would fit.
  if (samples != 0) {
    gauge.is_long = ticks_to_ns(ticks, scale) >= kLongNs * timed &&
                    (samples >= kFewCalls || kLongNs * calls <= 2 * period.wall_ns);
  }
  gauge.was_timed |= samples != 0;
  if (gauge.is_dropped()) {
    gauge.samples += samples;
    gauge.timed_calls += timed;
    // Passes slow a sample as they do the whole program, unless it is too short to hold any.
    const uint64_t unslowed = std::min(ticks, 4 * read_ticks * samples);
    gauge.timed_ticks +=
        unslowed + part_of(ticks - unslowed, ratio(period.own_ns, period.untraced_ns));
  }
  if (!gauge.is_piece) gauge.entry.left_out.calls += hidden;
}

// A sample includes a part of the stubs that time it. The shortest function shows how much at most.
void Budget::estimate_times(uint64_t scale) {
  constexpr uint64_t kEnoughSamples = 16;
  uint64_t overhead = (3 * read_ticks / 2) << kCostBits;
  for (const Gauge* gauge = first_; gauge != nullptr; gauge = gauge->next) {
    if (gauge->samples >= kEnoughSamples)
      overhead = std::min(overhead, (gauge->timed_ticks << kCostBits) / gauge->samples);
  }
  for (Gauge* gauge = first_; gauge != nullptr; gauge = gauge->next) {
    recording::LeftOut& left_out = gauge->entry.left_out;
    const uint64_t ticks = less(gauge->timed_ticks, gauge->samples * overhead >> kCostBits);
    const uint64_t each = ratio(ticks_to_ns(ticks, scale) + gauge->samples, gauge->timed_calls + 1);
    const bool is_known = can_estimate && gauge->blind_calls <= left_out.calls / 4;
    left_out.ns =
        is_known || !left_out.is_partial() ? part_of(left_out.calls, each) : left_out.kUnknown;
  }
}

void Budget::account(const Usage& now, uint64_t scale) {
  const uint64_t read_cost = ticks_to_ns(read_ticks << kCostBits, scale);
  if (pass_cost_ == 0) pass_cost_ = read_cost / 3 + 1;
  const uint64_t rest_ns = own_ns_;
  Period period = period_until(now);
  calibrate(period, less(now.passes, reviewed_.passes), read_cost);
  for (Gauge* gauge = first_; gauge != nullptr; gauge = gauge->next) {
    const uint64_t assumed = part_of(rest_ns, gauge->rate);
    const bool is_first = gauge->samples == 0;
    account_for(*gauge, period, scale);
    if (!is_in_spell_ || gauge->level != Level::kResting || gauge->is_piece) continue;
    // The rest before a spell gets the mean of the rates at its two ends. But a rate from while the
    // function was traced is too distorted to count, unless the function has since gone quiet.
    const uint64_t found = part_of(rest_ns, gauge->rate);
    uint64_t& calls = gauge->entry.left_out.calls;
    calls = less(calls, assumed) +
            (is_first && found > assumed / 4 ? found : (assumed + found) / 2 + 1);
  }
  estimate_times(scale);
  const uint64_t cost_ns = less(period.cpu_ns, period.own_ns);
  cpu_ns_ += period.cpu_ns;
  cost_ns_ += cost_ns;
  reviewed_ = now;
  is_over_ = !is_in_spell_ && period.excess_ns > credit_ns_;
  if (is_in_spell_) {
    spell_cost_ns_ = cost_ns + review_ns_;
    return;
  }
  credit_ns_ = std::clamp<int64_t>(credit_ns_ - period.excess_ns, 0, part_of(50 * kMs, share));
  if (has_resting_) rested_ns_ += period.is_idle() ? rest_ns_ : period.cpu_ns;
}

// The first 200 calls of a function are always traced at 10%, and the first 40 at 2%.
bool Budget::is_rare_or_long(const Gauge& gauge) const {
  return gauge.heat < kRareRate || gauge.calls_seen < part_of(2000, share) || gauge.is_long ||
         (gauge.is_open && !gauge.was_timed && !gauge.is_dropped());
}

// The functions get their places from the coolest up, for as long as there is room.
void Budget::assign_levels(uint64_t ticks, bool may_patch) {
  size_t count = 0;
  Gauge* const first = first_;
  for (const Gauge* gauge = first; gauge != nullptr; gauge = gauge->next) count++;
  Scratch<Keyed> order(count);
  if (!order) return;
  for (Gauge* gauge = first; gauge != nullptr; gauge = gauge->next) {
    // One that is dropped has to be clearly cooler than another to take its place.
    const uint64_t key = gauge->heat + (gauge->is_dropped() ? gauge->heat / 2 : 0);
    if (gauge->level != Level::kResting || is_in_spell_)
      order.push({is_rare_or_long(*gauge) ? 0 : (key >> 16) + 1, address_of(gauge)});
  }
  sort_by_key(order);
  const uint64_t sixteenth = (share << kCostBits) / 16;
  uint64_t tracing = 0;
  uint64_t counting = 0;
  uint64_t pulse = 0;  // The rate of the events that are left.
  for (const Keyed& item : order) {
    Gauge& gauge = *reinterpret_cast<Gauge*>(item.value);
    const uint64_t traced = gauge.heat * call_cost_;
    const uint64_t counted = 2 * gauge.heat * pass_cost_;
    // Only an event can bring the next review about, so much is paid to keep some coming.
    const uint64_t room = sixteenth * (pulse < kRareRate ? 16 - kForSpells
                                       : gauge.is_open   ? kForCountingOpenCalls
                                                         : kForCounting);
    Level level = Level::kResting;
    if (item.key == 0 || tracing + traced <= sixteenth * kForTracing) {
      level = Level::kTraced;
    } else if (counting + counted <= room || !may_patch) {
      level = Level::kCounted;
    }
    if (!is_over_ && !has_resting_) level = std::min(level, gauge.level);
    if (level == Level::kTraced) tracing += traced;
    if (level == Level::kCounted) counting += counted;
    if (level != Level::kResting) pulse += gauge.heat;
    // Tracing it has distorted its rate, so a spell must come soon.
    if (level == Level::kResting && !gauge.is_dropped() && traced > sixteenth * 16)
      rest_ns_ = std::min(rest_ns_, rested_ns_ + 4 * kShortestRestNs);
    set_level(gauge, level, ticks);
  }
}

// The levels stay as they are from the review that begins a spell until the one that ends it.
bool Budget::decide(uint64_t ticks, bool may_patch) {
  const bool is_spell_due = has_resting_ && !is_in_spell_ && rested_ns_ >= rest_ns_;
  if (is_spell_due) rested_ns_ = 0;
  if (!is_spell_due || !may_patch) assign_levels(ticks, may_patch);
  is_in_spell_ = is_spell_due && may_patch;
  has_resting_ = has_dropped_ = false;
  bool has_changes = false;
  for (Gauge* gauge = first_; gauge != nullptr; gauge = gauge->next) {
    const bool rests = gauge->level == Level::kResting;
    has_resting_ |= rests;
    has_dropped_ |= gauge->is_dropped();
    has_changes |= std::exchange(gauge->is_off, rests && !is_in_spell_) != (rests && !is_in_spell_);
  }
  return has_changes;
}

// The first rests are short, because a program's start tells little of what follows.
void Budget::resume(uint64_t cpu_ns, uint64_t review_ns) {
  reviewed_.cpu_ns = cpu_ns;
  review_ns_ = review_ns;
  cpu_ns_ += review_ns;
  cost_ns_ += review_ns;
  if (const uint64_t spell_ns = std::exchange(spell_cost_ns_, 0)) {
    rest_ns_ = std::min(ratio(spell_ns + review_ns, share / 16 * kForSpells), 6 * rest_ns_);
  }
  rest_ns_ = std::max(rest_ns_, kShortestRestNs);
}

}  // namespace ftrace
