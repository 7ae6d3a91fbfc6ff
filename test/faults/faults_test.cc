// What is left of a trace when the program is killed or the runtime's system calls fail: never a
// wrong call, and never an unreported loss. KILLS in the environment is how many kills to try.

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <csignal>
#include <cstring>
#include <random>

#include "test/faults/progress.h"
#include "test/random/traced_calls.h"
#include "test/support/report.h"
#include "test/support/workspace.h"

namespace ftrace::test {
namespace {

using testing::HasSubstr;
using testing::StartsWith;
using Calls = std::vector<TracedCall>;

constexpr long kForEver = 1L << 40;
const std::string kLog = "--ftrace-out=trace";
const std::string kRecord = "--ftrace-record=trace";
const std::string kRing = "--ftrace-ring=16K";

bool is_call(const TracedCall& call, uint32_t worker, uint32_t index) {
  if (index % 2 == 0) return call.depth == 0 && call.name == "step";
  return call.depth == 1 && call.name.starts_with("leaf_") &&
         call.name.back() - '0' == static_cast<int>(LEAF_OF(worker, index));
}

// Whether `calls` are the worker's, with none missing, up to its call number `end`.
bool is_run_up_to(const Calls& calls, uint32_t worker, size_t end) {
  if (calls.size() > end) return false;
  uint32_t index = end - calls.size();
  return std::ranges::all_of(calls, [&](auto& call) { return is_call(call, worker, index++); });
}

// Whether `calls` are the worker's `total`, less one stretch at most.
bool has_one_gap_at_most(Calls calls, uint32_t worker, size_t total) {
  // Tracing may have begun inside a step.
  if (!calls.empty() && calls.front().name != "step") calls.front().depth = 1;
  size_t head = 0;
  while (head < calls.size() && is_call(calls[head], worker, head)) head++;
  return calls.size() <= total && is_run_up_to({calls.begin() + head, calls.end()}, worker, total);
}

// The number before `words` in the runtime's messages, or 0.
uint64_t number_before(const std::string& messages, const std::string& words) {
  const size_t end = messages.find(words);
  return end == std::string::npos ? 0 : std::stoull(messages.substr(messages.rfind(' ', end - 1)));
}

class Faults : public testing::Test {
 protected:
  static const std::string& program() {
    static const Workspace home;
    static const std::string path =
        home.build(source_path("test/faults/counted.c"), {"-D_GNU_SOURCE", "-pthread", "-no-pie"});
    return path;
  }

  // Runs `prefix`, the program with these arguments, and `flags`.
  void run(Arguments prefix, const Arguments& arguments, const Arguments& flags) {
    for (const char* name : {"progress", "trace"}) std::filesystem::remove(workspace_.path(name));
    prefix.insert(prefix.end(), {program(), "progress"});
    prefix.insert(prefix.end(), arguments.begin(), arguments.end());
    prefix.insert(prefix.end(), flags.begin(), flags.end());
    outcome_ = workspace_.run(prefix);
    is_log_ = flags.front().starts_with("--ftrace-out");
    lanes_ = std::stoul(arguments[0]);
    calls_each_ = 2 * std::stoul(arguments[2]);
    is_ring_ = flags.back() == kRing;
    context_.reset();
    context_.emplace(__FILE__, __LINE__,
                     fmt::format("{}\n{}", fmt::join(prefix, " "), outcome_.err));
  }

  // Two threads, one after the other, which each fill their buffer three times if writes are to
  // fail. False once `first` is past the last system call.
  bool inject(const std::string& fault, long first, long last, const Arguments& flags) {
    const char* steps = fault == "mmap" ? "20" : flags.front() == kRecord ? "14000" : "3500";
    run({built_path("test/inject"), fault, std::to_string(first), std::to_string(last)},
        {"1", "2", steps}, flags);
    const bool has_injected = outcome_.out.find("injected 0") == std::string::npos;
    EXPECT_TRUE(has_injected || first > 1);
    return has_injected && !HasFailure();
  }

  bool has_begun() const { return std::filesystem::exists(workspace_.path("progress")); }

  std::vector<Progress> workers() const {
    const std::string bytes = workspace_.read("progress");
    std::vector<Progress> all(bytes.size() / sizeof(Progress));
    std::memcpy(all.data(), bytes.data(), bytes.size());
    while (!all.empty() && all.back().tid == 0) all.pop_back();
    return all;
  }

  TracedCalls traced() const {
    return is_log_ ? calls_in_log(workspace_.read("trace"))
                   : calls_in_recording(workspace_.path("trace"));
  }

