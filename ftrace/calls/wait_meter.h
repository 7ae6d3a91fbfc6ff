// Tells one thread's running from its waiting, with no special rights.
//
// Only a long stretch with no event can have held a long wait. So every 10 us the fast paths pass
// an event to the meter, which is called a *look*. If twice that has passed since its last look,
// the stretch before this event was long, and the meter asks the kernel what the thread has done
// since it last asked. A thread that is busy with brief calls asks every 250 us, or more often
// while it has page faults, so that little of what it did then is in doubt.
#pragma once

#include <cstdint>

#include "ftrace/calls/clock.h"
#include "ftrace/format/wait_record.h"

namespace ftrace {

class WaitMeter {
 public:
  using WaitRecord = recording::WaitRecord;

  // Call this, look() and own_time() on the thread itself. While the thread does not block, the
  // looks are `coarseness` times further apart.
  void start(Clock& clock, uint64_t coarseness = 1);
  void stop() { due_at_ = kNever; }
  bool is_on() const { return due_at_ != kNever; }
  bool is_due(uint64_t ticks) const { return ticks >= due_at_; }
  bool is_due_now() const { return is_on() && is_due(clock_->ticks()); }
  // The next reading counts the page faults of the brief calls made since this time.
  uint64_t period_start() const { return period_start_; }

  // Measures the stretch that ends at `ticks`. False if it had no need to ask the kernel.
  bool look(uint64_t ticks, WaitRecord& waits);
  // Accounts for the time from `ticks` until now, which the tracer has taken, and moves `ticks` on.
  WaitRecord own_time(uint64_t& ticks);
  // What is known of the stretch until `ticks`, if no event is going to end it.
  WaitRecord unfinished(uint64_t ticks) const;

 private:
  friend struct TunedLayout;

  static constexpr uint64_t kNever = UINT64_MAX;

  struct Counters {
    uint64_t voluntary_switches;
    uint64_t involuntary_switches;
    uint64_t faults;
    uint64_t cpu_ns;  // 0 if the kernel would not say.
  };

  bool is_long(uint64_t ticks) const { return ticks >= 2 * look_ticks_; }
  void set_look(uint64_t ticks);
  WaitRecord read(uint64_t end, uint64_t stretch);
  void divide_faults(uint64_t faults, uint64_t brief, uint64_t stretch, WaitRecord& waits);
  void divide_wait(uint64_t off, uint64_t voluntary, uint64_t involuntary, WaitRecord& waits);

  uint64_t due_at_ = kNever;
  uint64_t look_ticks_ = 0;  // From one look to the next.
  uint64_t finest_ticks_ = 0;
  uint64_t coarsest_ticks_ = 0;
  uint64_t blocked_at_ = 0;
  uint64_t looked_at_ = 0;
  uint64_t read_at_ = 0;
  uint64_t period_start_ = 0;
  Counters counters_ = {};
  // The latest period that had only brief calls.
  uint64_t brief_faults_ = 0;
  uint64_t brief_ticks_ = 1;
  uint64_t preemption_ticks_ = 0;  // How long this thread's preemptions have lasted of late.
  Clock* clock_ = nullptr;
};

}  // namespace ftrace
