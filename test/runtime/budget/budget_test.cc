// The budget's decisions and estimates, for a made-up program on a made-up clock.

#include "ftrace/budget/budget.h"

#include <gtest/gtest.h>

#include <deque>

#include "ftrace/calls/clock.h"

namespace ftrace {
namespace {

constexpr uint64_t kMs = 1'000'000;
constexpr uint64_t kTickIsNs = uint64_t{1} << recording::kTickScaleBits;
constexpr uint64_t kReadNs = 10;
constexpr uint64_t kTracedNs = Budget::kReadsForCall * kReadNs;
constexpr uint64_t kReviewNs = 100'000;

struct Callee {
  uint64_t calls_a_ms;
  uint64_t duration_ns;
  Function function = {};
  Gauge gauge = {};
  uint64_t calls = 0;
  uint64_t slow_ns = 0;  // What the generic path takes for each traced call.
  bool is_timed = true;

  uint64_t likely_calls() const { return gauge.counts.shown + gauge.entry.left_out.calls; }
};

class Budgeting : public testing::Test {
 protected:
  void start(uint64_t percent) {
    budget_.share = ns_to_ticks(percent, 100);
    budget_.read_ticks = kReadNs;
    budget_.ordered_read_ticks = 3 * kReadNs / 2;
    budget_.begin(usage_, 0, false);
    budget_.resume(0, 0);
  }

  Callee& add(uint64_t calls_a_ms, uint64_t duration_ns = 5) {
    Callee& callee = callees_.emplace_back(calls_a_ms, duration_ns);
    callee.function.id = callees_.size();
    budget_.list(callee.gauge, callee.function);
    return callee;
  }

  // Runs for so much of the program's own time, and returns what tracing has added, as a share of
  // it.
  double run(uint64_t ms) {
    const uint64_t start = usage_.cpu_ns;
    for (uint64_t i = 0; i < ms; i++) {
      usage_.cpu_ns += kMs;
      usage_.wall_ns += kMs + waiting_ns_;
      for (Callee& callee : callees_) call(callee);
      if (has_events_ && budget_.is_review_due(usage_)) review();
    }
    return static_cast<double>(usage_.cpu_ns - start) / static_cast<double>(ms * kMs) - 1;
  }

  void settle() { budget_.account(usage_, kTickIsNs); }

  Budget budget_;
  Usage usage_ = {};
  uint64_t pass_ns_ = 2;
  uint64_t waiting_ns_ = 0;  // For each millisecond that it runs.
  bool has_events_ = true;
  bool may_patch_ = true;
  size_t patches_ = 0;

 private:
  void call(Callee& callee) {
    const uint64_t calls = callee.calls_a_ms;
    Counts& counts = callee.gauge.counts;
    callee.calls += calls;
    if (callee.gauge.is_off) return;
    if (callee.gauge.is_dropped()) {
      counts.hidden += calls;
      usage_.passes += 2 * calls;
      usage_.cpu_ns += 2 * calls * pass_ns_;
    } else {
      counts.shown += calls;
      usage_.cost_ns += calls * kTracedNs;
      usage_.cpu_ns += calls * kTracedNs;
      callee.gauge.slow_ticks += calls * callee.slow_ns;
      usage_.cost_ns += calls * callee.slow_ns;
      usage_.cpu_ns += calls * callee.slow_ns;
    }
    const uint64_t samples = callee.is_timed ? (calls + 127) / 128 : 0;
    counts.samples += samples;
    counts.timed += samples;
    counts.ticks += samples * (callee.duration_ns + 3 * kReadNs / 2);
    counts.brief_ticks += samples * (callee.duration_ns + 3 * kReadNs / 2);
  }

  void review() {
    settle();
    patches_ += budget_.decide(usage_.cpu_ns, may_patch_) ? 1 : 0;
    usage_.cpu_ns += kReviewNs;
    budget_.resume(usage_.cpu_ns, kReviewNs);
  }

