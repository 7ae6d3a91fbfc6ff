// Signal handlers that interrupt the tracer and do not simply return.

#include <sstream>

#include "test/runtime/traced.h"

namespace ftrace::test {
namespace {

class Interrupted : public Traced, public testing::WithParamInterface<std::string> {
 protected:
  void run_with(Arguments arguments) {
    arguments.insert(arguments.begin(), built("interrupted.c"));
    arguments.push_back(GetParam() + "=trace");
    const Outcome outcome = succeed(arguments);
    EXPECT_EQ(outcome.err, "");
    uint64_t pid = 0;
    std::istringstream(outcome.out) >> pid >> made_;
    const CallLog log = GetParam() == "--ftrace-out" ? CallLog(read("trace")) : recorded("trace");
    traced_ = std::ranges::count_if(
        log.lines(), [&](const CallLine& line) { return line.pid == pid && line.text == "work"; });
    in_children_ = log.count("child_work");
  }

  // The program counts a call just before it makes it, so each handler may come between the two.
  void expect_all_but(uint64_t abandoned) const {
    EXPECT_LE(traced_, made_);
    EXPECT_GE(traced_ + abandoned, made_);
  }

  uint64_t made_ = 0;
  uint64_t traced_ = 0;
  uint64_t in_children_ = 0;
};

TEST_P(Interrupted, AForkLosesNoCallOfParentOrChild) {
  for (const Arguments& arguments : {Arguments{"fork-and-exit"},
                                     {"fork-and-return"},
                                     {"raw-fork-and-return"},
                                     {"fork-and-exit", "raw"},
                                     {"fork-and-return", "raw"}}) {
    SCOPED_TRACE(arguments.front() + " " + arguments.back());
    run_with(arguments);
    expect_all_but(0);
    EXPECT_EQ(in_children_, 40 * 100);
  }
}

TEST_P(Interrupted, FibersThatATimerPreemptsLoseNoCall) {
  run_with({"switch"});
  expect_all_but(0);
}

TEST_P(Interrupted, ExitExecAndJumpsLoseOnlyTheCallThatWasNeverMade) {
  for (const char* how : {"exit", "exec", "jump", "thread-exit"}) {
    for (const Arguments& arguments : {Arguments{how}, {how, "raw"}}) {
      SCOPED_TRACE(arguments.front() + " " + arguments.back());
      run_with(arguments);
      expect_all_but(how[0] == 'e' ? 1 : 40);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, Interrupted, testing::Values("--ftrace-out", "--ftrace-record"));

}  // namespace
}  // namespace ftrace::test
