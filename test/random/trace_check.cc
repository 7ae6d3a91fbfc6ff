#include "test/random/trace_check.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "test/modes/long_calls.h"
#include "test/random/disturbed_calls.h"
#include "test/support/call_log.h"
#include "test/support/report.h"

namespace ftrace::test {
namespace {

// The calls that the account has, at the depths that the trace gives them.
Calls without_others(Calls calls) {
  std::erase_if(calls, [](const TracedCall& call) { return !is_own(call); });
  return calls;
}

Calls filtered(const Calls& calls, const Filter& filter) {
  FilterModel model(filter);
  Calls kept;
  for (const TracedCall& call : calls) {
    if (const auto depth = model.place(call.name, call.depth))
      kept.emplace_back(call).depth = *depth;
  }
  return without_others(kept);
}

std::vector<MadeCall> with_fates_in_names(const Calls& calls) {
  std::vector<MadeCall> named;
  for (const TracedCall& call : calls) {
    if (!is_own(call)) continue;
    named.push_back({fmt::format("{} (fate {})", call.name, static_cast<int>(call.fate)),
                     call.depth, call.is_long});
  }
  return named;
}

class TraceCheck {
 public:
  TraceCheck(const TraceOutput& output, const Account& account, size_t ticks,
             const Reference& reference)
      : output_(output),
        trace_(output.trace),
        account_(account),
        ticks_(ticks),
        reference_(reference) {}

  void run() const {
    if (trace_.log) check_calls(calls_in_log(read_file(output_.log_path)), false);
    if (trace_.record && !trace_.min) check_calls(calls_in_recording(output_.recording_path), true);
    if (trace_.min) check_long_calls();
    if (trace_.stats) check_stats();
    if (trace_.last != 0) check_last_calls();
    if (!trace_.stats && trace_.last == 0) {
      EXPECT_EQ(output_.console, "");
    }
  }

  void check_calls(TracedCalls&& traced, bool is_recording) const {
    if (trace_.filter.keeps_all())
      return expect_match(std::move(traced), account_, ticks_, is_recording);
    EXPECT_EQ(traced.lost, 0);
    for (size_t i = 0; i < account_.size() && !testing::Test::HasFailure(); i++) {
      Calls made = expected(i);
      const Calls kept = without_others(traced.threads[account_[i].tid]);
      excuse_guesses(traced.threads[account_[i].tid], made);
      // The filter may hide the rest of a call that yields, if that runs under other callers.
      for (size_t k = 0; k < std::min(made.size(), kept.size()); k++) {
        if (kept[k].fate == Fate::kSuspended) made[k].fate = Fate::kSuspended;
      }
      expect_same(made, kept, is_recording);
    }
    EXPECT_EQ(traced.threads.size(), account_.size());
  }

 private:
  Calls expected(size_t thread) const { return filtered(reference_[thread], trace_.filter); }

  void check_long_calls() const {
    TracedCalls traced = calls_in_recording(output_.recording_path);
    EXPECT_EQ(traced.lost, 0);
    size_t calls_made = 0;
    for (const auto& [tid, made, cut] : account_) {
      calls_made += made.size();
      EXPECT_TRUE(lacks_only_short_calls(with_fates_in_names(made),
                                         with_fates_in_names(own_calls(traced.threads[tid]))));
    }
    EXPECT_EQ(traced.threads.size(), account_.size());
    EXPECT_TRUE(has_few_short_calls(output_.recording_path, calls_made));
  }

  void check_stats() const {
    std::map<std::string, uint64_t> made;
    for (size_t i = 0; i < account_.size(); i++) {
      for (const TracedCall& call : without_resumed(expected(i))) made[call.name]++;
    }
    std::map<std::string, uint64_t> counted;
    const Report stats(output_.console);
    for (const std::string& name : stats.functions()) {
      if (is_own({name})) counted[name] = stats.calls(name);
    }
    EXPECT_EQ(counted, made);
    if (trace_.filter.keeps_all()) {
      EXPECT_EQ(stats.calls("tick_handler"), ticks_);
    }
  }

  void check_last_calls() const {
    const CallLog printed(output_.console);
    Calls last;
    for (const CallLine& line : printed.lines()) {
      EXPECT_EQ(line.tid, account_.front().tid);
      last.push_back({line.text, static_cast<uint32_t>(line.depth)});
    }
    EXPECT_LE(last.size(), trace_.last);
    const bool is_full = last.size() == trace_.last;
    last = without_others(last);
    Calls made = without_resumed(expected(0));
    if (is_full && made.size() > last.size()) made.erase(made.begin(), made.end() - last.size());
    expect_same(made, last, false);
  }

  const TraceOutput& output_;
  const Trace& trace_;
  const Account& account_;
  size_t ticks_;
  const Reference& reference_;
};

}  // namespace

void expect_match(TracedCalls&& traced, const Account& account, size_t ticks, bool is_recording,
                  bool has_mini_libc) {
  EXPECT_EQ(traced.lost, 0);
  size_t traced_ticks = 0;
  for (const ThreadAccount& made : account) {
    Calls& calls = traced.threads[made.tid];
    traced_ticks += take_out_ticks(calls);
    if (testing::Test::HasFailure()) continue;
    SCOPED_TRACE(fmt::format("thread {}, cut {}", made.tid, static_cast<int>(made.cut)));
    made.cut == Cut::kNone ? expect_same(made.calls, own_calls(calls), is_recording)
                           : expect_same_but_for_cut(made, calls, has_mini_libc);
  }
  EXPECT_EQ(traced.threads.size(), account.size());
  EXPECT_EQ(traced_ticks, ticks);
}

void check_trace(const TraceOutput& output, const Account& account, size_t ticks,
                 const Reference& reference) {
  TraceCheck(output, account, ticks, reference).run();
}

void check_filtered_log(const std::string& log, const Filter& filter, const Account& account,
                        const Reference& reference) {
  const TraceOutput output = {{.filter = filter}, "", "", ""};
  TraceCheck(output, account, 0, reference).check_calls(calls_in_log(log), false);
}

}  // namespace ftrace::test
