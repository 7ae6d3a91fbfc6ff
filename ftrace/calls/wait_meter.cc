#include "ftrace/calls/wait_meter.h"

#include <sys/resource.h>

#include <algorithm>
#include <ctime>
#include <utility>

#include "ftrace/base/seccomp.h"

namespace ftrace {
namespace {

// These three are counted in looks, which are 10 us apart.
constexpr uint64_t kBriefPeriod = 25;
constexpr uint64_t kFaultingPeriod = 5;
constexpr uint64_t kTimeSlice = 400;

// After a thread has blocked, it uses the finest interval for this many coarse intervals.
constexpr uint64_t kWatchfulPeriod = 256;

constexpr uint64_t kManyFaults = 8;

uint64_t less(uint64_t value, uint64_t part) { return value - std::min(value, part); }

}  // namespace

void WaitMeter::start(Clock& clock, uint64_t coarseness) {
  *this = {};
  clock_ = &clock;
  const uint64_t now = clock.ticks();
  look_ticks_ = finest_ticks_ = ns_to_ticks(recording::kShortestMeasuredNs / 2, clock.scale(now));
  coarsest_ticks_ = coarseness * finest_ticks_;
  read(now, 0);
  set_look(period_start_ = now);
}

void WaitMeter::set_look(uint64_t ticks) {
  looked_at_ = ticks;
  due_at_ = ticks + look_ticks_;
}

bool WaitMeter::look(uint64_t ticks, WaitRecord& waits) {
  const uint64_t stretch = is_long(ticks - looked_at_) ? ticks - looked_at_ : 0;
  set_look(ticks);
  const uint64_t period = brief_faults_ >= kManyFaults ? kFaultingPeriod : kBriefPeriod;
  if (stretch == 0 && ticks - read_at_ < period * look_ticks_) return false;
  waits = read(ticks, stretch);
  return true;
}

// Reading the CPU clock gives the scheduler a chance to preempt the thread. That is not the
// tracer's time, and only another reading tells the two apart.
WaitMeter::WaitRecord WaitMeter::own_time(uint64_t& ticks) {
  constexpr int kMostReadings = 3;
  WaitRecord own;
  uint64_t from = ticks;
  uint64_t now = std::max(clock_->ticks(), from);
  for (int i = 0; i < kMostReadings && is_long(now - from); i++) {
    const WaitRecord found = read(now, now - from);
    own.preempted_ticks += found.preempted_ticks;
    own.brief_faults += found.brief_faults;
    from = now;
    now = std::max(clock_->ticks(), from);
  }
  own.tracer_ticks = now - ticks - own.preempted_ticks;
  set_look(period_start_ = ticks = now);
  return own;
}

WaitMeter::WaitRecord WaitMeter::unfinished(uint64_t ticks) const {
  const uint64_t stretch = less(ticks, looked_at_);
  return {.unmeasured_ticks = is_on() && is_long(stretch) ? stretch : 0};
}

// Divides the faults between the brief calls and the long stretch. The brief calls are assumed to
// fault at their earlier rate.
void WaitMeter::divide_faults(uint64_t faults, uint64_t brief, uint64_t stretch,
                              WaitRecord& waits) {
  if (stretch == 0) {
    brief_faults_ = faults;
    brief_ticks_ = std::max<uint64_t>(brief, 1);
  }
  waits.brief_faults = std::min(faults, brief_faults_ * brief / brief_ticks_);
  waits.faults = faults - waits.brief_faults;
}

// The kernel counts the switches of each kind, but does not say how long each lasted. So in a
// stretch with both kinds, the time that the preemptions may have taken counts as unmeasured.
void WaitMeter::divide_wait(uint64_t off, uint64_t voluntary, uint64_t involuntary,
                            WaitRecord& waits) {
  if (voluntary != 0) {
    const uint64_t each = std::max(2 * preemption_ticks_, kTimeSlice * finest_ticks_);
    waits.unmeasured_ticks = std::min(involuntary * each, off);
    waits.blocked_ticks = off - waits.unmeasured_ticks;
  } else if (involuntary != 0) {
    waits.preempted_ticks = off;
    preemption_ticks_ = (preemption_ticks_ + off / involuntary) / 2;
  } else if (off >= look_ticks_) {
    waits.preempted_ticks = off;  // A hypervisor has taken the processor.
  }
}

// Returns what fell in the last `stretch` ticks before `end`. The time before those, back to the
// last reading, had only brief calls, and only its page faults are reported.
WaitMeter::WaitRecord WaitMeter::read(uint64_t end, uint64_t stretch) {
  const uint64_t elapsed = less(end, std::exchange(read_at_, end));
  const uint64_t brief = less(elapsed, stretch);
  const uint64_t scale = clock_->scale(end);
  const Counters before = counters_;

  rusage usage = {};
  const bool has_usage = sys::optional_call(SYS_getrusage, RUSAGE_THREAD, &usage) == 0;
  counters_.voluntary_switches = usage.ru_nvcsw;
  counters_.involuntary_switches = usage.ru_nivcsw;
  counters_.faults = usage.ru_minflt + usage.ru_majflt;
  const uint64_t voluntary = less(counters_.voluntary_switches, before.voluntary_switches);
  const uint64_t involuntary = less(counters_.involuntary_switches, before.involuntary_switches);
  if (voluntary != 0 && before.cpu_ns != 0) blocked_at_ = end;
  look_ticks_ =
      end - blocked_at_ < kWatchfulPeriod * coarsest_ticks_ ? finest_ticks_ : coarsest_ticks_;
  timespec cpu = {};
  if (has_usage) sys::optional_call(SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID, &cpu);
  counters_.cpu_ns = cpu.tv_sec * 1'000'000'000 + cpu.tv_nsec;

  // A clock that stands still, or outruns real time, counts in steps too coarse to be of use.
  const uint64_t running = ns_to_ticks(less(counters_.cpu_ns, before.cpu_ns), scale);
  if (before.cpu_ns == 0 || running == 0 || running / 2 > elapsed + look_ticks_) {
    return {.unmeasured_ticks = stretch};
  }
  WaitRecord waits;
  divide_faults(less(counters_.faults, before.faults), brief, stretch, waits);
  if (stretch == 0) return waits;
  // All switches but one may have been short waits among the brief calls.
  const uint64_t earlier = std::min(brief, less(voluntary + involuntary, 1) * 2 * finest_ticks_);
  divide_wait(std::min(less(elapsed, running + earlier), stretch), voluntary, involuntary, waits);
  return waits;
}

}  // namespace ftrace
