// Reading a value never faults, blocks or changes the program.

#include <sstream>

#include "test/capture/capture_test.h"

namespace ftrace::test {
namespace {

// The mini libc has none of its own.
const Arguments kKernelHeaders = {"-idirafter", "/usr/include", "-idirafter",
                                  "/usr/include/x86_64-linux-gnu"};

class Pointers : public Traced {
 protected:
  // An '@' among the values stands for the next address that the program prints.
  void expect(const Arguments& steps, const Arguments& values, const std::string& libc = "-pie") {
    const Launch launch = {.environment = {"FTRACE=--ftrace-only=take --ftrace-value=take:arg1/s"},
                           .timeout_seconds = 60};
    const Outcome outcome =
        run(Arguments{built("test/capture/programs/pointers.c", kKernelHeaders + Arguments{libc})} +
                steps,
            launch);
    if (outcome.exit_code == 77) GTEST_SKIP() << "userfaultfd is not allowed here";
    EXPECT_EQ(outcome.exit_code, 0) << "signal " << outcome.signal;
    std::istringstream addresses(outcome.out);
    std::string expected;
    for (std::string value : values) {
      if (value == "@") addresses >> value;
      expected += "take(arg1=" + value + ")\n";
    }
    EXPECT_EQ(texts(outcome.err), expected);
  }

  const std::string longest_ = '"' + std::string(255, 'x') + '"';
  const Arguments wild_ = {"NULL",   "@",          "@", "@",      longest_ + "...",
                           longest_, "\"xxx\"...", "@", "\"xx\"", "@"};
};

TEST_F(Pointers, ThatCannotBeReadShowAsAddressesOrAreCut) {
  expect({"wild"}, wild_);
  expect({"wild"}, wild_, "-static");
}

TEST_F(Pointers, MeetNoConditionThatTheirUnreadPartCouldChange) {
  const std::string program =
      built("test/capture/programs/pointers.c", kKernelHeaders + Arguments{"-pie"});
  const auto chosen = [&](const std::string& condition) {
    return CallLog(succeed({program, "wild", "--ftrace-if=take:arg1/s" + condition}).err)
        .count("take");
  };
  EXPECT_EQ(chosen("~x*"), 4);
  EXPECT_EQ(chosen("~*x"), 2);
  EXPECT_EQ(chosen("<xxxx"), 1);
  EXPECT_EQ(chosen("!=y"), 4);
}

TEST_F(Pointers, NeedNoSignal) {
  expect({"block", "wild"}, wild_);
  for (const char* step : {"block", "ignore"}) {
    for (const char* libc : {"-pie", "-static", "--libc=mini"})
      expect({step, "protect"}, {"\"static\"", "@", "\"static\"", "@"}, libc);
  }
  expect({"block", "thread"}, {"\"arena\"", "\"arena\"", "@"});
  expect({"block", "shrink"}, {"\"heap\"", "@"});
}

TEST_F(Pointers, IntoAPageThatHasBeenProtectedSinceItWasReadReachNoHandler) {
  expect({"protect"}, {"\"static\"", "@", "\"static\"", "@"});
  expect({"unseen"}, {"\"static\"", "@"});
}

TEST_F(Pointers, DoNotWaitForAUserfaultfd) {
  expect({"watch"}, {"@"});
  expect({"watch-heap"}, {"\"heap\"", "@"});
  expect({"filter", "exec", "watch"}, {"@"});
}

TEST_F(Pointers, AreReadWithNoUnusualSystemCallUnderAFilter) {
  expect({"filter", "wild"}, wild_);
  expect({"filter", "exec", "wild"}, wild_);
}

}  // namespace
}  // namespace ftrace::test
