// --ftrace-budget in whole programs.

#include <csignal>
#include <functional>
#include <regex>

#include "test/runtime/traced.h"

namespace ftrace::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

constexpr uint64_t kBatch = 20000;
constexpr uint64_t kNapNs = 20'000'000;
const Arguments kRecorded = {"--ftrace-record=recording", "--ftrace-budget=10%"};

// The parameter is the driver's option, or empty for a program that was not rebuilt.
class UnderABudget : public Traced, public testing::WithParamInterface<std::string> {
 protected:
  bool is_rebuilt() const { return !GetParam().empty(); }

  Arguments command(const std::string& scene, const Arguments& flags) const {
    if (is_rebuilt())
      return Arguments{built("budgeted.c", {GetParam(), "-O2", "-pthread"}), scene} + flags;
    return Arguments{built_path("bin/ftrace"), "run"} + flags +
           Arguments{"--", built_plainly("gcc", "budgeted.c", {"-O2", "-pthread"}), scene};
  }

  // Returns the number that the scene prints.
  uint64_t play(const std::string& scene, const Arguments& flags = kRecorded) const {
    return std::stoull(succeed(command(scene, flags)).out);
  }

  // An estimate comes from timing, and on a busy machine the runtime may doubt it and give none. So
  // `attempt` is made until it is true, eight times at most.
  static bool in_some_run(const std::function<bool()>& attempt) {
    for (int tries = 0; tries < 8; tries++) {
      if (attempt()) return true;
    }
    return false;
  }

  // One key of a function's row in the report.
  std::string text(const std::string& function, const std::string& key,
                   const std::string& file = "recording") const {
    const std::string json = tool({"report", file, "--format=json", "--only=" + function});
    std::smatch match;
    return std::regex_search(json, match, std::regex('"' + key + "\": ([a-z0-9]+)")) ? match.str(1)
                                                                                     : "";
  }
  uint64_t figure(const std::string& function, const std::string& key,
                  const std::string& file = "recording") const {
    return std::stoull(text(function, key, file));
  }
};

INSTANTIATE_TEST_SUITE_P(, UnderABudget, testing::Values("-pie", "--libc=mini", ""),
                         [](const auto& parameter) {
                           return parameter.param.empty() ? "unrebuilt" : libc_name(parameter);
                         });

TEST_P(UnderABudget, HotFunctionsBecomeNopsAndWhatIsRareBeneathThemIsStillCaught) {
  uint64_t batches = 0;
  ASSERT_TRUE(in_some_run([&] {
    batches = play("beneath");
    return text("leaf", "estimated_calls") != "null";
  }));
  EXPECT_EQ(text("leaf", "partial"), "true");
  EXPECT_GT(figure("leaf", "calls"), 0);
  EXPECT_LT(figure("leaf", "calls"), batches * kBatch / 2);
  EXPECT_GT(figure("leaf", "estimated_calls"), figure("leaf", "calls"));
  EXPECT_EQ(text("rare", "partial"), "false");
  EXPECT_EQ(figure("rare", "calls"), 1);
  // Its end shows only at a return site in hot(), which has been turned off meanwhile.
  EXPECT_GE(figure("nap", "total_ns"), kNapNs);
  EXPECT_EQ(figure("nap", "ends_not_seen"), 0);
  EXPECT_THAT(tool({"log", "recording"}), HasSubstr("ftrace: budget drops leaf\n"));
  EXPECT_THAT(tool({"tree", "recording"}), ContainsRegex("leaf[^\n]*\\[partial"));
  EXPECT_THAT(tool({"info", "recording"}), ContainsRegex("leaf: dropped from [0-9.]+[mu]?s"));
}

TEST_P(UnderABudget, AFunctionIsGivenBackWhenItsPhaseIsOver) {
  ASSERT_TRUE(in_some_run([&] {
    play("phases", {"--ftrace-out=log", "--ftrace-budget=10%"});
    return text("hot", "estimated_calls", "log") != "null";
  }));
  const std::string log = read("log");
  EXPECT_LT(log.find("budget drops leaf\n"), log.find("budget drops other_leaf\n"));
  EXPECT_THAT(log, HasSubstr("budget gives back leaf\n"));
  EXPECT_THAT(log.substr(log.rfind(" rare\n")), ContainsRegex("^ rare\nFUN[^\n]* leaf\n"));
  EXPECT_GT(figure("hot", "estimated_calls", "log"), figure("hot", "calls", "log"));
}

TEST_P(UnderABudget, TheOpenCallsOfADroppedRecursionEndBeforeWhatFollows) {
  play("recursion");
  EXPECT_EQ(text("fibonacci", "partial"), "true");
  EXPECT_EQ(recorded().only({"main", "fibonacci", "rare"}).first("rare").depth, 1);
}

// No sample can have timed that call, and the short ones come to far less.
TEST_P(UnderABudget, ALongCallOfADroppedFunctionCountsInItsEstimate) {
  EXPECT_TRUE(in_some_run([&] {
    play("interpreter");
    const uint64_t script_ns = figure("long_script", "total_ns");
    EXPECT_LT(figure("interpret", "max_ns"), script_ns);
    return text("interpret", "estimated_total_ns") != "null" &&
           figure("interpret", "estimated_total_ns") > script_ns / 4;
  }));
}

