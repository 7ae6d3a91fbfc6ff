// Random programs, whose traces must match their own account of what they called.
// SEEDS=N or SEEDS=FIRST-LAST in the environment chooses the programs.

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <numeric>

#include "test/modes/mode.h"
#include "test/random/budget.h"
#include "test/random/disturbed_calls.h"
#include "test/random/generator.h"
#include "test/random/skipping.h"
#include "test/random/trace_check.h"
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

// How many modes of each kind a program runs in.
constexpr size_t kModesEach = 5;
constexpr size_t kUnrulyRuns = 4;
constexpr size_t kReconfiguringRuns = 2;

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
      check_filtered_log(read_as_log(recording, filter.flags("--")), filter, account, reference);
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
        check_trace(output, own, Printed(run.outcome).ticks, reference);
      }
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
  check_skipping(workspace_, unrebuilt_, GetParam());
  check_budget(workspace_, unrebuilt_);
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
  check_skipping(workspace_, unrebuilt_, GetParam());
  check_budget(workspace_, unrebuilt_);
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
