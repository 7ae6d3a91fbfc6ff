#include "ftrace/budget/budget.h"

#include <algorithm>
#include <utility>

#include "ftrace/base/sort.h"
#include "ftrace/budget/shares.h"
#include "ftrace/program/module.h"

namespace ftrace {
namespace {

constexpr uint64_t kMs = 1'000'000;
constexpr uint64_t kLongestPeriodNs = 200 * kMs;
constexpr uint64_t kIdleNs = 50 * kMs;
constexpr uint64_t kShortestRestNs = 6 * kMs;

// How the budget is spent, in sixteenths. Counting may take more for a call that is open, because
// that call would lose its end. The remainder is for what cannot be measured: the program's own
// cache misses and mispredictions.
constexpr uint64_t kForTracing = 6;  // With the fixed costs, which may take half of it.
constexpr uint64_t kForCounting = 1;
constexpr uint64_t kForCountingOpenCalls = 4;
constexpr uint64_t kForSpells = 4;

// A function is rare below 100 calls a second. A few calls in a short period are no sign of more.
constexpr uint64_t kRareRate = (uint64_t{100} << Budget::kShareBits) / 1'000'000'000;
constexpr uint64_t kFewCalls = 4;

// So many calls take their detours in the time of one reading of the clock.
constexpr uint64_t kDetoursInRead = 6;

bool is_planned(const Gauge& gauge) {
  const Module* module = gauge.function->module;
  return module != nullptr && module->trampolines != nullptr;
}

void set_level(Gauge& gauge, Level level, uint64_t ticks) {
  recording::BudgetEntry& entry = gauge.entry;
  if (gauge.is_dropped() && level == Level::kTraced) entry.until_ticks = ticks;
  if (!gauge.is_dropped() && level != Level::kTraced) {
    gauge.known_until = ticks;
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
  if (has_forked) cpu_ns_ = cost_ns_ = detours_ns_ = 0;
  for (Gauge* gauge = first_; gauge != nullptr; gauge = gauge->next) {
    gauge->reviewed = gauge->counts;
    if (!has_forked) continue;
    gauge->entry = {gauge->entry.function, 0, 0, 0, {}};
    gauge->is_said_to_be_dropped = false;
    gauge->long_ticks = gauge->blind_calls = gauge->rested_ns = 0;
    gauge->stack_ns = gauge->unsampled_ns = gauge->watched_calls = gauge->inner_calls = 0;
    gauge->stack_ticks = 0;
    gauge->stack_calls = gauge->callee_ticks = 0;
    gauge->timing.forget_calls();
    gauge->brief_timing.forget_calls();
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
  // A period that was busy at first must end too, or it would never seem idle.
  const uint64_t busy_ns = std::max(5 * kIdleNs, 1000 * review_ns_);
  if (has_dropped_ && period.wall_ns >= (period.is_idle() ? kIdleNs : busy_ns)) return true;
  if (is_in_spell_) return period.cpu_ns >= spell_ns() / 4 * 3;
  const int64_t slack = std::max(part_of(10 * kMs, share), 2 * review_ns_);
  return period.excess_ns > credit_ns_ + slack ||
         period.cpu_ns >= std::max(kLongestPeriodNs, ratio(16 * review_ns_, share)) ||
         (has_resting_ && rested_ns_ + period.cpu_ns >= rest_ns_);
}

// A pass is too brief to be timed. But the functions that never rest are counted both in a spell
// and before it, so their calls tell how much the spell has slowed the program.
void Budget::calibrate(Period& period, const Usage& now) {
  constexpr uint64_t kEnoughPasses = 10'000;
  const uint64_t enough_calls = now.is_at_steady_entry && reviewed_.is_at_steady_entry ? 1 : 8;
  const uint64_t passes = less(now.passes, reviewed_.passes);
  uint64_t calls = 0;
  for (const Gauge* gauge = first_; gauge != nullptr; gauge = gauge->next) {
    if (gauge->level != Level::kResting) calls += gauge->counts.calls() - gauge->reviewed.calls();
  }
  if (!is_in_spell_) {
    // Until some function rests, nothing tells which calls will be steady.
    has_few_steady_calls_ = !has_resting_ || (calls * kSpellNs / 128 < period.own_ns &&
                                              calls * 4 * kMs > period.own_ns);
  } else if (std::min(calls, steady_calls_) >= enough_calls && passes >= kEnoughPasses) {
    // If the program has changed its pace meanwhile, a pass would seem to cost far too much, or
    // nothing.
    const uint64_t least = std::max(less(period.untraced_ns, passes * read_cost_ >> kCostBits),
                                    period.untraced_ns / 16 + 1);
    period.own_ns = std::max(
        std::min(part_of(own_ns_, ratio(calls, steady_calls_)), period.untraced_ns), least);
    pass_cost_ =
        (pass_cost_ + ((period.untraced_ns - period.own_ns) << kCostBits) / passes) / 2 + 1;
    is_calibrated_ = true;
  }
  steady_calls_ = calls;
  own_ns_ = period.own_ns;
}

// The function's sleds have been on for the whole period.
void Budget::take_rate(Gauge& gauge, uint64_t entries, const Period& period) const {
  const uint64_t calls = gauge.calls_among(entries);
  const uint64_t old_rate = std::exchange(gauge.rate, calls != 0 ? ratio(calls, period.own_ns) : 0);
  const bool was_in_doubt =
      std::exchange(gauge.is_rate_in_doubt, calls != 0 && period.own_ns < period.cpu_ns / 2 &&
                                                !(is_in_spell_ && is_calibrated_));
  const uint64_t heat = entries > kFewCalls || gauge.level == Level::kResting
                            ? ratio(entries, std::max(period.own_ns, period.wall_ns / 16))
                            : 0;
  if (gauge.level != Level::kResting) {
    gauge.heat = std::max(gauge.heat / (16 + period.own_ns / kMs) * (entries != 0 ? 16 : 2), heat);
    return;
  }
  // A spell is too short to show that a function is cool, unless it was far hotter. One that has
  // been dropped again and again comes in bursts, which most spells miss.
  const bool has_gone_quiet = part_of(period.own_ns, gauge.heat) / 16 > entries;
  gauge.heat =
      has_gone_quiet && gauge.entry.drops <= 2 ? heat : std::max(heat, (gauge.heat + heat) / 2);
  // The rest that is over gets the mean of the rates at its two ends, unless only one is sound. If
  // they are far apart, the program has changed its phase, and nothing tells when.
  const uint64_t expected = part_of(period.own_ns, old_rate);
  const bool has_changed = was_in_doubt ? expected > 256 * calls + 32
                                        : expected > 4 * calls + 32 || calls > 4 * expected + 32;
  const uint64_t rested_ns = std::exchange(gauge.rested_ns, 0);
  const uint64_t assumed = part_of(rested_ns, old_rate);
  const uint64_t found = part_of(rested_ns, gauge.rate);
  uint64_t likely = (assumed + found) / 2;
  if (!has_changed && was_in_doubt != gauge.is_rate_in_doubt)
    likely = was_in_doubt ? found : assumed;
  gauge.entry.left_out.calls = less(gauge.entry.left_out.calls, assumed) + likely + 1;
  if (has_changed || (was_in_doubt && gauge.is_rate_in_doubt)) gauge.blind_calls += likely;
}

void Budget::account_for(Gauge& gauge, const Period& period) const {
  const Counts& now = gauge.counts;
  const Counts before = std::exchange(gauge.reviewed, now);
  uint64_t hidden = now.hidden - before.hidden;
  const uint64_t calls = now.calls() - before.calls();
  const uint64_t timed = now.timed - before.timed;
  const uint64_t samples = now.samples - before.samples;
  const auto ticks = static_cast<int32_t>(now.ticks - before.ticks);
  gauge.calls_seen += calls;
  gauge.calls_traced += calls - hidden;
  // The head's estimate has the calls that a traced piece continues, and they are shown as well.
  if (Gauge* head = gauge.head;
      head != nullptr && head->entry.left_out.is_partial() && head->is_dropped()) {
    uint64_t& left_out = head->entry.left_out.calls;
    left_out = less(left_out - 1, calls - hidden - gauge.calls_among(calls - hidden)) + 1;
  }
  if (hidden != 0) hidden = std::max(gauge.calls_among(hidden), uint64_t{1});
  if (period.is_idle()) gauge.heat = 0;
  if (gauge.level == Level::kResting && !is_in_spell_) {
    // Another trace may have kept the sleds on.
    hidden = std::max(
        {hidden, part_of(period.own_ns, gauge.rate), uint64_t{!gauge.entry.left_out.is_partial()}});
    gauge.rested_ns += period.own_ns;
    const uint64_t overdue_ns = less(gauge.rested_ns, 2 * rest_ns_ + 20 * kMs);
    gauge.blind_calls += part_of(std::min(period.own_ns, overdue_ns), gauge.rate);
  } else {
    take_rate(gauge, calls, period);
  }
  // One sample may have been preempted, so it is believed only if that many long calls would fit.
  if (samples != 0) {
    gauge.is_long = ticks_to_ns(at_least_0(ticks), scale_) >= kLongNs * timed &&
                    (samples >= kFewCalls || kLongNs * calls <= 2 * period.wall_ns);
  }
  gauge.was_timed |= samples != 0;
  const uint64_t left_out = gauge.entry.left_out.calls += hidden;
  if (!gauge.is_dropped() || timed == 0) return;
  gauge.timing.add(samples, timed, ticks, left_out);
  const auto brief_ticks = static_cast<int32_t>(now.brief_ticks - before.brief_ticks);
  if (is_in_spell_ || !has_resting_) gauge.brief_timing.add(samples, timed, brief_ticks, left_out);
}

void Budget::account(const Usage& now, uint64_t scale) {
  scale_ = scale;
  read_cost_ = ticks_to_ns(read_ticks << kCostBits, scale);
  if (pass_cost_ == 0) pass_cost_ = read_cost_ / 3 + 1;
  Period period = period_until(now);
  calibrate(period, now);
  if (is_in_spell_ || (has_dropped_ && !has_resting_))
    passing_share_ = ((period.untraced_ns - period.own_ns) << kCostBits) / period.untraced_ns;
  take_stack_samples(now, period);
  uint64_t calls_cost = 0;
  for (Gauge* gauge = first_; gauge != nullptr; gauge = gauge->next) {
    const uint64_t shown = gauge->counts.shown - gauge->reviewed.shown;
    // Most of a large program's functions have run only at its start.
    if (gauge->is_quiet() && gauge->counts.calls() == gauge->reviewed.calls()) continue;
    account_for(*gauge, period);
    if (keeps_detours && gauge->is_off && is_planned(*gauge))
      detours_ns_ +=
          part_of(period.own_ns, gauge->rate) * (read_cost_ / kDetoursInRead) >> kCostBits;
    if (shown != 0) calls_cost += shown * call_cost_of(*gauge);
  }
  estimate_times();
  const uint64_t cost_ns = less(period.cpu_ns, period.own_ns);
  cpu_ns_ += period.cpu_ns;
  cost_ns_ += cost_ns;
  reviewed_ = now;
  is_over_ = !is_in_spell_ && period.excess_ns > credit_ns_;
  if (is_in_spell_) {
    spell_cost_ns_ = cost_ns + review_ns_;
    return;
  }
  const uint64_t fixed = less((period.cpu_ns - period.untraced_ns) << kCostBits, calls_cost);
  fixed_cost_ = (fixed_cost_ + ratio(fixed, period.own_ns)) / 2;
  credit_ns_ = std::clamp<int64_t>(credit_ns_ - period.excess_ns, 0, part_of(50 * kMs, share));
  if (has_resting_) rested_ns_ += period.is_idle() ? rest_ns_ : period.cpu_ns;
}

// The first 200 calls of a function are always traced at 10%, and the first 40 at 2%.
bool Budget::is_rare_or_long(const Gauge& gauge) const {
  return gauge.heat < kRareRate || gauge.calls_seen < part_of(2000, share) || gauge.is_long ||
         gauge.is_root || (gauge.is_open && !gauge.was_timed && !gauge.is_dropped());
}

uint64_t Budget::call_cost_of(const Gauge& gauge) const {
  return kReadsForCall * read_cost_ +
         ticks_to_ns(gauge.slow_ticks << kCostBits, scale_) / (gauge.calls_traced + 1);
}

// The functions get their places from the cheapest to trace up, for as long as there is room.
void Budget::assign_levels(uint64_t ticks, bool may_patch) {
  size_t count = 0;
  Gauge* const first = first_;
  for (const Gauge* gauge = first; gauge != nullptr; gauge = gauge->next) count++;
  Scratch<Keyed> order(count);
  if (!order) return;
  for (Gauge* gauge = first; gauge != nullptr; gauge = gauge->next) {
    // Those that are cold and traced already stay so, and are most of a large program's.
    if (gauge->level == Level::kResting ? !is_in_spell_ : gauge->heat == 0 && !gauge->is_dropped())
      continue;
    // One that is dropped has to be clearly cheaper than another to take its place.
    const uint64_t key = gauge->heat * call_cost_of(*gauge) / 2 * (gauge->is_dropped() ? 3 : 2);
    order.push({is_rare_or_long(*gauge) ? 0 : (key >> 24) + 1, address_of(gauge)});
  }
  sort_by_key(order);
  const uint64_t sixteenth = (share << kCostBits) / 16;
  // What has been spent beyond the budget, as at every start, is saved up again.
  const bool is_in_debt = has_resting_ && cost_ns_ > part_of(cpu_ns_ - cost_ns_, share);
  const uint64_t for_tracing = sixteenth * (is_in_debt ? kForTracing / 2 : kForTracing);
  uint64_t tracing = std::min(fixed_cost_, for_tracing / 2);
  uint64_t counting = 0;
  uint64_t pulse = 0;  // The rate of the events that are left.
  for (const Keyed& item : order) {
    Gauge& gauge = *reinterpret_cast<Gauge*>(item.value);
    const uint64_t traced = gauge.heat * call_cost_of(gauge);
    const uint64_t counted = 2 * gauge.heat * pass_cost_;
    // Only an event can bring the next review about, so much is paid to keep some coming.
    const uint64_t room = sixteenth * (pulse < kRareRate ? 16 - kForSpells
                                       : gauge.is_open   ? kForCountingOpenCalls
                                                         : kForCounting);
    Level level = Level::kResting;
    if (item.key == 0 || tracing + traced <= for_tracing) {
      level = Level::kTraced;
    } else if (counting + counted <= room || !may_patch) {
      level = Level::kCounted;
    }
    if (!is_over_ && !has_resting_) level = std::min(level, gauge.level);
    if (level == Level::kTraced) tracing += traced;
    if (level == Level::kCounted) counting += counted;
    if (level != Level::kResting) pulse += gauge.heat;
    // Tracing it has distorted its rate, so a spell must come soon.
    if (level == Level::kResting && gauge.is_rate_in_doubt && traced > sixteenth * 16)
      rest_ns_ = std::min(rest_ns_, rested_ns_ + 4 * kShortestRestNs);
    set_level(gauge, level, ticks);
  }
}

// The levels stay as they are from the review that begins a spell until the one that ends it.
bool Budget::decide(uint64_t ticks, bool may_patch) {
  const bool is_spell_due = has_resting_ && !is_in_spell_ && rested_ns_ >= rest_ns_ && !has_fibers;
  if (is_spell_due) rested_ns_ = 0;
  if (has_fibers) {
    for (Gauge* gauge = first_; gauge != nullptr; gauge = gauge->next) {
      if (may_patch || !gauge->is_off) set_level(*gauge, Level::kTraced, ticks);
    }
  } else if (!is_spell_due || !may_patch) {
    assign_levels(ticks, may_patch);
  }
  is_in_spell_ = is_spell_due && may_patch;
  periods_++;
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

Costs Budget::costs() const {
  return {read_ticks, sample_ticks_, static_cast<int64_t>(ns_to_ticks(pass_cost_, scale_)),
          static_cast<int64_t>(passing_share_)};
}

bool Budget::is_far_exceeded() const {
  return cost_ns() > 2 * part_of(less(cpu_ns_, cost_ns()), share) + 100 * kMs;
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