  std::deque<Callee> callees_;
};

TEST_F(Budgeting, DropsNothingWhileTheCostIsWithinIt) {
  start(10);
  const Callee& callee = add(2250);
  EXPECT_NEAR(run(2000), 0.09, 0.001);
  EXPECT_EQ(callee.gauge.entry.drops, 0);
  EXPECT_EQ(patches_, 0);
}

// Half of the piece's entries continue a call of its head. The cooler piece stays traced.
TEST_F(Budgeting, CountsEachCallOfASplitFunctionOnce) {
  for (const uint64_t piece_entries : {6'000, 600}) {
    SCOPED_TRACE(piece_entries);
    start(10);
    Callee& head = add(3 * piece_entries + 1000);
    Callee& piece = add(piece_entries);
    piece.gauge.head = &head.gauge;
    piece.gauge.own_samples = piece.gauge.continuing_samples = 50;
    run(2000);
    settle();
    const auto calls = static_cast<double>(2 * head.calls + piece.calls) / 2;
    EXPECT_NEAR(head.likely_calls() + piece.likely_calls(), calls, calls / 20);
    head.calls_a_ms = piece.calls_a_ms = 0;
  }
}

TEST_F(Budgeting, DropsTheHottestFirstUntilTheCostIsWithinIt) {
  start(10);
  const Callee& hottest = add(100'000);
  const Callee& hot = add(700);
  const Callee& middle = add(450);
  const Callee& warm = add(350);
  const Callee& cool = add(10);
  run(100);
  EXPECT_LT(run(2000), 0.10);
  EXPECT_EQ(hottest.gauge.level, Level::kResting);
  EXPECT_EQ(hot.gauge.level, Level::kCounted);
  // It was dropped only while the cost of the start was saved up.
  EXPECT_EQ(middle.gauge.level, Level::kTraced);
  EXPECT_EQ(warm.gauge.entry.drops + cool.gauge.entry.drops, 0);
  EXPECT_EQ(hottest.gauge.entry.drops, 1);
}

TEST_F(Budgeting, KeepsASmallOneAmongManyWarmFunctions) {
  start(2);
  for (uint64_t i = 1; i <= 300; i++) add(i * 3);
  EXPECT_LT(run(3000), 0.03);
  EXPECT_LT(run(3000), 0.02);
}

TEST_F(Budgeting, DropsAFunctionThatIsDearToTraceBeforeOneThatIsCalledMoreOften) {
  start(10);
  Callee& dear = add(100);
  dear.slow_ns = 1500;
  const Callee& cheap = add(300);
  EXPECT_LT(run(2000), 0.10);
  EXPECT_EQ(dear.gauge.entry.drops, 1);
  EXPECT_EQ(cheap.gauge.entry.drops, 0);
}

TEST_F(Budgeting, GivesEveryFunctionBackOnceThereAreFibers) {
  start(10);
  Callee& callee = add(100'000);
  add(10);
  run(100);
  EXPECT_EQ(callee.gauge.level, Level::kResting);
  budget_.has_fibers = true;
  run(2000);
  EXPECT_EQ(callee.gauge.level, Level::kTraced);
  EXPECT_FALSE(callee.gauge.is_off);
  EXPECT_TRUE(budget_.is_far_exceeded());
}

TEST_F(Budgeting, NeverDropsALongFunction) {
  start(1);
  add(50'000);
  std::vector<const Callee*> chain;
  while (chain.size() < 20) chain.push_back(&add(25, 40'000));
  run(1000);
  for (const Callee* callee : chain) EXPECT_EQ(callee->gauge.entry.drops, 0);
}

TEST_F(Budgeting, FollowsTheProgramsPhases) {
  start(10);
  Callee& first = add(50'000);
  Callee& second = add(1);
  run(500);
  const uint64_t change = usage_.cpu_ns;
  std::swap(first.calls_a_ms, second.calls_a_ms);
  EXPECT_LT(run(1000), 0.10);
  EXPECT_EQ(first.gauge.level, Level::kTraced);
  EXPECT_EQ(second.gauge.level, Level::kResting);
  EXPECT_LT(first.gauge.entry.from_ticks, 5 * kMs);
  EXPECT_LT(first.gauge.entry.until_ticks - change, 500 * kMs);
  EXPECT_LT(second.gauge.entry.from_ticks - change, 20 * kMs);
  EXPECT_EQ(second.gauge.entry.until_ticks, recording::BudgetEntry::kStillDropped);
}

// The budget starts from a guess of 3 ns for a pass through a dropped function's sled.
TEST_F(Budgeting, EstimatesCallsAndTimeWhateverAPassCosts) {
  for (const uint64_t pass_ns : {1, 2, 6}) {
    pass_ns_ = pass_ns;
    start(10);
    Callee& hot = add(40'000, 20);
    Callee& steady = add(200);
    run(2000);
    settle();
    EXPECT_NEAR(hot.likely_calls(), hot.calls, 0.02 * hot.calls) << pass_ns;
    EXPECT_NEAR(hot.gauge.entry.left_out.ns, 20 * hot.calls, 10.0 * hot.calls) << pass_ns;
    EXPECT_EQ(steady.gauge.entry.left_out.calls, 0);
    hot.calls_a_ms = steady.calls_a_ms = 0;
  }
}

TEST_F(Budgeting, AsksASpellToTimeAFunctionThatTakesMuchTimeAndWasLastTimedLongAgo) {
  start(2);
  Callee& heavy = add(10'000, 50);
  Callee& light = add(3000, 1);
  Callee& timed = add(10'000, 40);
  add(100);
  run(20);
  heavy.is_timed = light.is_timed = false;
  run(500);
  while (budget_.is_in_spell()) run(1);
  EXPECT_FALSE(budget_.calls_before_timing(heavy.gauge));
  run(3000);
  while (!budget_.is_in_spell()) run(1);
  ASSERT_EQ(light.gauge.level, Level::kResting);
  EXPECT_NEAR(budget_.calls_before_timing(heavy.gauge).value_or(0), 10'000.0 / 6, 200);
  EXPECT_FALSE(budget_.calls_before_timing(light.gauge));
  EXPECT_FALSE(budget_.calls_before_timing(timed.gauge));
}

TEST_F(Budgeting, OnlyCountsWhereItMayNotPatchAndIsThenExact) {
  start(10);
  may_patch_ = false;
  const Callee& hot = add(100'000);
  run(500);
  settle();
  EXPECT_EQ(hot.gauge.level, Level::kCounted);
  EXPECT_EQ(hot.likely_calls(), hot.calls);
  EXPECT_EQ(patches_, 0);
}

TEST_F(Budgeting, PaysMoreToSeeTheEndOfAnOpenCall) {
  start(10);
  Callee& open = add(2500);
  const Callee& closed = add(2500);
  add(10);
  open.gauge.is_open = true;
  run(100);
  EXPECT_EQ(open.gauge.level, Level::kCounted);
  EXPECT_EQ(closed.gauge.level, Level::kResting);
}

TEST_F(Budgeting, GivesFunctionsBackInAProgramThatMostlyWaits) {
  start(10);
  Callee& callee = add(100'000);
  add(10);
  run(1000);
  ASSERT_EQ(callee.gauge.level, Level::kResting);
  callee.calls_a_ms = 1;
  waiting_ns_ = 5000 * kMs;
  run(4);
  EXPECT_EQ(callee.gauge.level, Level::kTraced);
}

TEST_F(Budgeting, KeepsCountingAFunctionWhoseEventsAreTheOnlyOnes) {
  start(10);
  const Callee& callee = add(8000);
  run(200);
  EXPECT_EQ(callee.gauge.level, Level::kCounted);
}

TEST_F(Budgeting, HasNoEstimateForALongTimeWithNoSpell) {
  start(10);
  const Callee& callee = add(100'000);
  add(10);
  run(40);
  settle();
  EXPECT_FALSE(callee.gauge.entry.left_out.is_unknown());
  has_events_ = false;
  run(2000);
  settle();
  EXPECT_TRUE(callee.gauge.entry.left_out.is_unknown());
}

// Most of each spell goes on passes, and nothing tells how much.
TEST_F(Budgeting, HasNoEstimateIfNoSteadyCallShowsHowMuchASpellSlowsTheProgram) {
  start(10);
  const Callee& callee = add(400'000);
  run(500);
  settle();
  EXPECT_TRUE(callee.gauge.entry.left_out.is_unknown());
}

TEST_F(Budgeting, HasNoEstimateOnceSpellsCannotBeHad) {
  start(10);
  const Callee& callee = add(100'000);
  add(10);
  run(300);
  may_patch_ = false;
  run(3000);
  settle();
  EXPECT_TRUE(callee.gauge.entry.left_out.is_unknown());
}

TEST_F(Budgeting, KnowsWhatItHasCost) {
  start(10);
  add(100'000);
  add(500);
  const double added = run(2000);
  settle();
  EXPECT_EQ(budget_.cpu_ns(), usage_.cpu_ns);
  EXPECT_NEAR(budget_.cost_ns(), added * 2000 * kMs, 2 * kMs);
}

TEST_F(Budgeting, AForkedChildKeepsTheLevelsAndStartsItsOwnFigures) {
  start(10);
  const Callee& hot = add(100'000);
  run(100);
  budget_.begin(usage_, 12345, true);
  EXPECT_EQ(hot.gauge.level, Level::kResting);
  EXPECT_EQ(hot.gauge.entry.from_ticks, 12345);
  EXPECT_EQ(hot.gauge.entry.left_out.calls, 0);
  EXPECT_EQ(budget_.cost_ns(), 0);
}

}  // namespace
}  // namespace ftrace
