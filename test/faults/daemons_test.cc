// A daemon that closes its stderr still prints there what it was asked to, even on a pipe.
#include "test/runtime/traced.h"
#include "test/support/report.h"

namespace ftrace::test {
namespace {

using testing::HasSubstr;

constexpr char kDetacher[] = "test/faults/programs/detacher.c";

ON_EACH_LIBC(Daemons);

TEST_P(Daemons, GetTheirWholeLogOnAPipeHoweverTheyCloseIt) {
  for (const char* how :
       {"dup2", "close", "closefrom", "close_range", "syscall", "fclose", "forks", "daemon"}) {
    const CallLog log(shell(program(kDetacher) + " --ftrace " + how + " 2>&1 | cat").out);
    EXPECT_EQ(log.count("before"), 1) << how;
    EXPECT_EQ(log.count("after"), 1) << how;
    EXPECT_EQ(log.other_text(), "") << how;
  }
}

TEST_P(Daemons, GetTheirReportsOnAPipeThatTheyHaveClosed) {
  const auto printed = [&](const char* arguments) {
    return shell(program(kDetacher) + arguments + " 2>&1 | cat").out;
  };
  EXPECT_EQ(Report(printed(" --ftrace-stats dup2")).calls("after"), 1);
  EXPECT_THAT(printed(" --ftrace-last=1000 crashes"), HasSubstr(" after\n"));
}

TEST_P(Daemons, EndThePipeIfTheirTraceGoesToAFile) {
  for (const char* flag : {" --ftrace-out=log", " --ftrace-record=recording"}) {
    shell("rm -f done; mkfifo pipe; { cat pipe; : >done; } & (exec " + program(kDetacher) + flag +
          " waits >pipe 2>&1); echo $? >status; wait; rm pipe");
    EXPECT_EQ(read("status"), "0\n") << flag;
  }
}

}  // namespace
}  // namespace ftrace::test
