// Whoever reads a daemon's stderr sees it end when the daemon closes it, as if it were not traced.
#include <filesystem>

#include "test/runtime/traced.h"

namespace ftrace::test {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr char kDetacher[] = "test/faults/programs/detacher.c";
constexpr char kNotice[] = " has closed this pipe; ";

// Returns what came through the pipe, once the daemon has gone.
std::string read_to_the_end(const Workspace& space, const std::string& command) {
  const Outcome outcome = space.shell(command + " 2>&1 | { cat; : >done; }; " +
                                      "while [ -e done ] && [ ! -e waited ]; do sleep 0.01; done");
  EXPECT_FALSE(std::filesystem::remove(space.path("waited"))) << command;
  std::filesystem::remove(space.path("done"));
  return outcome.out;
}

ON_EACH_LIBC(Daemons);

TEST_P(Daemons, EndThePipeHoweverTheyCloseIt) {
  for (const char* how : {"dup2", "dup3", "close", "closefrom", "close_range", "syscall", "fclose",
                          "freopen", "forks", "daemon"}) {
    const std::string out = read_to_the_end(*this, program(kDetacher) + " --ftrace " + how);
    EXPECT_EQ(CallLog(out).count("before"), 1) << how;
    EXPECT_THAT(out, HasSubstr(kNotice)) << how;
  }
}

TEST_P(Daemons, EndThePipeWhateverIsPrintedOnIt) {
  const auto printed = [&](const std::string& flags) {
    return read_to_the_end(*this, program(kDetacher) + " dup2 " + flags);
  };
  EXPECT_THAT(printed("--ftrace-out=/dev/stdout"),
              AllOf(HasSubstr(" before\n"), HasSubstr(kNotice)));
  EXPECT_THAT(printed("--ftrace-last=5 --ftrace-out=log"), HasSubstr(kNotice));
  EXPECT_EQ(CallLog(read("log")).count("after"), 1);
  EXPECT_EQ(printed("--ftrace-record=recording"), "");
}

TEST_P(Daemons, LeaveTheirReportsInAFileThatTheyName) {
  for (const std::string how : {" --ftrace-stats dup2", " --ftrace-last=1000 crashes"}) {
    const std::string out = read_to_the_end(*this, program(kDetacher) + how);
    const size_t name = out.find("/tmp/ftrace-");
    ASSERT_NE(name, std::string::npos) << out;
    const std::string file = out.substr(name, out.find('\n', name) - name);
    EXPECT_THAT(read_file(file), HasSubstr(" after\n")) << how;
    std::filesystem::remove(file);
  }
}

TEST_P(Daemons, AreNotTheChildrenThatAProgramRedirects) {
  EXPECT_EQ(shell(program(kDetacher) + " --ftrace-last=5 helper 2>&1 | cat").out, "");
}

TEST_P(Daemons, AreNotThoseThatRedirectForAWhileOrCloseAtExit) {
  for (const char* how : {"redirects", "at_exit"}) {
    const std::string out = shell(program(kDetacher) + " --ftrace " + how + " 2>&1 | cat").out;
    EXPECT_EQ(CallLog(out).count("after"), 1) << how;
    EXPECT_THAT(out, Not(HasSubstr(kNotice))) << how;
  }
}

}  // namespace
}  // namespace ftrace::test
