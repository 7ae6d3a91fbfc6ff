// However a program ends, its trace is whole and its status is what it would have been.
#include <csignal>

#include "test/runtime/traced.h"

namespace ftrace::test {
namespace {

using testing::HasSubstr;

struct Ending {
  const char* how;
  int exit_code;
  int signal;
  const char* tree = "main(work*3 end)";
};

constexpr Ending kEndings[] = {
    {"return", 2, 0},
    {"exit", 3, 0},
    {"_exit", 4, 0},
    {"_Exit", 5, 0},
    {"quick_exit", 6, 0},
    {"exec", 8, 0},
    {"abort", -1, SIGABRT},
    {"abort_handled", -1, SIGABRT, "main(work*3 end(on_signal))"},
    {"trap", -1, SIGILL},
    {"divide", -1, SIGFPE},
    {"broken_pipe", -1, SIGPIPE},
    {"real_time", -1, 37},
    {"crash", -1, SIGSEGV, "main(work*3 end(crash))"},
    {"crash_handled_once", -1, SIGSEGV, "main(work*3 end(crash(on_signal)))"},
    {"crash_raised_again", -1, SIGSEGV, "main(work*3 end(crash(raise_again)))"},
    {"crash_then_exit", SIGSEGV, 0, "main(work*3 end(crash(leave_at_once)))"},
    {"thread_crash", -1, SIGSEGV, "crasher(crash) | main(work*3 end)"},
};

// These end the process with no warning to the tracer.
constexpr Ending kSuddenEndings[] = {{"kill", -1, SIGKILL}, {"raw_exit", 7, 0}};

void expect_status(const Outcome& outcome, const Ending& ending) {
  EXPECT_EQ(outcome.exit_code, ending.exit_code);
  EXPECT_EQ(outcome.signal, ending.signal);
}

// The stack is 1 MiB, for threads too.
std::string with_small_stack(const std::string& command) {
  return "ulimit -s 1024; ulimit -c 0; exec " + command;
}

ON_EACH_LIBC(Endings);

TEST_P(Endings, LeaveTheLogWholeAndTheStatusAsItWas) {
  for (const Ending& ending : kEndings) {
    SCOPED_TRACE(ending.how);
    expect_status(run({program("endings.c"), ending.how}), ending);
    const Outcome traced = run({program("endings.c"), ending.how, "--ftrace"});
    expect_status(traced, ending);
    EXPECT_EQ(tree(traced.err) + CallLog(traced.err).other_text(), ending.tree);
  }
}

TEST_P(Endings, LeaveTheRecordingWholeAndAreNotedInIt) {
  for (const Ending& ending : kEndings) {
    SCOPED_TRACE(ending.how);
    expect_status(run({program("endings.c"), ending.how, "--ftrace-record=recording"}), ending);
    EXPECT_EQ(own(recorded()).tree(), ending.tree);
    const std::string noted = ending.how == std::string("exec") ? "exec"
                              : ending.signal != 0 ? "signal " + std::to_string(ending.signal)
                                                   : "status " + std::to_string(ending.exit_code);
    EXPECT_THAT(info("ended"), HasSubstr(noted));
  }
}

TEST_P(Endings, OtherThanAnExecPrintTheStatisticsOnce) {
  for (const Ending& ending : kEndings) {
    if (ending.how == std::string("exec")) continue;
    SCOPED_TRACE(ending.how);
    const Outcome traced = run({program("endings.c"), ending.how, "--ftrace-stats"});
    expect_status(traced, ending);
    EXPECT_NE(traced.err.find(" work\n"), std::string::npos);
    EXPECT_EQ(traced.err.find(" work\n"), traced.err.rfind(" work\n"));
  }
}

TEST_P(Endings, WithNoWarningLoseNothingOfARecordingOrASyncLog) {
  for (const Ending& ending : kSuddenEndings) {
    SCOPED_TRACE(ending.how);
    const Outcome logged = run({program("endings.c"), ending.how, "--ftrace-sync"});
    expect_status(logged, ending);
    EXPECT_EQ(tree(logged.err), ending.tree);
    expect_status(run({program("endings.c"), ending.how, "--ftrace-record=recording"}), ending);
    EXPECT_EQ(own(recorded()).tree(), ending.tree);
    if (!is_mini()) {
      EXPECT_EQ(info("unfinished"), "2 calls");
    }
  }
}

TEST_P(Endings, ByASignalFromOutsideLeaveTheLogWhole) {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGUSR2}) {
    Process process({program("endings.c"), "wait", "--ftrace"});
    ASSERT_TRUE(process.await_output("ready"));
    kill(process.pid(), signal);
    const Outcome outcome = process.wait();
    EXPECT_EQ(outcome.signal, signal);
    EXPECT_EQ(tree(outcome.err), "main(work*3 end)");
  }
}

