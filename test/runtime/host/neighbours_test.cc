// The runtime beside other things: a sanitizer, a timer, a filter, a pause and a small disk.
#include <sys/stat.h>

#include "test/runtime/traced.h"
#include "test/support/report.h"

namespace ftrace::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

constexpr char kRecord[] = "--ftrace-record=recording";
// The program sleeps for 500 ms where no traced call should be charged.
constexpr double kSleepNs = 500e6;

class Neighbours : public Traced {
 protected:
  static std::string program() { return built("neighbours.cpp"); }
  Report report() const { return Report(tool({"report", "recording"})); }
};

TEST_F(Neighbours, ASanitizersReportLeavesTheTraceWhole) {
  for (const char* compiler : {"FTRACE_CXX=g++", "FTRACE_CXX=clang++"}) {
    const Outcome outcome = run({built("neighbours.cpp", {"-fsanitize=address"}, {compiler}),
                                 "overrun", "--ftrace-out=log", kRecord, "--ftrace-last=5"});
    EXPECT_EQ(outcome.exit_code, 1);
    EXPECT_THAT(outcome.err, AllOf(HasSubstr("AddressSanitizer"), HasSubstr("#0 main\n")));
    EXPECT_EQ(CallLog(read("log")).only({"main", "leaf"}).tree(), "main(leaf)");
    EXPECT_EQ(info("ended"), "stopped by a sanitizer");
  }
}

TEST_F(Neighbours, TheExitStatusIsRecordedUnderASanitizerThatWrapsAtexit) {
  EXPECT_EQ(run({built("neighbours.cpp", {"-fsanitize=thread"}), "three", kRecord}).exit_code, 3);
  EXPECT_EQ(info("ended"), "exited with status 3");
}

TEST_F(Neighbours, ATimerOfTheProgramsIsNoReasonToGiveUpOnASlowReader) {
  EXPECT_EQ(shell(program() + " timer --ftrace 2>&1 | (sleep 3; grep -c ' leaf$')").out,
            "100001\n");
}

TEST_F(Neighbours, AMarkersStringMayBelongToATemporary) {
  const Outcome outcome = succeed({program(), "temporary", "--ftrace-only=main"});
  EXPECT_EQ(CallLog(outcome.err).tree(), "main({path \"temporary\" 0})");
}

TEST_F(Neighbours, AMarkersStringEndsWhereMemoryDoes) {
  const Outcome outcome = succeed({program(), "unterminated", "--ftrace-only=mark_*"});
  EXPECT_EQ(CallLog(outcome.err).tree(), "mark_end_of_page({end \"xxx\"})");
}

TEST_F(Neighbours, ACallIsNotChargedForAWaitInACallerThatIsFilteredOut) {
  succeed({program(), "wait", kRecord, "--ftrace-only=handle"});
  EXPECT_LT(report()["handle"].total, kSleepNs);
}

TEST_F(Neighbours, ACallThatIsOpenWhenTracingStopsEndsThere) {
  for (const Arguments& more : {Arguments{}, Arguments{"restart"}}) {
    for (const char* flag : {"--ftrace-only=*", "--ftrace-slow=look_away:10ms"}) {
      Arguments command = {program(), "pause", kRecord, flag};
      command.insert(command.end(), more.begin(), more.end());
      succeed(command);
      EXPECT_THAT(report()["look_away"].total, AllOf(testing::Ge(19.9e6), testing::Lt(kSleepNs)));
      EXPECT_THAT(tool({"tree", "recording"}), HasSubstr("look_away  [end not recorded]"));
    }
  }
}

TEST_F(Neighbours, AProcessThatEndsGivesBackTheRingThatItHasNotUsed) {
  succeed({program(), "children", kRecord, "--ftrace-ring=1M"});
  EXPECT_EQ(report().calls("leaf"), 51);
  struct stat status = {};
  ASSERT_EQ(stat(path("recording").c_str(), &status), 0);
  EXPECT_LT(status.st_blocks * 512, 2 << 20);
}

TEST_F(Neighbours, ARingThatDoesNotFitKeepsItsLatestCallsAndCountsTheRest) {
  const Outcome outcome =
      shell("ulimit -f 300; " + program() + " many " + kRecord + " --ftrace-ring=1M 2>&1 | cat");
  EXPECT_THAT(outcome.out, HasSubstr(" calls could not be recorded: File too large"));
  const uint64_t kept =
      Report(run({built_path("bin/ftrace"), "report", "recording"}).out).calls("leaf");
  EXPECT_GT(kept, 0);
  EXPECT_EQ(kept + std::stoull(info("lost")), 100'002);
}

TEST_F(Neighbours, TheLogAndTheRecordingCannotShareAFile) {
  write("recording", "precious");
  const Outcome outcome = run({program(), "none", kRecord, "--ftrace-out=./recording"});
  EXPECT_EQ(outcome.exit_code, 2);
  EXPECT_EQ(outcome.err, "ftrace: the log and the recording cannot both go to recording\n");
  EXPECT_EQ(read("recording"), "precious");
}

}  // namespace
}  // namespace ftrace::test
