// Hand-written functions, one for each way of placing a jump and for each reason not to.

#include <gmock/gmock.h>

#include "test/planner/planning.h"

namespace ftrace::test {
namespace {

using testing::IsSupersetOf;
using testing::Pair;
using enum SledKind;

class Shapes : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    succeed(planning_, std::string("gcc -O1 -fPIC ") + GetParam() + " -o shapes " +
                           planner_program("shapes.c") + " " + planner_program("shapes.S"));
    planning_.plan("shapes");
  }

  static bool is_fixed() { return std::string_view(GetParam()).ends_with("FIXED"); }

  // The number that the applier's check returned.
  long check(const char* mode) const {
    const Outcome outcome = planning_.run_planned({"./shapes", mode});
    EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
    return outcome.exit_code == 0 ? std::stol(outcome.out) : 0;
  }

  Planning planning_;
};

INSTANTIATE_TEST_SUITE_P(Planner, Shapes, testing::Values("-pie", "-no-pie -DFIXED"));

TEST_P(Shapes, WhatIsNotSafeIsLeftWithItsReason) {
  std::map<std::string, std::string> functions = planning_.functions("shapes");
  std::erase_if(functions, [](const auto& function) {
    return function.second == "full" || (function.second == "no: has no unwind information" &&
                                         function.first != "no_unwind_table");
  });

  std::map<std::string, std::string> expected = {
      {"_start", "no: does not start with a return address on the stack"},
      {"no_unwind_table", "no: has no unwind information"},
      {"has_symbol_inside", "no: is entered in the middle of an instruction"},
      {"reads_table", "no: has data among its instructions"},
      {"can_be_cancelled", "no: has a system call that a signal handler may know by its address"},
      {"cancellation_point", "no: has a system call that a signal handler may know by its address"},
      {"looks_like_branch", "no: has bytes that are not instructions"},
      {"has_branch_in_constant", "no: has bytes that are not instructions"},
      {"one_byte", "no: has no room for a jump at its entry"},
      {"computes_jump", "entry: computes a jump in a way that cannot be read"},
      {"takes_flags", "no: takes an argument in the flags"},
      {"returns_flags", "entry: returns a result in the flags"},
      {"holds_table", "entry: has data among its instructions"},
      {"holds_constant", "no: has data among its instructions"},

  };

  if (is_fixed()) expected["indexes_table"] = "no: has data among its instructions";
  EXPECT_EQ(functions, expected);
  EXPECT_THAT(succeed(planning_, "ftrace plan shapes"), testing::EndsWith("5 of 6 system calls\n"));
}

TEST_P(Shapes, EachCallHasOneEntryAndOneExit) {
  const Outcome traced = planning_.run_planned({"./shapes"});
  EXPECT_EQ(traced.exit_code, 0) << traced.err;
  EXPECT_EQ(traced.out, planning_.run({"./shapes"}).out);

  using Counts = Planning::Counts;
  std::map<std::string, Counts> counts = planning_.named_counts("shapes", "shapes");
  EXPECT_EQ(counts["calls_at_once"][kReturnSite], 3U);
  for (auto& function : counts) function.second.erase(kReturnSite);
  const Counts returns = {{kEntry, 3}, {kReturn, 3}};
  for (const char* name : {"framed",
                           "loops_to_start",
                           "run_into",
                           "hops_to_padding",
                           "hops_past_frame",
                           "calls_at_once",
                           "calls_pointer_at_once",
                           "lone_return",
                           "loops_after_a_byte",
                           "tiny",
                           "lender",
                           "switches",
                           "has_cold_part",
                           "passes_flags",
                           "skips_prefix",
                           "counts_with_rcx",
                           "goes_through_variable",
                           "loads_table",
                           "keeps_target",
                           "has_stray_bytes",
                           "has_short_prologue",
                           "has_short_exit"}) {
    EXPECT_EQ(counts[name], returns) << name;
  }
  if (is_fixed()) {
    EXPECT_EQ(counts["absolute_switch"], returns);
    EXPECT_EQ(counts["picks_function"], (Counts{{kEntry, 3}, {kTail, 3}}));
  }
  const auto with_calls = [&](uint64_t count) {
    return Counts{{kEntry, 3}, {kReturn, 3}, {kBeforeSystemCall, count}, {kAfterSystemCall, count}};
  };
  EXPECT_THAT(counts,
              IsSupersetOf({
                  Pair("tail_jump", Counts{{kEntry, 7}, {kTail, 7}}),
                  Pair("conditional_tail", Counts{{kEntry, 3}, {kReturn, 1}, {kTail, 2}}),
                  Pair("pointer_tail", Counts{{kEntry, 3}, {kTail, 3}}),
                  Pair("runs_on", Counts{{kEntry, 3}, {kTail, 3}}),
                  Pair("goes_to_label_or_function", Counts{{kEntry, 3}, {kReturn, 2}, {kTail, 1}}),
                  Pair("makes_system_call", with_calls(3)),
                  Pair("calls_cancellation_point", with_calls(3)),
                  Pair("calls_after_system_call", with_calls(3)),
                  Pair("stays_after_system_call", with_calls(3)),
                  Pair("repeats_system_call", with_calls(6)),
                  Pair("computes_jump", Counts{{kEntry, 3}}),
                  Pair("entered_from_nowhere", Counts{{kEntry, 3}, {kReturn, 6}}),
              }));
}

TEST_P(Shapes, UnwindingIsRightAtEveryInstruction) { EXPECT_GT(check("unwind"), 1000); }

TEST_P(Shapes, WindowsCanGoInAtAnyInstruction) { EXPECT_GT(check("in"), 50); }

TEST_P(Shapes, WindowsCanComeOutAtAnyInstruction) { EXPECT_GE(check("out"), 9); }

}  // namespace
}  // namespace ftrace::test