  // A call is recorded just before it counts itself, so a killed thread may have one more.
  void expect_every_call() const {
    const bool was_killed = outcome_.signal == SIGKILL;
    TracedCalls trace = traced();
    EXPECT_EQ(trace.lost, 0);
    EXPECT_EQ(outcome_.err, "");
    const std::vector<Progress> all = workers();
    uint32_t worker = 0;
    for (const auto& [tid, made] : all) {
      const Calls calls = std::move(trace.threads[tid]);
      trace.threads.erase(tid);
      EXPECT_TRUE(is_run_up_to(calls, worker, made) ||
                  (was_killed && is_run_up_to(calls, worker, made + 1)))
          << "worker " << worker << " made " << made << " calls; " << calls.size() << " are there";
      // A ring of 16 KiB holds well over 500 calls, until its thread ends and another takes it
      // over.
      const bool may_be_taken = made == calls_each_ && (lanes_ > 1 || worker + 1 < all.size());
      const uint32_t in_ring = may_be_taken ? 0 : std::min(made, 500U);
      EXPECT_GE(calls.size(), is_ring_ ? in_ring : made) << "worker " << worker;
      worker++;
    }
    EXPECT_THAT(trace.threads, testing::IsEmpty());
  }

  void expect_finished() const {
    EXPECT_EQ(outcome_.exit_code, 0) << "signal " << outcome_.signal;
    EXPECT_THAT(outcome_.out, StartsWith("done\n"));
  }

  // Returns how many calls are missing. Each thread's calls must be right around one gap.
  uint64_t count_missing() const {
    TracedCalls trace = traced();
    uint64_t missing = 0;
    uint32_t worker = 0;
    for (const auto& [tid, made] : workers()) {
      EXPECT_TRUE(has_one_gap_at_most(trace.threads[tid], worker, made)) << "worker " << worker;
      missing += made - trace.threads[tid].size();
      worker++;
    }
    return missing;
  }

  // A program whose tracing cannot be set up stops before main, and says why.
  bool was_refused(const std::string& cause) const {
    if (has_begun()) return false;
    EXPECT_EQ(outcome_.exit_code, 2) << "signal " << outcome_.signal;
    EXPECT_THAT(outcome_.err, StartsWith("ftrace: "));
    EXPECT_THAT(outcome_.err, HasSubstr(cause));
    return true;
  }