TEST_P(Endings, ByStackOverflowLeaveTheLogWholeDownToTheLastFrame) {
  for (const char* how : {" overflow", " thread_overflow"}) {
    SCOPED_TRACE(how);
    const Outcome outcome =
        shell(with_small_stack(program("endings.c") + how + " --ftrace --ftrace-record=recording"));
    EXPECT_EQ(outcome.signal, SIGSEGV);
    for (const CallLog& log : {CallLog(outcome.err), recorded()}) {
      const CallLog dives = log.only({"dive"});
      ASSERT_GT(dives.lines().size(), 900);
      EXPECT_EQ(dives.lines().back().depth, dives.lines().size() - 1);
      EXPECT_GT(dives.lines().back().stack_bytes, 1'000'000);
      EXPECT_EQ(log.count("work"), 3);
    }
  }
}

TEST_P(Endings, AnIgnoredSignalStaysIgnored) {
  const Outcome outcome = shell("trap '' PIPE; " + program("endings.c") + " broken_pipe --ftrace");
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_EQ(tree(outcome.err), "main(work*3 end)");
}

TEST_P(Endings, LastPrintsTheOpenCallsAndTheLatest) {
  const Outcome outcome =
      run({program("endings.c"), "crash", "--ftrace-last=3", "--ftrace-only=main,work,end,crash"});
  EXPECT_EQ(outcome.signal, SIGSEGV);
  const CallLog log(outcome.err);
  EXPECT_EQ(log.tree(), "?(work end(crash))");
  EXPECT_THAT(log.other_text(), HasSubstr("dies of signal 11 (SIGSEGV)\n"));
  EXPECT_THAT(log.other_text(),
              HasSubstr("ftrace:   #0 crash\nftrace:   #1 end\nftrace:   #2 main\n"));
}

TEST_P(Endings, LastSpeaksOnceForEachFatalSignalAndNeverAtAnOrdinaryExit) {
  for (const Ending& ending : kEndings) {
    SCOPED_TRACE(ending.how);
    const Outcome outcome = run({program("endings.c"), ending.how, "--ftrace-last=1000"});
    expect_status(outcome, ending);
    if (ending.signal == 0 && ending.how != std::string("crash_then_exit")) {
      EXPECT_EQ(outcome.err, "");
      continue;
    }
    // The report shows the thread that caused the signal, with its calls up to the signal.
    const std::string how = ending.how;
    EXPECT_EQ(tree(outcome.err), how == "thread_crash"      ? "crasher(crash)"
                                 : how.starts_with("crash") ? "main(work*3 end(crash))"
                                                            : "main(work*3 end)");
    EXPECT_EQ(outcome.err.find("dies of"), outcome.err.rfind("dies of"));
  }
}

TEST_P(Endings, LastFoldsAStackThatHasOverflowed) {
  for (const char* how : {" overflow", " thread_overflow"}) {
    const Outcome outcome =
        shell(with_small_stack(program("endings.c") + how + " --ftrace-last=5"));
    EXPECT_EQ(outcome.signal, SIGSEGV);
    const CallLog log(outcome.err);
    EXPECT_EQ(log.count("dive"), 5);
    EXPECT_THAT(log.other_text(), testing::ContainsRegex("#0 dive \\([0-9]{3,} deep\\)\n"));
  }
}

using CoreDump = Traced;

TEST_F(CoreDump, ShowsTheCrashAsItWouldHaveBeen) {
  const std::string program = built("endings.c");
  const std::string command = "ulimit -c unlimited; exec " + program + " crash";
  if (!shell(command).dumped_core || shell("rm core*").exit_code != 0) {
    GTEST_SKIP() << "core dumps do not go to the current directory here";
  }
  EXPECT_TRUE(shell(command + " --ftrace").dumped_core);
  const Outcome debugger =
      shell("gdb -nx -batch -ex bt -ex 'p $_siginfo.si_code' " + program + " core*");
  EXPECT_THAT(debugger.out, testing::ContainsRegex("#0 .* crash .*#1 .* end .*#2 .* main "));
  EXPECT_THAT(debugger.out, HasSubstr("$1 = " + std::to_string(SEGV_MAPERR)));
}

using Interrupt = Traced;

TEST_F(Interrupt, EndsAProgramWhoseLogNobodyReads) {
  ASSERT_EQ(shell("mkfifo pipe").exit_code, 0);
  Process process({"bash", "-c", "exec " + built("flood.c") + " 1000000 0 1 --ftrace 2<>pipe"},
                  {.directory = directory()});
  // Its first line shows that it has started, and the rest cannot fit.
  ASSERT_EQ(shell("head -c 3 <>pipe").out, "FUN");
  kill(process.pid(), SIGTERM);
  const Outcome outcome = process.wait();
  EXPECT_EQ(outcome.signal, SIGTERM);
  EXPECT_EQ(outcome.out, "");
}

}  // namespace
}  // namespace ftrace::test
