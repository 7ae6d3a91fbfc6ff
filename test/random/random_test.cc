// Random programs, whose traces must match their own account of what they called.
// SEEDS=N or SEEDS=FIRST-LAST in the environment chooses the programs.

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <numeric>
#include <random>
#include <sstream>

#include "test/modes/dropped_calls.h"
#include "test/modes/long_calls.h"
#include "test/modes/mode.h"
#include "test/random/disturbed_calls.h"
#include "test/random/generator.h"
#include "test/random/thread_calls.h"
#include "test/support/call_log.h"
#include "test/support/report.h"
#include "test/support/workspace.h"

namespace ftrace::test {
namespace {

// Every program runs with each of these, and in a share of the modes of test/modes.
const Arguments kOutputs[] = {
    {"--ftrace-out=log"},
    {"--ftrace-out=log", "--ftrace-clock=none"},
    {"--ftrace-record=recording"},
    {"--ftrace-record=recording", "--ftrace-ring=16M"},
    {"--ftrace-record=recording", "--ftrace-last=8"},
    {"--ftrace-out=log", "--ftrace-clock=monotonic"},
    {"--ftrace-record=recording", "--ftrace-clock=monotonic"},
    {"--ftrace-record=recording", "--ftrace-out=log"},
};

// These hide where a fiber begins and where it stops, and the functions that switch.
const Filter kSkips[] = {
    {.skip = {"fiber_main"}}, {.skip = {"fiber_yield"}}, {.skip = {"fiber_yield", "run_fibers"}}};
const char* const kSkippingPaths[] = {"4", "7"};

// It hides about one in `share` of the generated functions that the program calls.
Filter skip_some(const Account& account, uint64_t share, uint64_t seed) {
  std::mt19937_64 random(seed);
  std::array<bool, 64> is_chosen = {};
  for (bool& chosen : is_chosen) chosen = random() % share == 0;
  Filter filter;
  for (const TracedCall& call : account.front().calls) {
    if (!call.name.starts_with("random_")) continue;
    const uint64_t number = std::stoull(call.name.substr(call.name.find('_') + 1));
    if (filter.skip.empty() || is_chosen.at(number)) filter.skip.insert(call.name);
  }
  return filter;
}

// How many modes of each kind a program runs in.
constexpr size_t kModesEach = 5;
constexpr size_t kBudgetRuns = 3;
constexpr size_t kUnrulyRuns = 4;
constexpr size_t kReconfiguringRuns = 2;

void expect_match(TracedCalls&& traced, const Account& account, size_t ticks, bool is_recording,
                  bool has_mini_libc = false) {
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

struct Printed {
  explicit Printed(const Outcome& outcome) { std::istringstream(outcome.out) >> checksum >> ticks; }
  std::string checksum;
  size_t ticks = 0;
};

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

std::vector<NestedCall> nested(const Calls& calls) {
  std::vector<NestedCall> all;
  for (const TracedCall& call : calls)
    all.push_back({call.name, call.depth, call.is_resumed, call.is_guess});
  return all;
}

// Filters that name functions which the program does call.
std::vector<Filter> filters_for(const Account& account) {
  const Calls& calls = account.front().calls;
  const auto name_at = [&](size_t tenths) { return calls[calls.size() * tenths / 10].name; };
  return {{.depth = 3},
          {.under = {name_at(1)}},
          {.under = {name_at(3), name_at(5), "on_signal_0"}, .depth = 4},
          {.depth = 7},
          {.under = {name_at(7)}, .depth = 1},
          {.under = {name_at(9), "on_signal_0"}}};
}

// One thread's calls for each of the account's, with the foreign calls that a depth counts too.
using Reference = std::vector<Calls>;

// Checks one trace of a run against the run's account, and against a whole trace of an identical
// run.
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

class RandomPrograms : public testing::TestWithParam<uint64_t> {
 protected:
  void check_run(const std::string& path, const Arguments& mode, bool is_unruly) {
    Arguments command = {"./program", path, "account", is_unruly ? "unruly" : ""};
    const Outcome plain = workspace_.run(command);
    ASSERT_EQ(plain.exit_code, 0) << "untraced, signal " << plain.signal;
    command = traced_command(command, mode, unrebuilt_);
    SCOPED_TRACE(fmt::format("{}", fmt::join(command, " ")));
    for (const char* file : {"log", "recording"}) std::filesystem::remove(workspace_.path(file));

    const Outcome traced = workspace_.run(command);
    ASSERT_EQ(traced.exit_code, 0) << "signal " << traced.signal << "\n" << traced.err;
    EXPECT_EQ(traced.err, "");
    const Printed printed(traced);
    EXPECT_EQ(printed.checksum, Printed(plain).checksum);
    const auto account = read_account(workspace_.read("account"));
    if (std::ranges::count(mode, "--ftrace-out=log") != 0) {
      expect_match(calls_in_log(workspace_.read("log")), account, printed.ticks, false,
                   has_mini_libc_);
    }
    if (std::ranges::count(mode, "--ftrace-record=recording") != 0) {
      expect_match(calls_in_recording(workspace_.path("recording")), account, printed.ticks, true,
                   has_mini_libc_);
    }
  }

  void check_reconfiguring(const std::string& path) {
    SCOPED_TRACE(fmt::format("./program {} account reconfigures", path));
    const Outcome outcome = workspace_.run({"./program", path, "account", "reconfigures"});
    ASSERT_EQ(outcome.exit_code, 0) << "signal " << outcome.signal << "\n" << outcome.err;
    EXPECT_EQ(outcome.err, "");
    const Account account = read_account(workspace_.read("account"));
    const uint8_t last = std::ranges::max(account.front().calls, {}, &TracedCall::period).period;
    for (int number = 1; number <= last / 2 && !HasFailure(); number++) {
      const std::string name = "trace" + std::to_string(number);
      SCOPED_TRACE(name);
      expect_period(account, 2 * number,
                    number % 2 != 0 ? calls_in_log(workspace_.read(name))
                                    : calls_in_recording(workspace_.path(name)));
    }
  }

  // A run with the same path makes the same calls, so one whole recording serves for every mode.
  void check_modes(const std::string& path) {
    const Arguments command = {"./program", path, "account"};
    const TracedRun whole = run_in_mode(workspace_, command, {{.record = true}}, unrebuilt_);
    const Printed printed(whole.outcome);
    const Account account = read_account(workspace_.read("account"));
    const std::string& recording = whole.outputs[0].recording_path;
    TracedCalls calls = calls_in_recording(recording);
    Reference reference;
    for (const auto& thread : account) reference.push_back(calls.threads[thread.tid]);
    expect_match(std::move(calls), account, printed.ticks, true);

    const std::vector<Filter> filters = filters_for(account);
    for (const Filter& filter : filters) {
      SCOPED_TRACE(fmt::format("path {}, ftrace log {}", path, fmt::join(filter.flags("--"), " ")));
      const TraceOutput read = {{.filter = filter}, "", "", ""};
      TraceCheck(read, account, 0, reference)
          .check_calls(calls_in_log(read_as_log(recording, filter.flags("--"))), false);
    }

    std::vector<Mode> modes = share_of(unfiltered_modes(), kModesEach, GetParam());
    std::ranges::copy(share_of(filtered_modes(filters), kModesEach, GetParam()),
                      std::back_inserter(modes));
    std::ranges::copy(share_of(paired_modes(filters), kModesEach, GetParam()),
                      std::back_inserter(modes));
    for (const Mode& mode : modes) {
      if (HasFailure()) return;
      SCOPED_TRACE(fmt::format("path {}, {}", path, describe(mode)));
      const TracedRun run = run_in_mode(workspace_, command, mode, unrebuilt_);
      ASSERT_EQ(run.outcome.signal, run.fatal_signal) << run.outcome.err;
      EXPECT_EQ(run.outcome.exit_code, run.fatal_signal == 0 ? 0 : -1);
      EXPECT_EQ(Printed(run.outcome).checksum, printed.checksum);
      const Account own = read_account(workspace_.read("account"));
      ASSERT_EQ(own.size(), account.size());
      for (const TraceOutput& output : run.outputs) {
        TraceCheck(output, own, Printed(run.outcome).ticks, reference).run();
      }
    }
  }

  // The log of a run that hides some functions has the other calls of a whole recording.
  void check_skipping(const std::string& path) {
    const Arguments command = {"./program", path, "account"};
    const TracedRun whole = run_in_mode(workspace_, command, {{.record = true}}, unrebuilt_);
    TracedCalls calls = calls_in_recording(whole.outputs[0].recording_path);
    Reference reference;
    const Account all = read_account(workspace_.read("account"));
    for (const ThreadAccount& thread : all) reference.push_back(calls.threads[thread.tid]);
    std::vector<Filter> filters(std::begin(kSkips), std::end(kSkips));
    for (const uint64_t share : {2, 5}) filters.push_back(skip_some(all, share, GetParam()));
    for (const Filter& filter : filters) {
      if (HasFailure()) return;
      const Mode mode = {{.log = true, .filter = filter}};
      SCOPED_TRACE(fmt::format("path {}, {}", path, describe(mode)));
      const TracedRun run = run_in_mode(workspace_, command, mode, unrebuilt_);
      ASSERT_EQ(run.outcome.exit_code, 0) << run.outcome.err;
      EXPECT_EQ(Printed(run.outcome).checksum, Printed(whole.outcome).checksum);
      const Account account = read_account(workspace_.read("account"));
      ASSERT_EQ(account.size(), reference.size());
      TraceCheck(run.outputs[0], account, 0, reference).run();
    }
  }

  // A budget gives everything back at the first fiber, so most of its runs have none.
  void check_budget(size_t run) {
    const std::string path = std::to_string(run);
    const Arguments command = {"./program", path, "account", run == 0 ? "usual" : "fiberless"};
    SCOPED_TRACE(fmt::format("path {}, {}", path, kTinyBudget));
    const std::string checksum = Printed(workspace_.run(command)).checksum;
    const Outcome outcome = workspace_.run(
        traced_command(command, {"--ftrace-record=recording", kTinyBudget}, unrebuilt_));
    ASSERT_EQ(outcome.exit_code, 0) << "signal " << outcome.signal << "\n" << outcome.err;
    EXPECT_EQ(outcome.err, "");
    EXPECT_EQ(Printed(outcome).checksum, checksum);
    const std::set<std::string> dropped = dropped_in(read_as_log(workspace_.path("recording")));
    TracedCalls traced = calls_in_recording(workspace_.path("recording"));
    EXPECT_EQ(traced.lost, 0);
    for (const ThreadAccount& thread : read_account(workspace_.read("account"))) {
      std::set<std::string> names;
      for (const TracedCall& call : thread.calls) names.insert(call.name);
      EXPECT_TRUE(lacks_only_dropped_calls(nested(thread.calls), nested(traced.threads[thread.tid]),
                                           names, dropped));
    }
  }

  void TearDown() override {
    if (!HasFailure()) return;
    const std::string kept = built_path("test/random-" + std::to_string(GetParam()));
    std::filesystem::remove_all(kept);
    std::filesystem::copy(workspace_.directory(), kept);
    fmt::print("The program and its last trace are in {}\n", kept);
  }

  Workspace workspace_;
  bool has_mini_libc_ = false;
  Unrebuilt unrebuilt_;
};

TEST_P(RandomPrograms, AreTracedCallForCall) {
  RandomProgram program = generate_program(GetParam());
  SCOPED_TRACE(fmt::format("{} {}", program.compiler, fmt::join(program.flags, " ")));
  program.flags.insert(program.flags.end(), {"-iquote", source_path("")});
  std::ranges::copy(hook_flags(), std::back_inserter(program.flags));
  workspace_.build(workspace_.write("program.cpp", program.source), program.flags, "program",
                   {.environment = {"FTRACE_CXX=" + program.compiler}});
  has_mini_libc_ = program.has_mini_libc;
  if (!has_mini_libc_ && std::ranges::count(program.flags, "-static") == 0) {
    workspace_.build(source_path("test/random/plugin.cpp"), {"-shared", "-fPIC"}, "plugin.so",
                     {.environment = {"FTRACE_CXX=" + program.compiler}});
  }
  for (size_t run = 0; run < 2 * std::size(kOutputs) && !HasFailure(); run++) {
    check_run(std::to_string(run), kOutputs[run % std::size(kOutputs)], false);
  }
  for (size_t run = 0; run < kReconfiguringRuns && !HasFailure(); run++) {
    check_reconfiguring(std::to_string(run));
  }
  if (!HasFailure()) check_modes(std::to_string(GetParam()));
  for (const char* path : kSkippingPaths) {
    if (!HasFailure()) check_skipping(path);
  }
  for (size_t run = 0; run < kBudgetRuns && !HasFailure(); run++) check_budget(run);
  for (size_t run = 0; run < kUnrulyRuns && !HasFailure(); run++) {
    check_run(std::to_string(run), kOutputs[(2 * run + GetParam()) % std::size(kOutputs)], true);
  }
}

class UnrebuiltRandomPrograms : public RandomPrograms {};

TEST_P(UnrebuiltRandomPrograms, AreTracedCallForCall) {
  RandomProgram program = generate_program(GetParam());
  std::erase_if(program.flags,
                [](const std::string& flag) { return flag == "--libc=mini" || flag == "-static"; });
  SCOPED_TRACE(fmt::format("{} {}", program.compiler, fmt::join(program.flags, " ")));
  workspace_.build_plainly(program.compiler, workspace_.write("program.cpp", program.source),
                           program.flags + hook_flags() + Arguments{"-iquote", source_path("")});
  workspace_.build_plainly(program.compiler, source_path("test/random/plugin.cpp"),
                           {"-shared", "-fPIC"}, "plugin.so");
  // The glob is for the program and for its plugin, which it may never load.
  unrebuilt_ = Arguments{"--ftrace-module=p*"};
  for (size_t run = 0; run < std::size(kOutputs) && !HasFailure(); run++) {
    check_run(std::to_string(run), kOutputs[run], false);
  }
  const bool has_turn = GetParam() % 3 == 0 || std::getenv("EVERY_MODE") != nullptr;
  if (has_turn && !HasFailure()) check_modes(std::to_string(GetParam()));
  for (const char* path : kSkippingPaths) {
    if (!HasFailure()) check_skipping(path);
  }
  for (size_t run = 0; run < kBudgetRuns && !HasFailure(); run++) check_budget(run);
  for (size_t run = 0; run < kUnrulyRuns && !HasFailure(); run++) {
    check_run(std::to_string(run), kOutputs[(2 * run + GetParam()) % std::size(kOutputs)], true);
  }
}

std::vector<uint64_t> seeds_from(uint64_t first, uint64_t last) {
  std::vector<uint64_t> seeds(last + 1 - first);
  std::iota(seeds.begin(), seeds.end(), first);
  return seeds;
}

std::vector<uint64_t> chosen_seeds() {
  if (const char* range = std::getenv("SEEDS")) {
    char* end = nullptr;
    const uint64_t first = std::strtoull(range, &end, 10);
    return seeds_from(first, *end == '-' ? std::strtoull(end + 1, nullptr, 10) : first);
  }
  std::vector<uint64_t> seeds = seeds_from(0, kBuildCombinations - 1);
  // With these seeds, what a dead fiber has left on a stack closely resembles a live fiber's calls.
  seeds.insert(seeds.end(), {24, 26, 30, 41, 93, 104, 108});
  return seeds;
}

// There is no mini libc here, so half as many seeds cover each compiler at each level.
std::vector<uint64_t> unrebuilt_seeds() {
  std::vector<uint64_t> seeds = chosen_seeds();
  if (std::getenv("SEEDS") != nullptr) return seeds;
  std::erase_if(seeds,
                [](uint64_t seed) { return seed >= kBuildCombinations || seed / 2 % 2 != 0; });
  return seeds;
}

INSTANTIATE_TEST_SUITE_P(Seed, UnrebuiltRandomPrograms, testing::ValuesIn(unrebuilt_seeds()),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Seed, RandomPrograms, testing::ValuesIn(chosen_seeds()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace ftrace::test
