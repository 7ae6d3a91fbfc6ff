// Under a budget, a program that was not rebuilt gets its own code back while a function rests.

#include "test/runtime/traced.h"

namespace ftrace::test {
namespace {

using testing::ContainsRegex;

class Resting : public Traced {
 protected:
  // Returns how often the hot function's code has changed.
  int play(const std::string& scene) const {
    SCOPED_TRACE(scene);
    return std::stoi(succeed({built_path("bin/ftrace"), "run", "--ftrace-record=recording",
                              "--ftrace-budget=10%", "--ftrace-skip=untraced*,preempt", "--",
                              built_plainly("gcc", "resting.c", {"-O2", "-pthread"}), scene})
                         .out);
  }
};

TEST_F(Resting, CodeChangesUnderASignalsHandler) {
  for (const char* scene : {"handler", "fault-handler", "signal-stack"}) EXPECT_GE(play(scene), 15);
}

TEST_F(Resting, CodeChangesUnderAFiberThatAHandlerHasLeft) { EXPECT_GE(play("fiber"), 4); }

TEST_F(Resting, TheWindowsAreInWhileThereIsAnotherThread) { EXPECT_GE(play("thread"), 7); }

TEST_F(Resting, TheyStayInOnceAnotherProcessSharesTheMemory) {
  EXPECT_EQ(play("shared-memory"), 4);
}

TEST_F(Resting, TheyStayInOnceAHandlerHasBeenInstalledPastTheInterposers) {
  EXPECT_EQ(play("unseen-handler"), 4);
}

TEST_F(Resting, NothingChangesWhileThereIsAHandlerThatTheLibcHasNotInstalled) {
  EXPECT_EQ(play("raw-handler"), 3);
}

TEST_F(Resting, TheFirstOfTwoSignalsIsMovedBeforeTheSecondIsHandled) {
  EXPECT_GE(play("two-signals"), 3);
}

TEST_F(Resting, CodeStillChangesAfterJumpsOutOfHandlersOrAQuestionAboutOne) {
  for (const char* scene : {"jumps", "query"}) EXPECT_GE(play(scene), 7);
}

// The tracer's own walks of the stack would run the loader's code.
TEST_F(Resting, TheLoaderMayBeTracedToo) {
  const Outcome outcome = succeed({built_path("bin/ftrace"), "run", "--ftrace-record=recording",
                                   "--ftrace-budget=10%", "--ftrace-module=libc.so*,ld-*", "--",
                                   "bash", "-c", "for ((i = 0; i < 20000; i++)); do :; done"});
  EXPECT_THAT(outcome.err, testing::Not(testing::HasSubstr("fibers")));
  EXPECT_THAT(tool({"report", "recording", "--only=malloc"}), testing::HasSubstr("[partial"));
}

TEST_F(Resting, ACallThatJumpsToARestingFunctionEndsWithNoReturnSite) {
  play("no-site");
  EXPECT_EQ(CallLog(tool({"log", "recording", "--only=jump_to_hot,nap,later"}))
                .edges()[std::pair("jump_to_hot", "nap")],
            3);
  EXPECT_THAT(
      tool({"report", "recording", "--only=jump_to_hot", "--format=csv", "--fields=ends_not_seen"}),
      ContainsRegex("\njump_to_hot,3,[0-9,]*,0\n"));
}

}  // namespace
}  // namespace ftrace::test