  Workspace workspace_;
  Outcome outcome_;
  bool is_log_ = false;
  bool is_ring_ = false;
  size_t lanes_ = 0;
  size_t calls_each_ = 0;
  std::optional<testing::ScopedTrace> context_;
};

TEST_F(Faults, RecordingKilledAtARandomMomentHasEveryCall) {
  const Arguments modes[] = {{kRecord}, {kRecord, kRing}, {kRecord, "--ftrace-clock=monotonic"}};
  // One thread; several at once; and a quick succession, which take over each other's blocks.
  const Arguments shapes[] = {{"1", "1", "200000"}, {"3", "1", "60000"}, {"2", "200", "700"}};
  const char* chosen = std::getenv("KILLS");
  const int kills = chosen != nullptr ? std::atoi(chosen) : 200;
  std::minstd_rand random;
  int amid_calls = 0;
  for (int i = 0; i < kills && !HasFailure(); i++) {
    Arguments arguments = shapes[i % 3];
    arguments.push_back(std::to_string(1 + random() % 6000));
    run({}, arguments, modes[i / 3 % 3]);
    ASSERT_EQ(outcome_.signal, SIGKILL);
    expect_every_call();
    EXPECT_EQ(workspace_.run({built_path("bin/ftrace"), "report", "trace"}).exit_code, 0);
    amid_calls +=
        std::ranges::any_of(workers(), [&](auto& one) { return one.calls % calls_each_ != 0; });
  }
  fmt::print("{} of {} kills came amid a thread's calls\n", amid_calls, kills);
  EXPECT_GT(amid_calls, 0);
}

TEST_F(Faults, RecordingKilledWithinEachSystemCallHasEveryCall) {
  for (const Arguments& flags : {Arguments{kRecord}, Arguments{kRecord, kRing}}) {
    for (long call = 1; inject("kill", call, call, flags); call++) {
      ASSERT_EQ(outcome_.signal, SIGKILL);
      if (has_begun()) expect_every_call();
    }
  }
}

TEST_F(Faults, ShortAndInterruptedWritesLoseNothing) {
  for (const char* fault : {"short", "eintr"}) {
    for (const Arguments& flags :
         {Arguments{kLog}, Arguments{kRecord}, Arguments{kRecord, kRing}}) {
      ASSERT_TRUE(inject(fault, 1, kForEver, flags));
      expect_finished();
      expect_every_call();
    }
  }
}

TEST_F(Faults, ShortAndInterruptedWritesToAPipeLoseNothing) {
  for (const char* fault : {"short", "eintr"}) {
    run({"bash", "-o", "pipefail", "-c", "{ \"$@\" 3>&1 >&4 | cat >trace; } 4>&1", "bash",
         built_path("test/inject"), fault, "1", std::to_string(kForEver)},
        {"3", "2", "1000"}, {"--ftrace-out=/dev/fd/3"});
    EXPECT_THAT(outcome_.out, testing::Not(HasSubstr("injected 0")));
    expect_finished();
    expect_every_call();
  }
}

// The disk is full for one system call, for three, or from then on.
class FullDisk : public Faults,
                 public testing::WithParamInterface<std::tuple<std::string, std::string, long>> {};

TEST_P(FullDisk, EachCallIsThereOrCountedAsLost) {
  const auto [flag, fault, calls] = GetParam();
  for (long first = 1; inject(fault, first, first + calls - 1, {flag}); first++) {
    if (was_refused("No space left on device")) continue;
    expect_finished();
    const uint64_t lost =
        number_before(outcome_.err, is_log_ ? " lines of the log were lost: No space"
                                            : " calls could not be recorded: No space");
    // With no room for a recording's first block, the message is all that there is.
    if (lost == 2 * workers().front().calls) continue;
    EXPECT_EQ(count_missing(), lost);
    if (!is_log_) {
      EXPECT_EQ(traced().lost, lost);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Faults, FullDisk,
                         testing::Combine(testing::Values(kLog, kRecord),
                                          testing::Values("enospc", "filling"),
                                          testing::Values(1, 3, kForEver)));

class NoMemory : public Faults, public testing::WithParamInterface<std::tuple<Arguments, long>> {};

TEST_P(NoMemory, ProgramRunsOnAndAnyLossIsReported) {
  const auto [flags, calls] = GetParam();
  for (long first = 1; inject("mmap", first, first + calls - 1, flags); first++) {
    expect_finished();
    if (outcome_.err.empty()) {
      expect_every_call();
    } else {
      EXPECT_THAT(outcome_.err, StartsWith("ftrace: "));
      EXPECT_THAT(outcome_.err, HasSubstr("memory"));
      if (std::filesystem::exists(workspace_.path("trace"))) count_missing();
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Faults, NoMemory,
                         testing::Combine(testing::Values(Arguments{kLog}, Arguments{kRecord},
                                                          Arguments{kRecord, kRing}),
                                          testing::Values(1, kForEver)));

// Each of the runtime's system calls in turn is refused, once or from then on.
class Refusals : public Faults,
                 public testing::WithParamInterface<std::tuple<Arguments, std::string>> {
 protected:
  uint64_t calls_kept(const Arguments& flags) const {
    if (flags.front() == "--ftrace-stats") return Report(outcome_.err).calls("step") * 2;
    uint64_t calls = 0;
    for (const auto& [tid, each] : traced().threads) calls += each.size();
    return calls;
  }
};

TEST_P(Refusals, ProgramRunsAsUsualAndKeepsEveryCallOrIsTold) {
  const auto [flags, way] = GetParam();
  for (long first = 1; !HasFailure(); first++) {
    run({built_path("test/inject"), way == "eagain" ? way : "eperm", std::to_string(first),
         std::to_string(way == "once" ? first : kForEver)},
        {"1", "2", "20"}, flags);
    if (outcome_.out.find("injected 0") != std::string::npos) {
      EXPECT_GT(first, 40);
      break;
    }
    if (was_refused("cannot open trace")) continue;
    expect_finished();
    if (outcome_.err.find("ftrace: ") != std::string::npos || flags[0] == "--ftrace-last=10") {
      continue;
    }
    EXPECT_EQ(calls_kept(flags), 2 * calls_each_);
  }
}

INSTANTIATE_TEST_SUITE_P(
    Faults, Refusals,
    testing::Combine(testing::Values(Arguments{kLog}, Arguments{kRecord},
                                     Arguments{kRecord, "--ftrace-ring=64K"},
                                     Arguments{kRecord, "--ftrace-slow=step:0ns"},
                                     Arguments{"--ftrace-stats"}, Arguments{"--ftrace-last=10"}),
                     testing::Values("once", "eperm", "eagain")));

}  // namespace
}  // namespace ftrace::test
