// What a flush of the log asks of the kernel, and what a signal in the middle of one does.
#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <map>
#include <sstream>

#include "test/runtime/traced.h"

namespace ftrace::test {
namespace {

// A pseudo-terminal, which takes nothing until the test reads it.
struct Terminal {
  Terminal()
      : fd(posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC)),
        name(unlockpt(fd) == 0 ? ptsname(fd) : "") {}
  Terminal(const Terminal&) = delete;
  Terminal& operator=(const Terminal&) = delete;
  ~Terminal() { close(fd); }

  int fd;
  std::string name;
};

class Flush : public OnEachLibc {
 protected:
  // How many more of each system call a run of `more` steps makes than one of `fewer`.
  std::map<std::string, long> added_calls(long fewer, long more, const Arguments& flags) {
    std::map<std::string, long> counts;
    for (const long steps : {fewer, more}) {
      std::filesystem::remove(path("log"));
      succeed(Arguments{"strace", "-qq", "-o", "calls", program("flood.c"), std::to_string(steps),
                        "0", "1"} +
              flags);
      std::istringstream lines(read("calls"));
      for (std::string line; std::getline(lines, line);) {
        counts[line.substr(0, line.find('('))] += steps == more ? 1 : -1;
      }
    }
    std::erase_if(counts, [](const auto& count) { return count.second == 0; });
    return counts;
  }

  void expect_writes(std::map<std::string, long> calls, const std::string& check) const {
    const long writes = calls["write"];
    EXPECT_GT(writes, 5);
    std::map<std::string, long> expected = {{"write", writes}};
    if (!is_mini()) expected[check] = writes;
    EXPECT_EQ(calls, expected);
  }

  // A call that a jump cuts short may have its line and not have run.
  static void expect_each_step_once(const std::string& log, const std::string& counts) {
    size_t steps = 0;
    size_t jumps = 0;
    std::istringstream(counts) >> steps >> jumps;
    const size_t logged = CallLog(log).count("step");
    EXPECT_GE(jumps, 200);
    EXPECT_GE(logged, steps);
    EXPECT_LE(logged, steps + jumps);
  }
};

INSTANTIATE_TEST_SUITE_P(, Flush, testing::Values("-pie", "--libc=mini"), libc_name);

TEST_P(Flush, IsOneWriteAndOnGlibcALookAtTheDescriptor) {
  expect_writes(added_calls(10'000, 50'000, {"--ftrace-out=log"}), "fcntl");
  expect_writes(added_calls(10'000, 50'000, {"--ftrace"}), "fstat");
  expect_writes(added_calls(100, 200, {"--ftrace", "--ftrace-sync"}), "fstat");
}

TEST_P(Flush, ThatAHandlerJumpsOutOfLosesNoLineAndRepeatsNone) {
  for (const char* how : {"--ftrace 100000", "--ftrace --ftrace-sync 3000"}) {
    SCOPED_TRACE(how);
    const std::string command = program("busy_writer.c") + " " + how;
    const Outcome to_file = shell(command);
    expect_each_step_once(to_file.err, to_file.out);
    const Outcome to_pipe = shell(command + " 2>&1 >counts | cat");
    expect_each_step_once(to_pipe.out, read("counts"));
  }
}

TEST_P(Flush, ToATerminalThatNobodyReadsLetsASignalEndTheProgram) {
  const Terminal terminal;
  Process process(
      {"sh", "-c", "exec " + program("flood.c") + " 100000 2 1 --ftrace 2>" + terminal.name},
      {.timeout_seconds = 60});
  char first = 0;
  ASSERT_EQ(::read(terminal.fd, &first, 1), 1);
  usleep(100'000);
  kill(process.pid(), SIGTERM);
  EXPECT_EQ(process.wait().signal, SIGTERM);
}

TEST_P(Flush, ThatAWaitingHandlerInterruptsHoldsUpNoOtherThread) {
  succeed({"strace", "-fqq", "-e", "trace=futex", "-e", "signal=none", "-o", "calls",
           program("flush_quirks.c"), "park", "--ftrace-only=step,meanwhile", "--ftrace-sync",
           "--ftrace-out=log"});
  EXPECT_EQ(CallLog(read("log")).count("meanwhile"), 20);
  EXPECT_THAT(read("calls"), testing::Not(testing::HasSubstr("ETIMEDOUT")));
}

TEST_P(Flush, PastALimitOnTheFilesSizeSendsNoSignalAndTakesNone) {
  for (const char* quirk : {"pending", "reset"}) {
    const Arguments command = {program("flush_quirks.c"), quirk};
    const Outcome outcome = succeed(command + Arguments{"--ftrace-out=log"});
    EXPECT_EQ(outcome.out, succeed(command).out);
    EXPECT_THAT(outcome.err, testing::HasSubstr("lines of the log were lost: File too large"));
  }
}

TEST_P(Flush, ToATerminalWithTostopDoesNotStopABackgroundJob) {
  const Terminal terminal;
  EXPECT_EQ(succeed({program("flush_quirks.c"), "background", terminal.name,
                     "--ftrace-out=" + terminal.name, "--ftrace-only=step"})
                .out,
            "not stopped\n");
}

TEST_P(Flush, ToATerminalThatStallsIsCompleteWhenTheProgramExits) {
  const Terminal terminal;
  Process process(
      {"sh", "-c",
       "exec " + program("flush_quirks.c") + " exit --ftrace-only=step 2>" + terminal.name});
  usleep(1'800'000);
  std::string text;
  for (char c = 0; ::read(terminal.fd, &c, 1) == 1;) text.append(c != '\r' ? 1 : 0, c);
  EXPECT_EQ(process.wait().exit_code, 0);
  EXPECT_TRUE(text.ends_with('\n'));
  EXPECT_GT(CallLog(text).count("step"), 0);
}

}  // namespace
}  // namespace ftrace::test
