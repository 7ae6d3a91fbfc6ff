// Programs from plain compilers, and the distribution's own, run the same with their plans.

#include <gmock/gmock.h>

#include <csignal>

#include "test/planner/planning.h"
#include "tool/planner/plan_file.h"

namespace ftrace::test {
namespace {

using enum SledKind;

const std::string kLibraries = "/usr/lib/x86_64-linux-gnu/";

uint64_t exits_of(Planning::Counts& counts) { return counts[kReturn] + counts[kTail]; }

class Compiled : public testing::TestWithParam<const char*> {};

INSTANTIATE_TEST_SUITE_P(
    Planner, Compiled,
    testing::Values("gcc -O0", "gcc -O2 -fno-pie -no-pie", "gcc -Os -fcf-protection",
                    "gcc -O2 -fno-asynchronous-unwind-tables", "g++ -O2 -fno-plt", "clang -O0",
                    "clang -Os -fno-pie -no-pie", "clang++ -x c++ -O2 -fuse-ld=lld"));

TEST_P(Compiled, EachCallHasItsEntryAndExit) {
  const Planning planning;
  succeed(planning, std::string(GetParam()) + " -o program " + planner_program("compiled.c"));
  planning.plan("program");
  const Outcome traced = planning.run_planned({"./program"});
  EXPECT_EQ(traced.exit_code, 0) << traced.err;
  EXPECT_EQ(traced.out, planning.run({"./program"}).out);

  auto counts = planning.named_counts("program", "program");
  for (const auto& [name, calls] : {std::pair{"main", 1U},
                                    {"leaf", 3},
                                    {"rare", 2},
                                    {"leaf_switch", 7},
                                    {"switch_in_loop", 1},

                                    {"jumps_back", 1}}) {
    EXPECT_EQ(counts[name][kEntry], calls) << name;
    EXPECT_EQ(exits_of(counts[name]), calls) << name;
  }
  // With labels as values, some compilers leave no room at the exit.
  const std::map<std::string, std::string> functions = planning.functions("program");
  EXPECT_EQ(counts["threaded"][kEntry], 1U);
  EXPECT_EQ(exits_of(counts["threaded"]), functions.at("threaded") == "full" ? 1U : 0U);
  // A landing is left out where it does not fit, as it may not with no padding.
  if (std::string_view(GetParam()).find("-Os") == std::string_view::npos) {
    EXPECT_EQ(counts["jumps_back"][kLanding], 2U);
  }
  if (std::string_view(GetParam()).find("++") == std::string_view::npos) return;
  EXPECT_EQ(counts["throws"][kEntry], 2U);
  EXPECT_EQ(exits_of(counts["throws"]), 1U);
  EXPECT_EQ(counts["catches"][kLanding], 1U);
  EXPECT_EQ(exits_of(counts["catches"]), 2U);
}

TEST(Planner, AStrippedProgramHasTheSameCalls) {
  const Planning planning;
  succeed(planning, "g++ -O2 -o named " + planner_program("compiled.c") + "; strip named -o bare");
  std::map<uint64_t, uint64_t> entries[2];
  for (const bool is_bare : {false, true}) {
    const std::string name = is_bare ? "bare" : "named";
    planning.plan(name);
    EXPECT_EQ(planning.run_planned({"./" + name}).exit_code, 0);
    for (auto& [address, counts] : planning.counts(name))
      entries[is_bare][address] = counts[kEntry];
  }
  EXPECT_GT(entries[0].size(), 10U);
  EXPECT_EQ(entries[1], entries[0]);
}

TEST(Planner, AnExceptionFromAFaultInATrampolineIsCaught) {
  const Planning planning;
  succeed(planning, "g++ -O2 -fnon-call-exceptions -o faults " + planner_program("faults.cpp"));
  planning.plan("faults");
  EXPECT_EQ(planning.run_planned({"./faults"}).out, "7\n7 again\n");
  // Without the plan's table, it is not.
  EXPECT_EQ(
      planning
          .run({"./faults"},
               {.environment = {"LD_PRELOAD=" + built_path("test/plan_applier.so"), "PLANS=."}})
          .signal,
      SIGABRT);
}

TEST(Planner, DebiansProgramsRunTheSame) {
  const Planning planning;
  for (const std::string& module : {std::string("/usr/bin/bash"), kLibraries + "libsqlite3.so.0",
                                    kLibraries + "libc.so.6", kLibraries + "libm.so.6"}) {
    planning.plan(module);
  }
  const Arguments commands[] = {
      {"bash", "-c",
       "for i in {1..99}; do printf '%5d %s %e\\n' $((i * i)) ${i/5/a} $i; done | tac"},
      {"sqlite3", ":memory:",
       "create table t as with recursive c(x) as (select 1 union all select x + 1 from c limit "
       "999) "
       "select x, printf('%x', x * x) y from c; select max(y), sin(sum(x)) from t group by x % 7"}};
  for (const Arguments& command : commands) {
    const Outcome traced = planning.run_planned(command);
    EXPECT_EQ(traced.exit_code, 0) << traced.err;
    EXPECT_EQ(traced.out, planning.run(command).out);
    for (const char* role : {"PLANS_WINDOWS=sites", "PLANS_WINDOWS=units"})
      EXPECT_EQ(planning.run_planned(command, {role}).out, traced.out) << role;
  }
  EXPECT_GT(planning.counts("libsqlite3.so.0").size(), 300U);
  EXPECT_GT(planning.counts("libc.so.6").size(), 50U);
}

TEST(Planner, NearlyAllOfDebiansFunctionsGetEveryExit) {
  const Planning planning;
  for (const std::string& module :
       {std::string("/usr/bin/bash"), kLibraries + "libc.so.6", kLibraries + "libstdc++.so.6"}) {
    const std::string share =
        succeed(planning, "ftrace functions --format=json " + module +
                              R"( | jq '(map(select(.traced == "full")) | length) / length')");
    EXPECT_GT(std::stod(share), 0.995) << module;
  }
}

TEST(Planner, TheCLibraryHasItsSystemCallsAndImplementations) {
  const Planning planning;
  planning.plan(kLibraries + "libc.so.6");
  const plan::Header header = planner::check_plan_file(planning.read("libc.so.6.plan")).value();
  EXPECT_GT(header.system_calls, 400U);
  EXPECT_EQ(header.missed_system_calls, 0U);
  EXPECT_GT(header.implementations.count, 100U);
}

}  // namespace
}  // namespace ftrace::test
