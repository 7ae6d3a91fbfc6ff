// A signal's handler does what it would have done untraced, and none of its calls is lost.
#include <csignal>

#include "test/runtime/traced.h"

namespace ftrace::test {
namespace {

constexpr char kInterruptions[] = "test/faults/programs/interruptions.c";
constexpr char kSystemV[] = "test/faults/programs/system_v.c";

class Interruptions : public Traced {
 protected:
  void expect_hearings(const char* how, size_t count) {
    SCOPED_TRACE(how);
    const Arguments command = {built(kInterruptions), how};
    const std::string out = std::to_string(count) + "\n";
    ASSERT_EQ(succeed(command).out, out);
    EXPECT_EQ(succeed(command + Arguments{"--ftrace-out=log"}).out, out);
    EXPECT_EQ(CallLog(read("log")).count("heard"), count);
    EXPECT_EQ(succeed(command + Arguments{"--ftrace-record=recording"}).out, out);
    EXPECT_EQ(recorded().count("heard"), count);
    EXPECT_EQ(succeed(command + Arguments{"--ftrace-last=5"}).out, out);
  }
};

TEST_F(Interruptions, ThatAskForASignalStackWhereThereIsNoneRunOnTheProgramsStack) {
  expect_hearings("deep", 1);
  expect_hearings("deep_fault", 1);
}

TEST_F(Interruptions, MayChainToTheHandlerThatAnOlderFunctionReports) {
  expect_hearings("chain", 1);
  expect_hearings("chain_unseen", 1);
}

TEST_F(Interruptions, MayBeSetBySystemVsFunctions) {
  for (const char* link : {"-pie", "-static"}) {
    const std::string program = built(kSystemV, {link});
    const Outcome outcome = run({program, "--ftrace-last=5", "--ftrace-out=log"});
    EXPECT_EQ(outcome.out, run({program}).out) << link;
    EXPECT_EQ(outcome.signal, SIGTERM);
    EXPECT_EQ(CallLog(read("log")).count("last_step"), 1) << link;
  }
}

TEST_F(Interruptions, LeaveThoseNamesToAProgramThatHasItsOwn) {
  const std::string library = built_plainly("gcc", kSystemV, {"-DOWN_NAMES", "-shared", "-fPIC"});
  const std::string program = built(kSystemV, {"-DUSES_OWN_NAMES", "-fPIC", library});
  EXPECT_EQ(run({program, "--ftrace-out=log"}).exit_code, 42);
}

TEST_F(Interruptions, MayEndTheirThread) {
  expect_hearings("exit", 20);
  expect_hearings("queued_exit", 20);
}

TEST_F(Interruptions, MayWatchTheClockUntilASecondSignalComes) { expect_hearings("twice", 20); }

TEST_F(Interruptions, MaySwitchFibers) {
  expect_hearings("switch", 100);
  expect_hearings("one_shot_switch", 100);
}

}  // namespace
}  // namespace ftrace::test