// Nearly every call that is timed is an inner one.
TEST_P(UnderABudget, TheOuterCallsOfARecursionCountInItsEstimate) {
  EXPECT_TRUE(in_some_run([&] {
    play("steps");
    return text("step", "estimated_total_ns") != "null" &&
           figure("step", "estimated_total_ns") > figure("main", "self_cpu_ns") / 4 * 3;
  }));
}

TEST_P(UnderABudget, ALongTracedCalleeCountsInItsDroppedCallersEstimate) {
  EXPECT_TRUE(in_some_run([&] {
    play("walks");
    return text("walk", "estimated_total_ns") != "null" &&
           figure("walk", "estimated_total_ns") > figure("grind", "self_cpu_ns") / 4 * 3;
  }));
}

// The processor reaches its exit long before it has the result.
TEST_P(UnderABudget, TheWorkThatAShortCallLeavesUnfinishedCountsInItsEstimate) {
  EXPECT_TRUE(in_some_run([&] {
    play("divisions");
    return text("divide", "estimated_total_ns") != "null" &&
           figure("divide", "estimated_total_ns") > figure("divisions", "self_cpu_ns") / 2;
  }));
}

TEST_P(UnderABudget, CallsStayBalancedWhileSledsChangeUnderOtherThreads) {
  play("threads", kRecorded + Arguments{"--ftrace-stats"});
  const CallLog log(tool({"log", "recording", "--only=worker,batch,rare"}));
  auto edges = log.edges();
  EXPECT_EQ((edges[{"worker", "rare"}]), 4 * 30);
  EXPECT_EQ((edges[{"^", "worker"}]), 4);
  EXPECT_EQ((edges[{"batch", "batch"}]), 0);
  EXPECT_EQ(text("hot", "partial"), "true");
}

TEST_P(UnderABudget, AForkedChildHasItsOwnFigures) {
  play("fork");
  const CallLog log = recorded();
  EXPECT_EQ(log.count("ftrace: budget drops leaf"), 2);
  EXPECT_EQ(log.first("ftrace: budget drops other_leaf").pid, log.first("rare").pid);
  EXPECT_EQ(text("other_leaf", "partial"), "true");
}

TEST_P(UnderABudget, AProgramThatForbidsPatchingHasItsHotCallsCountedExactly) {
  const uint64_t batches = play("sandbox");
  EXPECT_LT(figure("leaf", "calls"), batches * kBatch / 2);
  EXPECT_NEAR(figure("leaf", "estimated_calls"), batches * kBatch, 1);
  EXPECT_GE(figure("nap", "total_ns"), kNapNs);
}

TEST_P(UnderABudget, CodeThatTheProgramHasMadeWritableStaysSo) {
  for (const char* scene : {"writable", "writable-with-no-files"}) {
    const std::string said = succeed(command(scene, kRecorded)).err;
    EXPECT_EQ(said.find("writable code makes it unsafe to patch\n") != said.npos, is_rebuilt());
    EXPECT_EQ(text("leaf", "partial"), "true");
  }
}

TEST_P(UnderABudget, AFunctionThatAFlagNamesIsNeverDropped) {
  const uint64_t batches = play("plain", {"--ftrace-stats", "--ftrace-record=recording",
                                          "--ftrace-slow=leaf:1s", "--ftrace-budget=1%"});
  const std::string summary = tool({"info", "recording"});
  EXPECT_THAT(summary,
              HasSubstr("leaf: " + std::to_string(batches * kBatch) + " calls, kept from"));
  EXPECT_THAT(summary, HasSubstr("hot: dropped from"));
  EXPECT_THAT(summary, Not(HasSubstr("leaf: dropped")));
}

TEST_P(UnderABudget, TheStatisticsMarkWhatIsPartialAndWhatIsEstimated) {
  std::string table;
  in_some_run([&] {
    table = succeed(command("beneath", {"--ftrace-stats", "--ftrace-budget=10%"})).err;
    return std::regex_search(table, std::regex(" ~[0-9]+ [^\n]* leaf "));
  });
  EXPECT_THAT(table, ContainsRegex(" ~[0-9]+ +[~>][^\n]* leaf \\[partial: [0-9]+ seen\\]\n"));
  EXPECT_THAT(table, ContainsRegex(" 1 [^\n~]* rare\n"));
}

TEST_P(UnderABudget, WithAScopeThereIsNoEstimate) {
  const std::string table =
      succeed(command("plain", {"--ftrace-stats", "--ftrace-under=batch", "--ftrace-budget=10%"}))
          .err;
  EXPECT_THAT(table, ContainsRegex(" leaf \\[partial: [0-9]+ seen\\]\n"));
  EXPECT_THAT(table, Not(HasSubstr("~")));
}

TEST_P(UnderABudget, ARingAndTheLastCallsSayWhatWasDroppedLongAgo) {
  const Outcome outcome =
      run(command("crash", kRecorded + Arguments{"--ftrace-ring=4K", "--ftrace-last=3"}));
  EXPECT_EQ(outcome.signal, SIGABRT);
  EXPECT_THAT(outcome.err, ContainsRegex("the lists below lack calls of[^\n]* leaf"));
  EXPECT_THAT(tool({"info", "recording"}), HasSubstr("leaf: dropped from"));
}

// A descriptor of ours could be the very one that another thread is about to use.
TEST_P(UnderABudget, ItOpensNoFileWhileTheProgramRuns) {
  EXPECT_THAT(succeed(command("no-files", kRecorded)).err, Not(HasSubstr("unsafe to patch")));
}

}  // namespace
}  // namespace ftrace::test
