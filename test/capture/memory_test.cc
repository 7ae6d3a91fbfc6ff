// Reading a value never faults, blocks or changes the program.

#include <sstream>

#include "test/capture/capture_test.h"

namespace ftrace::test {
namespace {

// The mini libc has no kernel headers of its own.
const Arguments kKernelHeaders = {"-idirafter", "/usr/include", "-idirafter",
                                  "/usr/include/x86_64-linux-gnu"};

class Pointers : public Traced {
 protected:
  // An '@' among the values stands for the next address that the program prints.
  // Returns the messages.
  std::string expect(const Arguments& steps, const Arguments& values,
                     const std::string& libc = "-pie") {
    SCOPED_TRACE(testing::PrintToString(steps) + libc);
    const Outcome outcome = traced(steps, libc);
    std::istringstream addresses(outcome.out);
    std::string expected;
    for (std::string value : values) {
      if (value == "@") addresses >> value;
      expected += "take(arg1=" + value + ")\n";
    }
    const size_t messages = std::min(outcome.err.find("ftrace: "), outcome.err.size());
    if (outcome.exit_code == 0) {
      EXPECT_EQ(texts(outcome.err.substr(0, messages)), expected);
    }
    return outcome.err.substr(messages);
  }

  std::string program(const std::string& libc) {
    return built("test/capture/programs/pointers.c",
                 kKernelHeaders + Arguments{libc, libc == "-pie" ? "-DWITH_SIGHOLD" : "-O2"});
  }

  Outcome traced(const Arguments& steps, const std::string& libc = "-pie") {
    const Launch launch = {.environment = {"FTRACE=--ftrace-only=take --ftrace-value=take:arg1/s"},
                           .timeout_seconds = 60};
    Outcome outcome = run(Arguments{program(libc)} + steps, launch);
    [&] {
      if (outcome.exit_code == 77) GTEST_SKIP() << "userfaultfd is not allowed here";
      EXPECT_EQ(outcome.exit_code, 0) << "signal " << outcome.signal;
    }();
    return outcome;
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
  const auto chosen = [&](const std::string& condition) {
    return CallLog(succeed({program("-pie"), "wild", "--ftrace-if=take:arg1/s" + condition}).err)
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
  expect({"constants"}, {"\"constant\"", "\"constant\"", "@"});
  expect({"block", "constants"}, {"\"constant\"", "\"constant\"", "@"});
  expect({"one-shot"}, {"\"static\"", "@", "@"});
}

TEST_F(Pointers, IntoAPageThatWasProtectedUnseenAreSafeHoweverTheSignalIsKeptOff) {
  const Arguments values = {"\"static\"", "\"static\"", "@"};
  for (const char* libc : {"-pie", "-static", "--libc=mini"}) {
    for (const char* how : {"handler", "ignored", "default", "sigprocmask", "pthread_sigmask",
                            "syscall", "setcontext", "sa_mask", "sigsuspend"})
      expect({"unseen", how}, values, libc);
  }
  expect({"unseen", "sighold"}, values);
  expect({"block", "exec", "unseen", "inherited"}, values);
  expect({"filter", "unseen", "sigprocmask"}, values);
  expect({"unseen", "raw-mask"}, values);
  expect({"unseen", "raw-default"}, values);
}

TEST_F(Pointers, AreSafeInAThreadThatHasBlockedTheSignalUnseen) {
  for (const char* libc : {"-pie", "-static", "--libc=mini"}) {
    for (const char* how : {"munmap", "mmap", "syscall"})
      expect({"replace", how}, {"\"static\"", "\"static\"", "@"}, libc);
    expect({"unmap"}, {"\"mapped\"", "\"mapped\"", "\"mapped\"", "@"}, libc);
  }
}

TEST_F(Pointers, IntoAFileThatHasBeenTruncatedShowAsAddresses) {
  expect({"truncate"}, {"\"file\"", "\"file\"", "@"});
  expect({"block", "truncate"}, {"\"file\"", "\"file\"", "@"});
}

TEST_F(Pointers, AreSafeWhileAnotherThreadProtectsThePage) {
  for (const Arguments& steps : {Arguments{}, {"block"}, {"filter"}, {"filter", "block"}})
    EXPECT_EQ(CallLog(traced(steps + Arguments{"race"}).err).lines().size(), 3000);
}

TEST_F(Pointers, AreSafeWhileAnotherThreadProtectsThePageAndTheMaskChanges) {
  for (const char* step : {"race-masks", "race-masks-own"})
    EXPECT_EQ(CallLog(traced({step}).err).lines().size(), 200000) << step;
}

TEST_F(Pointers, IntoAPageThatIsNotInMemoryOrNotSafeAreLeftAloneAndCounted) {
  const auto counted = testing::StartsWith("ftrace: 1 times a pointer was not followed");
  EXPECT_THAT(expect({"out"}, {"@"}), counted);
  for (const char* step : {"dropped", "dropped-own"})
    EXPECT_THAT(expect({step}, {"\"dropped\"", "\"dropped\"", "@"}), counted);
  EXPECT_THAT(expect({"filter", "block", "out"}, {"@"}), counted);
  EXPECT_EQ(expect({"block", "shrink"}, {"\"heap\"", "@"}), "");
}

TEST_F(Pointers, DoNotWaitForAUserfaultfd) {
  expect({"watch"}, {"@"});
  expect({"watch-heap"}, {"\"heap\"", "@"});
  expect({"filter", "exec", "watch"}, {"@"});
}

TEST_F(Pointers, AreReadWithNoUnusualSystemCallUnderAFilter) {
  expect({"filter", "wild"}, wild_);
  expect({"filter", "exec", "wild"}, wild_);
  expect({"unseen-filter", "wild"}, wild_);
}

}  // namespace
}  // namespace ftrace::test
