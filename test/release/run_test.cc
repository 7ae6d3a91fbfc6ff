// `ftrace run` meets programs that were built before it existed.

#include "test/release/toolset.h"
#include "test/support/report.h"

namespace ftrace::test {
namespace {

using testing::HasSubstr;

using UnderRun = BesideRelease;

TEST_P(UnderRun, AReleasedProgramJoinsTheRecordingAndPassesItOn) {
  if (GetParam().commit != releases().front().commit) GTEST_SKIP() << "it has the flag";
  compile(old_, {fixture("steps.c"), "-o", "old"});
  compile(old_, {"--libc=mini", fixture("steps.c"), "-o", "mini"});
  compile(new_, {fixture("steps.c"), "-o", "new"});
  const Outcome outcome =
      succeed({new_.program("ftrace"), "run", "--ftrace-record=r", "--ftrace-waits=off", "--",
               "./old", "exec", "./new", "exec", "./mini", "exec", "./old", "exec", "./new"});
  EXPECT_EQ(outcome.err,
            "ftrace: ./old has a runtime of its own, which lacks --ftrace-waits\n"
            "ftrace: ./mini is statically linked, so only its rebuilt functions are traced\n"
            "ftrace: ./mini has a runtime of its own, which lacks --ftrace-waits\n");
  EXPECT_EQ(Report(succeed({new_.program("ftrace"), "report", "r"}).out).calls_of_all("work"), 5);
  EXPECT_THAT(succeed({old_.program("ftrace"), "info", "r"}).out, HasSubstr("processes:  5"));
}

BESIDE_EACH_RELEASE(UnderRun);

}  // namespace
}  // namespace ftrace::test
