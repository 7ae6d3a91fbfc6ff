#include "ftrace/calls/wait_meter.h"

#include <sys/resource.h>

#include <ctime>
#include <utility>

#include "ftrace/base/bytes.h"
#include "ftrace/base/critical_section.h"
#include "ftrace/format/units.h"

namespace ftrace {
namespace {

// These three are counted in looks, which are 10 us apart.
constexpr uint64_t kBriefPeriod = 25;
// The run queue's time takes 5 us to read. So it is read only after this much waiting.
constexpr uint64_t kWaitingIfContended = 20;
constexpr uint64_t kWaitingIfAlone = 200;

uint64_t less(uint64_t value, uint64_t part) { return value - std::min(value, part); }

// One more than how long the thread has been ready to run with no processor, in all. 0 if /proc
// will not say.
uint64_t read_queued_ns() {
  char buffer[64];
  std::string_view text;
  CriticalSection::run([&] { text = sys::read_file("/proc/thread-self/schedstat", buffer); });
  take_field(text, ' ');
  return text.empty() ? 0 : 1 + parse_count(take_field(text, ' ')).value_or(0);
}

}  // namespace

void WaitMeter::start(Clock& clock) {
  *this = {};
  clock_ = &clock;
  queued_ns_ = read_queued_ns();
  const uint64_t now = clock.ticks();
  look_ticks_ = ns_to_ticks(recording::kShortestMeasuredNs / 2, clock.scale(now));
  is_contended_ = true;
  read(now, 0);
  set_look(now);
}

void WaitMeter::set_look(uint64_t ticks) {
  looked_at_ = ticks;
  due_at_ = ticks + look_ticks_;
}

bool WaitMeter::look(uint64_t ticks, WaitRecord& waits) {
  const uint64_t stretch = is_long(ticks - looked_at_) ? ticks - looked_at_ : 0;
  set_look(ticks);
  if (stretch == 0 && ticks - read_at_ < kBriefPeriod * look_ticks_) return false;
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
    own.preempted_ticks += read(now, now - from).preempted_ticks;
    from = now;
    now = std::max(clock_->ticks(), from);
  }
  own.tracer_ticks = now - ticks - own.preempted_ticks;
  set_look(ticks = now);
  return own;
}

WaitMeter::WaitRecord WaitMeter::unfinished(uint64_t ticks) const {
  const uint64_t stretch = less(ticks, looked_at_);
  return {.unmeasured_ticks = is_on() && is_long(stretch) ? stretch : 0};
}

// A thread that has been woken may then wait for a processor, which no switch shows. Returns its
// time in the run queue since that was last read, if `waited` ticks make it worth reading.
std::optional<uint64_t> WaitMeter::take_queue_time(uint64_t waited, uint64_t scale) {
  if (waited < (is_contended_ ? kWaitingIfContended : kWaitingIfAlone) * look_ticks_) return {};
  const uint64_t before_ns = std::exchange(queued_ns_, read_queued_ns());
  const uint64_t queued = before_ns != 0 ? ns_to_ticks(less(queued_ns_, before_ns), scale) : 0;
  is_contended_ = queued > waited / 8;
  return queued;
}

// Returns what fell in the last `stretch` ticks before `end`. The time before those, back to the
// last reading, had only brief calls, and what fell in that is left out.
WaitMeter::WaitRecord WaitMeter::read(uint64_t end, uint64_t stretch) {
  const uint64_t elapsed = less(end, std::exchange(read_at_, end));
  const uint64_t brief = less(elapsed, stretch);
  const uint64_t scale = clock_->scale(end);
  const Counters before = counters_;

  rusage usage = {};
  const bool has_usage = sys::call(SYS_getrusage, RUSAGE_THREAD, &usage) == 0;
  counters_.voluntary_switches = usage.ru_nvcsw;
  counters_.involuntary_switches = usage.ru_nivcsw;
  counters_.faults = usage.ru_minflt + usage.ru_majflt;
  const uint64_t voluntary = less(counters_.voluntary_switches, before.voluntary_switches);
  const uint64_t involuntary = less(counters_.involuntary_switches, before.involuntary_switches);
  const std::optional<uint64_t> queued =
      take_queue_time(waited_since_ + (voluntary != 0 ? stretch : 0), scale);
  const uint64_t waited_before = queued ? std::exchange(waited_since_, 0) : waited_since_;
  timespec cpu = {};
  if (has_usage) sys::call(SYS_clock_gettime, CLOCK_THREAD_CPUTIME_ID, &cpu);
  counters_.cpu_ns = cpu.tv_sec * 1'000'000'000 + cpu.tv_nsec;

  // A clock that stands still, or outruns real time, counts in steps too coarse to be of use.
  const uint64_t running = ns_to_ticks(less(counters_.cpu_ns, before.cpu_ns), scale);
  if (before.cpu_ns == 0 || running == 0 || running / 2 > elapsed + look_ticks_) {
    return {.unmeasured_ticks = stretch};
  }
  const uint64_t waited = less(elapsed, running);
  if (!queued) waited_since_ += waited;
  const uint64_t faults = less(counters_.faults, before.faults);
  if (stretch == 0) {
    brief_faults_ = faults;
    return {};
  }
  WaitRecord waits = {.faults = less(faults, brief_faults_ * brief / (kBriefPeriod * look_ticks_))};
  // All switches but one may have been short waits among the brief calls.
  const uint64_t earlier = std::min(brief, less(voluntary + involuntary, 1) * 2 * look_ticks_);
  const uint64_t off = std::min(less(waited, earlier), stretch);
  if (voluntary != 0) {
    // Only the time in the queue that no earlier wait can hold is sure to lie in this stretch.
    waits.preempted_ticks = std::min(less(queued.value_or(0), waited_before + waited - off), off);
    waits.blocked_ticks = off - waits.preempted_ticks;
  } else if (involuntary != 0) {
    waits.preempted_ticks = off;
    is_contended_ = true;
  } else if (off >= look_ticks_) {
    waits.preempted_ticks = off;  // A hypervisor has taken the processor.
  }
  return waits;
}

}  // namespace ftrace
