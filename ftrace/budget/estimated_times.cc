// Budget's estimates of the time that the dropped calls have taken.

#include <utility>

#include "ftrace/budget/budget.h"
#include "ftrace/budget/shares.h"

namespace ftrace {

// A function's share of the samples stands for the time around them, as its rate does.
void Budget::take_stack_samples(const Usage& now, const Period& period) {
  const uint64_t passes = less(now.passes, reviewed_.passes);
  const uint64_t sampled_passes = less(now.stack_passes, reviewed_.stack_passes);
  // The samples are spread evenly over the passes, so they may miss long stretches that have none.
  const uint64_t likely_ns =
      passes != 0 ? part_of(period.own_ns, ratio(sampled_passes, passes)) : 0;
  const uint64_t sampled_ns = std::max(
      ticks_to_ns(at_least_0(now.stack_ticks - reviewed_.stack_ticks), scale_), likely_ns / 4 * 3);
  for (Gauge* gauge = first_; gauge != nullptr; gauge = gauge->next) {
    if (!gauge->is_dropped()) continue;
    gauge->unsampled_ns += period.own_ns;
    if (sampled_ns == 0) continue;
    const uint64_t own_ns = ticks_to_ns(at_least_0(gauge->stack_ticks.exchange(0)), scale_);
    const uint64_t found = ratio(std::min(own_ns, sampled_ns), sampled_ns);
    const uint64_t before =
        std::exchange(gauge->has_stack_share, true) ? gauge->stack_share : found;
    gauge->stack_ns += part_of(std::exchange(gauge->unsampled_ns, 0), (before + found) / 2);
    gauge->stack_share = found;
    gauge->watched_calls += gauge->counts.calls() - gauge->reviewed.calls();
    if (sampled_passes != 0)
      gauge->inner_calls += gauge->stack_calls.exchange(0) * passes / sampled_passes;
  }
}

// Timed calls alone serve best for a function whose calls are all short, or all long. Any other has
// its brief part from those, and the rest from the stack samples.
uint64_t Budget::time_of(const Gauge& gauge, uint64_t calls, uint64_t overhead) const {
  constexpr uint64_t kLongCallNs = 2000;
  const auto each_by = [&](const Timing& timing) {
    return ticks_to_ns(timing.each(gauge.entry.left_out.calls, overhead), scale_);
  };
  const uint64_t each = each_by(gauge.timing);
  const uint64_t stack_ns = gauge.stack_ns + part_of(gauge.unsampled_ns, gauge.stack_share);
  uint64_t ns = part_of(calls, each);
  if (stack_ns != 0 && (gauge.timing.is_recursive() || part_of(1, each) < kLongCallNs)) {
    const uint64_t outer =
        ratio(less(gauge.watched_calls + 1, gauge.inner_calls), gauge.watched_calls + 1);
    ns = stack_ns + part_of(part_of(calls, outer), each_by(gauge.brief_timing));
  }
  // That of its long callees rests on fewer samples, so it serves only where it is far more.
  const uint64_t callees_ns = ticks_to_ns(gauge.callee_ticks, scale_);
  return callees_ns > ns / 4 * 5 ? callees_ns : ns;
}

// A small budget has few spells, which may all fall between two runs of a function's timed calls.
// Its estimate would then rest on the program's start. That matters only if it takes much time.
std::optional<uint32_t> Budget::calls_before_timing(const Gauge& gauge) const {
  constexpr uint64_t kHeavyPart = 128;
  // A spell's first calls are slow, since the code has just been patched. So about a third of them
  // go by, where the spell makes the program four times slower.
  constexpr uint64_t kUntimedPart = 12;
  const recording::LeftOut& left_out = gauge.entry.left_out;
  if (!can_estimate || !is_in_spell_ || gauge.level != Level::kResting ||
      !gauge.timing.is_stale(left_out.calls) || left_out.ns < cpu_ns_ / kHeavyPart)
    return std::nullopt;
  return part_of(spell_ns() / kUntimedPart, gauge.rate);
}

// A timed call includes one reading of the clock, and parts of two stubs that come to about as much
// as a plain one. The shortest function may show that it is less.
void Budget::estimate_times() {
  uint64_t overhead = ratio(ordered_read_ticks + read_ticks, 1);
  for (const Gauge* gauge = first_; gauge != nullptr; gauge = gauge->next) {
    const uint64_t each =
        gauge->is_dropped() && !gauge->has_callees ? gauge->timing.each_sample() : 0;
    if (each != 0) overhead = std::min(overhead, each);
  }
  sample_ticks_ = part_of(1, overhead);
  for (Gauge* gauge = first_; gauge != nullptr; gauge = gauge->next) {
    recording::LeftOut& left_out = gauge->entry.left_out;
    const bool is_over = !gauge->is_dropped() && gauge->known_until <= gauge->entry.until_ticks;
    if (!left_out.is_partial() || (std::exchange(gauge->is_estimate_final, is_over) && is_over))
      continue;
    // A hidden call may outlast the time for which its function is dropped.
    gauge->entry.until_ticks = std::max(gauge->entry.until_ticks, gauge->known_until.load());
    const uint64_t doubtful =
        gauge->blind_calls + (gauge->is_rate_in_doubt ? part_of(gauge->rested_ns, gauge->rate) : 0);
    const bool is_sound = doubtful <= left_out.calls / 4;
    const uint64_t sampled_ns =
        time_of(*gauge, less(left_out.calls, is_sound ? 0 : doubtful), overhead);
    // The rest are likely to lie inside a very long call, whose time is sure.
    const uint64_t long_ns = ticks_to_ns(gauge->long_ticks, scale_);
    const bool is_long = long_ns > sampled_ns / 4 * 3;
    left_out.ns = !can_estimate || (!is_sound && !is_long) ? left_out.kUnknown
                  : is_long                                ? long_ns
                                                           : sampled_ns;
  }
}

}  // namespace ftrace
