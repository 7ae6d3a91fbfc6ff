// How one thread times the calls of dropped functions, on a made-up clock.

#include <gtest/gtest.h>

#include "ftrace/base/bytes.h"
#include "ftrace/budget/meter.h"

namespace ftrace {
namespace {

TEST(Timing, EachBatchStandsForItsOwnCallsAndOneThatStandsOutForNone) {
  const auto share = [](uint64_t ticks) { return ticks << recording::kTickScaleBits; };
  Timing timing = {};
  uint64_t left_out = 1000;
  timing.add(1000, 1000, 1000 * 900, left_out);  // The program's start.
  for (const int64_t each : {70, 70, 5000, 70, 70})
    timing.add(16, 16, 16 * each, left_out += 1'000'000);
  EXPECT_NEAR(timing.each(left_out, share(50)), share(21), 0.5 * share(1));
  EXPECT_EQ(timing.each_sample(), share(70));
  EXPECT_FALSE(timing.is_recursive());
}

TEST(Timing, TheBatchesOfTheStartDoNotRaiseOneThatStandsForFarMoreCalls) {
  Timing timing = {};
  timing.add(16, 16, 16 * 900, 1000);
  timing.add(16, 16, 16 * 800, 10'000);
  EXPECT_TRUE(timing.is_stale(1'000'000));
  timing.add(16, 16, 16 * 250, 1'000'000);
  EXPECT_FALSE(timing.is_stale(1'500'000));
  EXPECT_EQ(part_of(1, timing.each(1'000'000, 0)), 256);
}

class Sampling : public testing::Test {
 protected:
  Sampling() { meter_.longest_ticks = 100'000; }

  // Where a stub sees a call whose return address is in this word.
  uintptr_t place(size_t word) { return address_of(&stack_[word - 1]); }

  Meter meter_;
  Meter::Counter counter_ = {};
  uintptr_t stack_[8] = {};
};

TEST_F(Sampling, TimesShortCallsInARunAndThenNoneForLonger) {
  uint32_t run = 0;
  for (uint64_t ticks = 0; !Meter::hide(counter_); ticks += 100, run++) {
    meter_.count_sample(counter_, ticks + 1);
    meter_.begin_sample(counter_, place(4), false, ticks);
    meter_.end_sample(place(4), ticks + 50);
  }
  EXPECT_EQ(run, 32);
  EXPECT_GE(counter_.hides_until - counter_.counts.hidden, 500);
}

TEST_F(Sampling, LeavesWhatLiesBeyondTheBriefPartToTheStackSamples) {
  meter_.costs = {0, 0, 2 << Meter::kCostBits, 1 << Meter::kCostBits};
  meter_.begin_sample(counter_, place(4), false, 0);
  meter_.passes_left -= 4 * StackSample::kPasses;
  meter_.end_sample(place(4), 8 * StackSample::kPasses + 4000);
  EXPECT_EQ(counter_.counts.ticks, 4000);
  EXPECT_EQ(counter_.counts.brief_ticks, 1000);
}

// By their count, the passes would leave the call less than the overhead, and so no time at all.
TEST_F(Sampling, PassesTakeTheirShareOnlyOfWhatIsNotOverhead) {
  meter_.costs = {0, 100, 20 << Meter::kCostBits, 3 << Meter::kCostBits >> 2};
  meter_.begin_sample(counter_, place(4), false, 0);
  meter_.passes_left -= 12;
  meter_.end_sample(place(4), 300);
  EXPECT_EQ(counter_.counts.ticks, 100 + 50);
}

TEST_F(Sampling, ASampleIsBroughtForwardAndNeverPutOff) {
  counter_.counts.hidden = UINT32_MAX - 10;
  counter_.hides_until = counter_.counts.hidden + 1000;
  counter_.sample_within(50);
  counter_.sample_within(200);
  uint32_t hidden = 0;
  while (Meter::hide(counter_)) hidden++;
  EXPECT_EQ(hidden, 50);
}

TEST_F(Sampling, LeavesOutTheTracersTimeAndCountsARecursionOnce) {
  meter_.begin_sample(counter_, place(4), false, 1000);
  counter_.counts.hidden += 9;
  meter_.cost_ticks += 300;
  meter_.end_sample(place(2), 1500);
  EXPECT_EQ(counter_.counts.samples, 0);
  meter_.end_sample(place(4), 2000);
  EXPECT_EQ(counter_.counts.ticks, 700);
  EXPECT_EQ(counter_.counts.timed, 10);
  EXPECT_EQ(meter_.stop_at, Meter::kNowhere);
}

TEST_F(Sampling, GivesWayToAFunctionThatHasNeverBeenTimed) {
  Meter::Counter inner = {};
  inner.is_shown = inner.is_known = true;
  meter_.begin_sample(counter_, place(4), false, 1000);
  EXPECT_FALSE(meter_.may_begin_sample(inner, place(2), 1100));
  meter_.try_next_call(inner);
  EXPECT_FALSE(inner.is_known);
  inner.is_shown = true;
  counter_.counts.samples = 1;
  EXPECT_TRUE(meter_.may_begin_sample(inner, place(2), 1100));
  inner.counts.samples = 1;
  EXPECT_FALSE(meter_.may_begin_sample(inner, place(2), 1100));
}

TEST_F(Sampling, ForgetsACallWhoseEndItHasNotSeen) {
  meter_.begin_sample(counter_, place(4), false, 1000);
  meter_.end_sample(place(6), 2000);
  meter_.begin_sample(counter_, place(4), false, 3000);
  stack_[4] = 0x1234;
  meter_.end_sample(place(4), 4000);
  EXPECT_EQ(counter_.counts.timed, 0);
}

// The stub would start again for ever.
TEST_F(Sampling, AnExitIsNotStoppedByWhatAnInterruptedChangeHasLeft) {
  meter_.stop_at = place(4);
  meter_.end_sample(place(4), 1000);
  EXPECT_EQ(meter_.stop_at, Meter::kNowhere);
}

TEST(CalleeSample, StandsForTheCallsSinceTheLastAsFarAsTheyFit) {
  Gauge caller = {};
  Gauge recursive = {};
  CalleeSample sample;
  const auto take = [&](uint32_t calls, uint64_t duration, uint64_t ticks) {
    sample.begin(7, calls);
    sample.add(recursive, true);
    sample.add(caller, true);
    sample.add(caller, true);
    sample.add(recursive, false);
    sample.end(duration, ticks);
    return caller.callee_ticks.exchange(0);
  };
  EXPECT_EQ(take(50, 100, 10'000), 100);
  EXPECT_EQ(take(80, 100, 20'000), 3000);
  EXPECT_EQ(take(110, 5000, 30'000), 10'000);
  EXPECT_EQ(recursive.callee_ticks, 0);
}

TEST(HiddenCalls, ACallEarnsItsEarlierTimeOnlyAsItGoesOn) {
  uintptr_t stack[4] = {};
  Gauge inner = {};
  Gauge outer = {};
  HiddenCalls calls;
  calls.add(inner, address_of(&stack[1]), 0, 1000);
  calls.add(outer, address_of(&stack[2]), 0, 1000);
  calls.follow(address_of(&stack[0]), 1100);
  stack[1] = 0x1234;
  calls.follow(address_of(&stack[0]), 5000);
  calls.follow(address_of(&stack[3]), 9000);
  EXPECT_EQ(inner.long_ticks, 200);
  EXPECT_EQ(outer.long_ticks, 5000);
}

}  // namespace
}  // namespace ftrace
