// What the timed calls of one dropped function come to. They are taken in batches, and each batch
// stands for the calls that were left out since the one before.
#pragma once

#include <cstdint>

#include "ftrace/budget/shares.h"

namespace ftrace {

class Timing {
 public:
  // `calls` are those that the samples hold, and `left_out` is the function's count so far.
  void add(uint64_t samples, uint64_t calls, int64_t ticks, uint64_t left_out);
  // The count starts again from 0.
  void forget_calls() { calls_ = ticks_ = samples_ = 0; }

  // For one call on average, as a share of a tick. Each sample has taken `overhead` too, in the
  // same unit.
  uint64_t each(uint64_t left_out, uint64_t overhead) const;
  // The same for one sample of the latest batches, with its overhead. It is 0 if there are too few.
  uint64_t each_sample() const { return batches_ >= 2 ? latest_.ticks : 0; }
  // The batches so far stand for less than half of the calls.
  bool is_stale(uint64_t left_out) const { return left_out > 2 * calls_; }
  bool is_recursive() const { return is_recursive_; }

 private:
  static constexpr uint64_t kBatchSamples = 16;

  // For one call, as shares.
  struct Mean {
    uint64_t ticks;
    uint64_t samples;
  };
  struct Batch {
    Mean mean() const { return {ratio(at_least_0(ticks), calls), ratio(samples, calls)}; }

    uint64_t samples;
    uint64_t calls;
    int64_t ticks;
  };

  Batch open_;
  uint32_t batches_;
  bool is_recursive_;
  Mean recent_[3];
  Mean latest_;
  // The calls that the batches so far stand for, and their ticks and samples.
  uint64_t calls_;
  uint64_t ticks_;
  uint64_t samples_;
};

}  // namespace ftrace
