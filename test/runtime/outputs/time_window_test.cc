// The arithmetic of the log's times.

#include "ftrace/outputs/log/time_window.h"

#include <gtest/gtest.h>

#include <random>

namespace ftrace::test {
namespace {

constexpr uint64_t kTwoTicksANanosecond = uint64_t{1} << (recording::kTickScaleBits - 1);

TEST(TimeWindow, HoldsTheRestOfItsMillisecond) {
  TimeWindow window = {};
  EXPECT_EQ(window.nanoseconds(5), std::nullopt);
  window.move(10'000'000, 10'000'200, 3'250'100, kTwoTicksANanosecond);
  EXPECT_EQ(window.start_ns(), 3'000'000U);
  EXPECT_EQ(window.nanoseconds(10'000'000), 3'250'000U);
  EXPECT_EQ(window.nanoseconds(11'499'998), 3'999'999U);
  EXPECT_EQ(window.nanoseconds(11'500'000), std::nullopt);
}

TEST(TimeWindow, NeverRunsBackwardsWhenTheClocksDisagree) {
  std::mt19937_64 random;
  TimeWindow window = {};
  uint64_t last = 0;
  for (uint64_t ticks = 10'000'000; ticks < 10'000'000'000; ticks += random() % 100'000) {
    const uint64_t read = ticks - random() % 5000;
    if (!window.nanoseconds(read)) {
      window.move(read, ticks, ticks / 2 - random() % 20'000, kTwoTicksANanosecond);
    }
    const uint64_t now = window.nanoseconds(read).value_or(window.start_ns());
    ASSERT_GE(now, last);
    ASSERT_NEAR(now, ticks / 2.0, 25'000);
    last = now;
  }
}

}  // namespace
}  // namespace ftrace::test
