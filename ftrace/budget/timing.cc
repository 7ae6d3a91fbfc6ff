#include "ftrace/budget/timing.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace ftrace {

// One interrupt in a short call would outweigh thousands of samples, so the middle one of the last
// three batches is taken. But those of a program's start are slow, and stand for few calls. So they
// cannot raise one that stands for more than all before it.
void Timing::add(uint64_t samples, uint64_t calls, int64_t ticks, uint64_t left_out) {
  is_recursive_ |= calls > samples;
  open_ = {open_.samples + samples, open_.calls + calls, open_.ticks + ticks};
  if (open_.samples < kBatchSamples) return;
  const Mean mean = std::exchange(open_, {}).mean();
  recent_[batches_++ % std::size(recent_)] = mean;
  const auto by_ticks = [](const Mean& a, const Mean& b) { return a.ticks < b.ticks; };
  const auto [low, high] = std::minmax(recent_[0], recent_[1], by_ticks);
  latest_ = batches_ < std::size(recent_) ? mean : std::clamp(recent_[2], low, high, by_ticks);
  if (is_stale(left_out)) latest_ = std::min(latest_, mean, by_ticks);
  const uint64_t more = less(left_out, calls_);
  calls_ += more;
  ticks_ += part_of(more, latest_.ticks);
  samples_ += part_of(more, latest_.samples);
}

uint64_t Timing::each(uint64_t left_out, uint64_t overhead) const {
  if (batches_ == 0 && open_.calls == 0) return 0;
  const Mean last = batches_ != 0 ? latest_ : open_.mean();
  const uint64_t more = less(left_out, calls_);
  const uint64_t samples = samples_ + part_of(more, last.samples);
  // No call takes less than a tick.
  const uint64_t ticks =
      less(ticks_ + part_of(more, last.ticks), part_of(samples, overhead)) + samples;
  return ratio(ticks, calls_ + more + 1);
}

}  // namespace ftrace
