// The call log: its columns and clock, its destinations, and the processes that share it.
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <list>
#include <sstream>

#include "test/runtime/traced.h"

namespace ftrace::test {
namespace {

using testing::HasSubstr;

ON_EACH_LIBC(Log);

TEST_P(Log, GivesTheIdsAndTheStackInUse) {
  Process process({program("calls.c"), "--ftrace"});
  const uint64_t pid = process.pid();
  const CallLog log(process.wait().err);
  for (const CallLine& line : log.lines()) {
    EXPECT_EQ(line.pid, pid);
    EXPECT_EQ(line.tid, pid);
  }
  const auto bytes = [&](const char* name) { return log.first(name).stack_bytes; };
  EXPECT_EQ(bytes("load"), bytes("serve"));
  EXPECT_EQ(bytes("parse") - bytes("load"), 16);
  // `handle` has 200 bytes of its own.
  const CallLine& callee = (&log.first("handle"))[1];
  EXPECT_GE(callee.stack_bytes - bytes("handle"), 208);
  EXPECT_LE(callee.stack_bytes - bytes("handle"), 256);
}

TEST_P(Log, WithNoClockGivesTimeZero) {
  const CallLog log(succeed({program("flood.c"), "100", "0", "1", "--ftrace-clock=none"}).err);
  EXPECT_EQ(own(log).tree(), "main(worker(step(leaf)*100 last))");
  for (const CallLine& line : log.lines()) EXPECT_EQ(line.nanoseconds, 0);
}

TEST_P(Log, FromACommandLineFollowsForkButNotExec) {
  succeed({program("fork_and_exec.c"), "--ftrace-out=log"});
  EXPECT_EQ(tree(read("log")), "?(in_child) | main(before afterwards)");
}

TEST_P(Log, FromTheVariableFollowsExecIntoTheSameFileAndTimeLine) {
  write("log", "from an earlier run\n");
  succeed({program("fork_and_exec.c")}, with_variable("--ftrace-out=log"));
  const CallLog log = own(CallLog(read("log")));
  EXPECT_EQ(log.tree(), "?(in_child) main(after_exec) | main(before afterwards)");
  EXPECT_EQ(log.other_text(), "");
  EXPECT_LT(log.first("before").nanoseconds, log.first("in_child").nanoseconds);
  EXPECT_LT(log.first("after_exec").nanoseconds, log.first("afterwards").nanoseconds);
}

TEST_P(Log, PercentPGivesEachProcessAFile) {
  std::istringstream ids(
      succeed({program("fork_and_exec.c")}, with_variable("--ftrace-out=log.%p")).out);
  std::string parent, child;
  ids >> parent >> child;
  EXPECT_EQ(tree(read("log." + parent)), "main(before afterwards)");
  EXPECT_EQ(tree(read("log." + child)), "?(in_child) main(after_exec)");
}

TEST_P(Log, InAPipeOfManyThreadsAndProcessesHasEveryLineWhole) {
  const Outcome outcome = shell(program("flood.c") + " 3000 3 3 --ftrace 2>&1 | cat");
  const CallLog log = own(CallLog(outcome.out));
  EXPECT_EQ(log.only({"worker", "step", "leaf", "last"}).tree(),
            "9 x worker(step(leaf)*3000 last)");
  EXPECT_EQ(log.other_text(), "done\n");
}

TEST_P(Log, InAFileOfManyThreadsAndProcessesHasEveryLineWhole) {
  for (const char* how : {"--ftrace 2>log", "--ftrace-out=log"}) {
    EXPECT_EQ(shell(program("flood.c") + " 3000 3 3 " + how).out, "done\n");
    const CallLog log = CallLog(read("log")).only({"worker", "step", "leaf", "last"});
    EXPECT_EQ(log.tree() + log.other_text(), "9 x worker(step(leaf)*3000 last)") << how;
  }
}

TEST_P(Log, WhoseReaderLeavesStopsAndTheProgramRunsOn) {
  const Outcome outcome = shell(program("flood.c") +
                                " 100000 2 1 --ftrace 2>&1 >out | head -n 2;"
                                "echo ${PIPESTATUS[0]}");
  EXPECT_EQ(CallLog(outcome.out).lines().size(), 2);
  EXPECT_EQ(CallLog(outcome.out).other_text(), "0\n");
  EXPECT_EQ(read("out"), "done\n");
}

TEST_P(Log, OnAFullDeviceCountsItsLossAndLeavesErrnoAlone) {
  const Outcome outcome = succeed({program("flood.c"), "10000", "0", "1", "--ftrace-out=/dev/full",
                                   "--ftrace-only=main,worker,step,leaf,last"});
  EXPECT_EQ(outcome.out, "done\n");
  EXPECT_EQ(outcome.err, "ftrace: 20003 lines of the log were lost: No space left on device\n");
}

TEST_P(Log, WaitsForTheSlowReaderOfANonBlockingPipe) {
  const Outcome outcome =
      shell(program("flood.c") + " 10000 0 1 nonblocking --ftrace 2>&1 | (sleep 0.2; cat)");
  EXPECT_EQ(tree(outcome.out), "main(worker(step(leaf)*10000 last))");
  EXPECT_EQ(CallLog(outcome.out).other_text(), "done\n");
}

TEST_P(Log, KeepsToTheStderrThatTheProgramBeganWith) {
  const Outcome outcome = succeed({program("flood.c"), "5000", "0", "1", "redirect", "--ftrace"});
  EXPECT_EQ(tree(outcome.err), "main(worker(step(leaf)*5000 last))");
  EXPECT_EQ(read("own"), "");
}

TEST_P(Log, IsFoundAgainAfterADaemonTakesEveryDescriptorAndLeavesTheDirectory) {
  succeed({program("flood.c"), "5000", "0", "1", "daemon", "--ftrace-out=log"});
  EXPECT_EQ(tree(read("log")), "main(worker(step(leaf)*5000 last))");
  succeed({program("flood.c"), "20000", "0", "1", "daemon", "--ftrace-record=recording"});
  EXPECT_EQ(own(recorded()).tree(), "main(worker(step(leaf)*20000 last))");
  succeed({program("flood.c"), "5000", "0", "1", "daemon", "--ftrace"});
  EXPECT_EQ(read("own"), "");
}

TEST_P(Log, WithNoStderrGoesNowhere) {
  EXPECT_EQ(shell(program("calls.c") + " --ftrace 2>&-; echo $?").out, "sum 6\n0\n");
}

using LogFile = Traced;

TEST_F(LogFile, ThatIsTheProgramsStdoutOverwritesNothing) {
  const CallLog log(succeed({built("calls.c"), "--ftrace-out=/dev/stdout"}).out);
  EXPECT_EQ(log.tree(), kCallsTree);
  EXPECT_EQ(log.other_text(), kCallsOutput);
}

TEST_F(LogFile, ThatIsAPipeSaysWhenItsReaderHasGone) {
  const Outcome outcome =
      shell(built("flood.c") + " 100000 0 1 --ftrace-out=/dev/fd/3 3>&1 >out | head -n 1");
  EXPECT_EQ(outcome.err, "ftrace: the log's reader has gone, so the log stops here\n");
  EXPECT_EQ(read("out"), "done\n");
}

TEST_F(LogFile, ThatMayNotGrowHoldsWholeLinesAndCountsTheRest) {
  const Outcome outcome =
      shell("ulimit -f 100; " + built("flood.c") + " 10000 0 1 --ftrace-out=log");
  EXPECT_EQ(outcome.out, "done\n");
  const size_t kept = CallLog(read("log")).lines().size();
  EXPECT_GT(kept, 1000);
  EXPECT_EQ(outcome.err, "ftrace: " + std::to_string(20003 - kept) +
                             " lines of the log were lost: File too large\n");
}

TEST_F(LogFile, ThatIsATerminalGetsEachLineAtOnce) {
  const int terminal = posix_openpt(O_RDWR | O_NOCTTY);
  ASSERT_TRUE(terminal >= 0 && unlockpt(terminal) == 0);
  const std::string name = ptsname(terminal);
  EXPECT_EQ(shell("exec " + built("endings.c") + " kill --ftrace 2>" + name).signal, SIGKILL);
  std::string text;
  for (char c = 0; ::read(terminal, &c, 1) == 1;) text.append(c != '\r' ? 1 : 0, c);
  close(terminal);
  EXPECT_EQ(CallLog(text).tree(), "main(work*3 end)");
}

TEST_F(LogFile, IsWrittenInFewSystemCallsAndNoOthersAreMadeForEachCall) {
  succeed(
      {"strace", "-qq", "-o", "calls", built("flood.c"), "100000", "0", "1", "--ftrace-out=log"});
  EXPECT_EQ(CallLog(read("log")).lines().size(), 200'003);
  EXPECT_LT(std::ranges::count(read("calls"), '\n'), 1000);
}

TEST_F(LogFile, TakesNoMoreMemoryForBeingLong) {
  const auto peak_kib = [&](const char* calls) {
    Process process({built("flood.c"), calls, "0", "1", "stay", "--ftrace-out=/dev/null"});
    EXPECT_TRUE(process.await_output("done"));
    return peak_kib_of(process);
  };
  EXPECT_LE(peak_kib("3000000"), peak_kib("30000") + 256);
}

using PlainRecipe = Traced;

TEST_F(PlainRecipe, GetsItsDepthsFromStackPointersAlone) {
  for (const Arguments& flags : {Arguments{}, {"-O0"}, {"-fcf-protection"}}) {
    SCOPED_TRACE(testing::PrintToString(flags));
    const std::string program = built_by_plain_recipe("calls.c", flags);
    const Outcome outcome = succeed({program, "--ftrace"});
    EXPECT_EQ(outcome.out, kCallsOutput);
    EXPECT_EQ(CallLog(outcome.err).tree() + CallLog(outcome.err).other_text(), kCallsTree);
    succeed({program, "--ftrace-record=recording"});
    EXPECT_EQ(recorded().tree(), kCallsTree);
  }
  EXPECT_FALSE(std::filesystem::exists(path("gmon.out")));
}

TEST_F(PlainRecipe, KeepsItsDepthsOnTheFastPathOfEachThread) {
  const Outcome outcome =
      succeed({built_by_plain_recipe("flood.c"), "20000", "2", "1", "--ftrace"});
  EXPECT_EQ(CallLog(outcome.err).tree(), "main | 2 x worker(step(leaf)*20000 last)");
}

using Clock = Traced;

// `brackets` has the program's own readings of CLOCK_MONOTONIC around each three ticks.
void expect_agreement(const CallLog& log, const std::string& brackets) {
  const CallLog ticks = log.only({"tick"});
  ASSERT_EQ(ticks.lines().size(), 33);
  std::istringstream readings(brackets);
  int64_t first_before = 0, first_after = 0;
  readings >> first_before >> first_after;
  for (size_t i = 1; i <= 10; i++) {
    int64_t before = 0, after = 0;
    readings >> before >> after;
    const double elapsed = ticks.lines()[3 * i + 2].nanoseconds - ticks.lines()[2].nanoseconds;
    EXPECT_GE(elapsed, 0.999 * (before - first_after));
    EXPECT_LE(elapsed, 1.001 * (after - first_before));
  }
}

TEST_F(Clock, AgreesWithClockMonotonicToOnePartInAThousand) {
  const Arguments clocks = {"auto", "tsc", "monotonic"};
  std::list<Process> runs;
  for (const std::string& clock : clocks) {
    for (const std::string& output : {std::string("--ftrace"), "--ftrace-record=" + path(clock)}) {
      runs.emplace_back(Arguments{built("timing.cpp"), "clock", "--ftrace-clock=" + clock, output});
    }
  }
  auto process = runs.begin();
  for (const std::string& clock : clocks) {
    SCOPED_TRACE(clock);
    const Outcome logged = process++->wait();
    expect_agreement(CallLog(logged.err), logged.out);
    const Outcome recording = process++->wait();
    expect_agreement(recorded(clock), recording.out);
  }
  EXPECT_THAT(info("clock", "tsc"), HasSubstr("tsc"));
  EXPECT_EQ(info("clock", "monotonic"), "monotonic");
}

TEST_F(Clock, IsCalibratedWithoutSleeping) {
  succeed({"strace", "-qq", "-o", "calls", built("calls.c"), "--ftrace"});
  EXPECT_THAT(read("calls"),
              Not(AnyOf(HasSubstr("sleep("), HasSubstr("poll("), HasSubstr("select("))));
}

}  // namespace
}  // namespace ftrace::test
