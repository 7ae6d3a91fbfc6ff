// --ftrace-last and a ring keep the calls that led to a crash, whatever the program's handler does.
#include <csignal>
#include <sstream>

#include "test/runtime/traced.h"

namespace ftrace::test {
namespace {

using testing::ContainsRegex;
using testing::EndsWith;
using testing::HasSubstr;

constexpr char kCrashes[] = "test/faults/programs/crashes.c";
constexpr char kHandlers[] = "test/faults/programs/handlers.c";
constexpr char kUnheard[] = "test/faults/programs/unheard.c";
constexpr char kFault[] = "SIGSEGV at address 0x18 in use, at instruction 0x";

ON_EACH_LIBC(Crashes);

TEST_P(Crashes, LastEndsAtTheFirstFatalSignal) {
  for (const char* how :
       {"raise", "return", "one_shot", "abort", "exit", "unhandled", "jumps", "repairs"}) {
    SCOPED_TRACE(how);
    const Outcome plain = run({program(kCrashes), how});
    const Outcome outcome = run({program(kCrashes), how, "--ftrace-last=10"});
    EXPECT_EQ(outcome.signal, plain.signal);
    EXPECT_EQ(outcome.exit_code, plain.exit_code);
    const CallLog log(outcome.err);
    EXPECT_EQ(log.count("last_good_step"), 1);
    EXPECT_THAT(outcome.err, EndsWith(" use\n"));
    EXPECT_THAT(log.other_text(), HasSubstr(std::string(" got ") + kFault));
    EXPECT_THAT(log.other_text(), HasSubstr("first:\nftrace:   #0 use\nftrace:   #1 main\n"));
  }
}

TEST_P(Crashes, LastIsPrintedWhenAnotherThreadEndsTheProcess) {
  const Outcome outcome = run({program(kCrashes), "reporter", "--ftrace-last=10"});
  EXPECT_EQ(outcome.exit_code, 9);
  EXPECT_THAT(outcome.err, ContainsRegex(" exits while thread [0-9]+ is in a signal's handler\n"));
  EXPECT_THAT(outcome.err, HasSubstr(std::string(" got ") + kFault));
  EXPECT_EQ(CallLog(outcome.err).count("last_good_step"), 1);
}

TEST_P(Crashes, LastEndsAtAnAbortThatIsHandled) {
  const Outcome outcome = run({program(kCrashes), "assertion", "--ftrace-last=50"});
  EXPECT_EQ(outcome.signal, SIGABRT);
  const CallLog log(outcome.err);
  EXPECT_EQ(log.count("last_good_step"), 1);
  EXPECT_EQ(log.count("report_line"), 0);
  EXPECT_THAT(log.other_text(),
              ContainsRegex(" got SIGABRT .*; the calls of its handler, 200[0-9]{2} in all"));
}

TEST_P(Crashes, LastIsPrintedWhenTheStackHasNoRoomForTheProgramsHandler) {
  const Outcome outcome = run({program(kUnheard), "overflows", "--ftrace-last=5"});
  EXPECT_EQ(outcome.signal, SIGSEGV);
  EXPECT_EQ(outcome.out, "");
  EXPECT_EQ(CallLog(outcome.err).count("overflow"), 5);
}

TEST_P(Crashes, ATruncatedRecordingNeverReachesTheProgramsHandler) {
  const Outcome outcome = succeed({program(kUnheard), "truncates", "--ftrace-record=recording"});
  EXPECT_EQ(outcome.out, "");
  EXPECT_THAT(outcome.err, HasSubstr("truncated"));
}

TEST_P(Crashes, AHandlerThatAsksForNoSignalStackGetsNone) {
  EXPECT_EQ(succeed({program(kUnheard), "raises", "--ftrace-last=5"}).out,
            succeed({program(kUnheard), "raises"}).out);
}

TEST_P(Crashes, ARingKeepsWhatLedToTheSignalAndTheHandlerToo) {
  for (const char* how : {"raise", "return", "exit", "kill", "jumps", "repairs"}) {
    SCOPED_TRACE(how);
    run({program(kCrashes), how, "--ftrace-record=recording", "--ftrace-ring=16K"});
    const CallLog log = recorded();
    EXPECT_EQ(log.count("last_good_step"), 1);
    EXPECT_EQ(log.count("early_step"), 0);
    EXPECT_EQ(log.count("reporting"), 1);
    EXPECT_GE(log.count("report_line"), 20000);
    EXPECT_THAT(tool({"log", "recording"}), HasSubstr(kFault));
    EXPECT_THAT(tool({"info", "recording"}), HasSubstr(std::string("signal:     ") + kFault));
  }
}

TEST_P(Crashes, ThatAreSurvivedLeaveNothingBehind) {
  const Outcome outcome = succeed({program(kCrashes), "jumps_and_exits", "--ftrace-last=5",
                                   "--ftrace-record=recording", "--ftrace-ring=16K"});
  EXPECT_EQ(outcome.err, "");
  EXPECT_EQ(recorded().count("early_step"), 0);
  EXPECT_LT(recorded().count("use"), 500);
}

using Handlers = Traced;

TEST_F(Handlers, OfACrashDoNotLetOtherThreadsOverwriteTheirRings) {
  run({built(kCrashes), "bystander", "--ftrace-record=recording", "--ftrace-ring=16K"});
  EXPECT_EQ(recorded().count("bystander_step"), 1);
}

TEST_F(Handlers, OfACrashHaveTheBacktraceThatTheyWouldHaveHad) {
  if (std::string_view(FTRACE_BUILD_DIR).ends_with("dbg")) GTEST_SKIP() << "it takes a tail call";
  const Outcome outcome = run({built(kHandlers), "--ftrace-last=5"});
  EXPECT_THAT(outcome.out, EndsWith(" frames\n"));
  EXPECT_EQ(outcome.out, run({built(kHandlers)}).out);
}

TEST_F(Handlers, OfEventsCanUnwindFromAnExitAsFromAnEntry) {
  for (const std::string compiler : {"gcc", "clang"}) {
    const Workspace folder;
    const std::string program = folder.build(source_path("test/faults/programs/handlers.c"),
                                             {"-O0", "-iquote", source_path("")}, "handlers",
                                             {.environment = {"FTRACE_CC=" + compiler}});
    std::istringstream depths(succeed({program, "unwind"}).out);
    int at_entry = 0;
    int at_exit = 0;
    depths >> at_entry >> at_exit;
    EXPECT_GT(at_entry, 1) << compiler;
    EXPECT_EQ(at_exit, at_entry) << compiler;
  }
}

TEST_F(Handlers, OfEventsKeepTheirMarkers) {
  const Outcome outcome =
      succeed({built(kHandlers), "marker", "--ftrace", "--ftrace-record=recording"});
  EXPECT_EQ(CallLog(outcome.err).tree(), "main(work({heard \"work\"})*2)");
  EXPECT_EQ(recorded().tree(), CallLog(outcome.err).tree());
}

}  // namespace
}  // namespace ftrace::test
