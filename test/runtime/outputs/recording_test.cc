// Recordings, the ways to keep only a part of one, and the statistics that need none.
#include <csignal>
#include <map>
#include <sstream>

#include "test/runtime/traced.h"
#include "test/support/report.h"

namespace ftrace::test {
namespace {

using testing::HasSubstr;

constexpr double kMillisecond = 1e6;
constexpr char kRecord[] = "--ftrace-record=recording";

ON_EACH_LIBC(Recording);

TEST_P(Recording, HoldsForkedAndExecutedDescendantsOnOneTimeLine) {
  write("recording", "from an earlier run");
  succeed({program("fork_and_exec.c")}, with_variable(kRecord));
  const CallLog log = own(recorded());
  EXPECT_EQ(log.tree(), "?(in_child) main(after_exec) | main(before afterwards)");
  EXPECT_LT(log.first("before").nanoseconds, log.first("in_child").nanoseconds);
  EXPECT_LT(log.first("after_exec").nanoseconds, log.first("afterwards").nanoseconds);
  EXPECT_EQ(info("processes"), "3");
}

TEST_P(Recording, PercentPGivesEachProcessAFileThatReadsAlone) {
  std::istringstream ids(
      succeed({program("fork_and_exec.c")}, with_variable("--ftrace-record=%p")).out);
  std::string parent, child;
  ids >> parent >> child;
  EXPECT_EQ(own(recorded(parent)).tree(), "main(before afterwards)");
  EXPECT_EQ(own(recorded(child)).tree(), "?(in_child) main(after_exec)");
}

TEST_P(Recording, HoldsEveryCallOfManyThreadsAndProcesses) {
  succeed({program("flood.c"), "10000", "3", "3", kRecord});
  EXPECT_EQ(recorded().only({"worker", "step", "leaf", "last"}).tree(),
            "9 x worker(step(leaf)*10000 last)");
  EXPECT_EQ(info("lost"), "0 calls");
}

TEST_P(Recording, ReadsWithTheProgramGone) {
  std::filesystem::copy_file(program("calls.c"), path("copy"));
  succeed({"./copy", "an argument", kRecord});
  std::filesystem::remove(path("copy"));
  EXPECT_EQ(own(recorded()).tree(), kCallsTree);
  EXPECT_THAT(info("command"), AllOf(HasSubstr("./copy"), HasSubstr("an argument")));
}

// `bounds` has the most that some functions can have taken, as timing.cpp measured it.
void expect_known_times(const Report& report, const std::string& bounds) {
  // The table has three digits.
  constexpr double kLow = 0.994 * kMillisecond;
  constexpr double kHigh = 1.006;
  const std::map<std::string, double> least = {{"parent", 24},     {"recurse", 10},
                                               {"tail_caller", 5}, {"tail_into_libc", 0},
                                               {"thrower", 3},     {"jumper", 3}};
  std::map<std::string, double> most;
  std::istringstream lines(bounds);
  for (std::string name; lines >> name;) lines >> most[name];
  for (const auto& [name, milliseconds] : least) {
    EXPECT_EQ(report.calls(name), name == "recurse" ? 5 : 1) << name;
    EXPECT_GE(report[name].total, milliseconds * kLow) << name;
    EXPECT_LE(report[name].total, most.at(name) * kHigh) << name;
  }
  const Report::Row& parent = report["parent"];
  const Report::Row& sleeper = report["sleeper"];
  EXPECT_EQ(sleeper.calls, 5);
  EXPECT_GE(sleeper.total, 20 * kLow);
  EXPECT_NEAR(parent.self + sleeper.total, parent.total, 0.012 * parent.total);
  EXPECT_GE(parent.self, 4 * kLow);
  EXPECT_GE(sleeper.max, 12 * kLow);
  EXPECT_EQ(sleeper.p99, sleeper.max);
  // Three calls lasted at least the median, and none less than 2 ms. Percentiles are within 3.2%.
  EXPECT_GE(sleeper.p50, 2 * kLow * 0.968);
  EXPECT_LE(sleeper.p50 * 0.968,
            (sleeper.total * kHigh - sleeper.max / kHigh - 4 * kLow) / 2 * kHigh);
  EXPECT_NEAR(report["recurse"].self, report["recurse"].total, 0.012 * report["recurse"].total);
  EXPECT_GE(report["tail_callee"].total, 3 * kLow);
}

constexpr char kTimedFunctions[] =
    "--ftrace-only=main,call_each,parent,sleeper,recurse,thrower,jumper,tail_*";

TEST_P(Recording, HasTheRightTimesAcrossRecursionExceptionsLongjmpAndTailCalls) {
  const Outcome outcome = succeed({program("timing.cpp"), "each", kRecord, kTimedFunctions});
  expect_known_times(Report(tool({"report", "recording"})), outcome.out);
}

TEST_P(Recording, StatsHaveTheSameTimesAndWriteNoFile) {
  for (const char* clock : {"--ftrace-clock=tsc", "--ftrace-clock=monotonic"}) {
    SCOPED_TRACE(clock);
    const Outcome outcome =
        succeed({program("timing.cpp"), "each", "--ftrace-stats", clock, kTimedFunctions});
    expect_known_times(Report(outcome.err), outcome.out);
    EXPECT_EQ(Report(outcome.err).functions().front(), "main");
  }
  EXPECT_TRUE(std::filesystem::is_empty(directory()));
}

TEST_P(Recording, StatsAddUpThreadsAndEachProcessCountsItsOwnCalls) {
  const Report stats(succeed({program("flood.c"), "10000", "3", "2", "--ftrace-stats"}).err);
  EXPECT_EQ(stats.calls("main"), 1);
  EXPECT_EQ(stats.calls("worker"), 6);
  EXPECT_EQ(stats.calls("leaf"), 60000);
}

TEST_P(Recording, SlowKeepsEachSlowCallWholeAndNoFastOne) {
  const Outcome outcome =
      succeed({program("timing.cpp"), "serve", kRecord, "--ftrace-slow=req*st:20ms"});
  const CallLog log = own(recorded());
  // On a busy machine others may have been slow too, and the program has counted them.
  const size_t kept = log.count("request");
  EXPECT_LE(kept, std::stoul(outcome.out));
  EXPECT_EQ(log.count("stall"), 3);
  EXPECT_EQ(log.count("lookup"), kept);
  EXPECT_EQ(log.count("quick"), 3 * kept);
  EXPECT_THAT(log.tree(), HasSubstr("request(quick*2 lookup(quick stall))"));
  EXPECT_THAT(info("watched"), HasSubstr("request: 3000 calls"));
}

TEST_P(Recording, MinKeepsOnlyTheLongCallsAndTheirCallers) {
  const Outcome outcome = succeed({program("timing.cpp"), "serve", kRecord, "--ftrace-min=20ms"});
  const CallLog log = own(recorded());
  EXPECT_EQ(log.edges().at({"lookup", "stall"}), 3);
  EXPECT_EQ(log.edges().at({"serve", "request"}), log.count("request"));
  EXPECT_LE(log.count("request"), std::stoul(outcome.out));
  EXPECT_LE(log.count("quick"), std::stoul(outcome.out) - 3);
  EXPECT_GE(Report(tool({"report", "recording"}))["stall"].total, 119 * kMillisecond);
}

TEST_P(Recording, ARingReadsWhileTheProgramRunsAndAfterItIsKilled) {
  Process process({program("flood.c"), "300000", "0", "1", "stay", "--ftrace-ring=16K",
                   "--ftrace-record=" + path("recording"),
                   "--ftrace-only=main,worker,step,leaf,last"});
  ASSERT_TRUE(process.await_output("done"));
  const std::string running = tool({"log", "recording"});
  kill(process.pid(), SIGKILL);
  process.wait();
  EXPECT_EQ(tool({"log", "recording"}), running);
  const CallLog log(running);
  // The callers' entries were overwritten long ago.
  EXPECT_THAT(log.tree(),
              testing::MatchesRegex("main\\(worker\\((step )?step\\(leaf\\)\\*[0-9]+ last\\)\\)"));
  EXPECT_THAT(log.count("leaf"), testing::AllOf(testing::Ge(500), testing::Le(16384 / 16)));
  EXPECT_LT(std::filesystem::file_size(path("recording")), 128 << 10);
}

using Recordings = Traced;

TEST_F(Recordings, TakeAtMostSixteenBytesACall) {
  succeed({built("flood.c"), "500000", "0", "1", kRecord});
  EXPECT_EQ(info("calls"), "1000003");
  EXPECT_LE(std::filesystem::file_size(path("recording")), 16 * 1'000'003);
}

TEST_F(Recordings, ThatMayNotGrowCountWhatTheyLose) {
  const Outcome outcome = shell("ulimit -f 500; " + built("flood.c") + " 100000 0 1 " + kRecord);
  EXPECT_EQ(outcome.out, "done\n");
  const std::string lost = std::to_string(200'003 - std::stoul(info("calls")));
  EXPECT_THAT(info("lost"), testing::StartsWith(lost + " calls"));
  EXPECT_EQ(outcome.err, "ftrace: " + lost + " calls could not be recorded: File too large\n");
}

TEST_F(Recordings, OnAFullDeviceCostNothingButTheCalls) {
  const Outcome outcome =
      succeed({built("flood.c"), "20000", "0", "1", "--ftrace-record=/dev/full"});
  EXPECT_EQ(outcome.err, "ftrace: 40003 calls could not be recorded: No space left on device\n");
}

TEST_F(Recordings, CannotGoDownAPipe) {
  const Outcome outcome = shell(built("calls.c") + " --ftrace-record=/dev/stdout | cat");
  EXPECT_EQ(outcome.out, "");
  EXPECT_THAT(outcome.err, HasSubstr("a recording must be a file"));
}

TEST_F(Recordings, ThatAreTruncatedInUseDoNotKillTheProgram) {
  const Outcome outcome = succeed({built("flood.c"), "20000", "0", "1", "truncate", kRecord});
  EXPECT_EQ(outcome.out, "done\n");
  EXPECT_THAT(outcome.err, HasSubstr("was truncated while in use"));
}

TEST_F(Recordings, ASlowCallOfManyBlocksIsKeptWhole) {
  succeed({built("timing.cpp"), "large", "100000", kRecord, "--ftrace-slow=request:30ms"});
  EXPECT_EQ(recorded().tree(), "main(serve(request(quick*100000 lookup(quick stall))))");
}

TEST_F(Recordings, ASlowCallThatOutgrowsItsBufferSaysWhatIsMissing) {
  const Outcome outcome = succeed({built("timing.cpp"), "large", "100000", kRecord,
                                   "--ftrace-slow=request:39ms", "--ftrace-ring=64K"});
  const CallLog log = recorded();
  EXPECT_EQ(log.edges().at({"lookup", "stall"}), 1);
  // Nothing is lost if the call had proved slow by the time its buffer was full.
  const size_t lost = std::stoul(info("lost"));
  // A call that is open where the gap ends has a line, though its entry was lost.
  EXPECT_THAT(lost + log.count("quick"), testing::AnyOf(100'001, 100'002));
  EXPECT_EQ(outcome.err.find(std::to_string(lost) + " calls") != std::string::npos, lost != 0);
}

TEST_F(Recordings, ACallThatHangsUntilTheProgramIsKilledIsKeptAsSlowOrLong) {
  for (const char* flag : {"--ftrace-slow=end:1ns", "--ftrace-min=1h"}) {
    for (const int signal : {SIGTERM, SIGKILL}) {
      Process process({built("endings.c"), "wait", flag, "--ftrace-record=" + path("recording")});
      ASSERT_TRUE(process.await_output("ready"));
      kill(process.pid(), signal);
      process.wait();
      EXPECT_EQ(recorded().tree(), "main(end)") << flag << " and signal " << signal;
    }
  }
}

TEST_F(Recordings, RingsAndStatsTakeNoMoreMemoryForALongerRun) {
  for (const Arguments& flags : {Arguments{"--ftrace-stats"},
                                 {kRecord, "--ftrace-ring=64K"},
                                 {kRecord, "--ftrace-slow=step:1h"},
                                 {"--ftrace-last=100"}}) {
    const auto peak_kib = [&](const char* calls) {
      Arguments command = {built("flood.c"), calls, "0", "1", "stay"};
      command.insert(command.end(), flags.begin(), flags.end());
      Process process(command, {.directory = directory()});
      EXPECT_TRUE(process.await_output("done"));
      return peak_kib_of(process);
    };
    EXPECT_LE(peak_kib("1000000"), peak_kib("10000") + 256) << flags.back();
  }
}

TEST_F(Recordings, LeadFromTheExampleServersStallToItsCulpritInTwoCommands) {
  succeed({built_path("examples/server"), "10000", kRecord, "--ftrace-slow=handle_request:1.9ms"});
  EXPECT_EQ(recorded().edges().at({"append_to_journal", "rotate_journal"}), 1);
  EXPECT_THAT(tool({"tree", "recording"}), AllOf(HasSubstr("10000"), HasSubstr("rotate_journal")));
}

}  // namespace
}  // namespace ftrace::test
