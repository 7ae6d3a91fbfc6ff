// A trace outlives what a daemon or a sandbox does to the descriptors, or reports that it has not.

#include <sys/mman.h>
#include <sys/syscall.h>

#include "test/runtime/traced.h"

namespace ftrace::test {
namespace {

using testing::HasSubstr;

ON_EACH_LIBC(Descriptors);

// Once the trace's file has moved, it cannot be opened again by its path, as after chroot or
// setuid.
TEST_P(Descriptors, ClosingThemAllLeavesOurs) {
  for (const char* way :
       {"closefrom", "close_range", "close-each", "close-syscall", "close-each-syscall"}) {
    SCOPED_TRACE(way);
    succeed({program("daemon.c"), way, "silence", "move-files", "--ftrace-out=trace"});
    EXPECT_EQ(CallLog(read("moved")).count("work"), 4000);
    succeed({program("daemon.c"), way, "move-files", "flood", "--ftrace-record=trace"});
    EXPECT_EQ(recorded("moved").count("work"), 24000);
    const Outcome piped = shell(program("daemon.c") + " " + way + " silence --ftrace 2>&1 | cat");
    EXPECT_EQ(CallLog(piped.out).count("work"), 3000);
  }
}

TEST_P(Descriptors, AStderrThatWasClosedBehindOurBackIsFoundByItsPath) {
  for (const char* way : {"close-raw", "close-until-gone"}) {
    const Outcome outcome = shell(program("daemon.c") + " silence " + way + " --ftrace 2>trace");
    EXPECT_EQ(outcome.out, "done\n") << way;
    EXPECT_EQ(CallLog(read("trace")).count("work"), 3000) << way;
  }
}

TEST_P(Descriptors, AFileThatIsOutOfReachIsReported) {
  const Outcome outcome =
      succeed({program("daemon.c"), "close-raw", "move-files", "--ftrace-out=trace"});
  EXPECT_THAT(outcome.err, HasSubstr("lines of the log were lost: No such file"));
}

TEST_P(Descriptors, AFullPipeIsAwaitedThoughTheProgramMayHaveNoFiles) {
  const Outcome outcome =
      shell(program("daemon.c") + " no-files flood --ftrace 2>&1 >out | { sleep 0.1; cat; }");
  EXPECT_EQ(read("out"), "done\n");
  EXPECT_EQ(CallLog(outcome.out).count("work"), 23000);
}

TEST_F(Traced, ARecordingThatCannotBeMappedKeepsForkedWritersApartAndSaysWhatIsAtRisk) {
  const Outcome outcome =
      succeed(refusing(SYS_mmap, 3, MAP_SHARED, ENODEV,
                       refusing(SYS_mmap, 3, MAP_SHARED | MAP_FIXED, ENODEV,
                                {built("daemon.c"), "fork", "--ftrace-record=recording"})));
  EXPECT_THAT(outcome.err, HasSubstr("cannot be mapped (No such device)"));
  EXPECT_EQ(recorded().count("work"), 2000 + 2 * 20000);
}

}  // namespace
}  // namespace ftrace::test
