// The runtime's memory, in programs that test, lock or count their own.

#include <sys/mman.h>
#include <sys/syscall.h>

#include "test/runtime/traced.h"
#include "test/support/report.h"

namespace ftrace::test {
namespace {

using testing::HasSubstr;

const Arguments kOutputs[] = {{"--ftrace-out=trace"},
                              {"--ftrace-record=trace"},
                              {"--ftrace-record=trace", "--ftrace-ring=64M"},
                              {"--ftrace-stats"},
                              {"--ftrace-last=10"}};
// Traced or not, the kernel kills a thread that is preempted while its rseq area is overwritten.
const Launch kWithoutRseq = {.environment = {"GLIBC_TUNABLES=glibc.pthread.rseq=0"}};
constexpr char kDamaged[] = "ftrace: the program has written over the tracer's memory";

class Pages : public Traced {
 protected:
  void expect_calls(const Arguments& flags, const Outcome& outcome, uint64_t calls) const {
    if (flags[0] == "--ftrace-stats") {
      EXPECT_EQ(Report(outcome.err).calls("work"), calls);
      return;
    }
    EXPECT_EQ(outcome.err, "");
    if (flags[0] == "--ftrace-last=10") return;
    const bool is_log = flags[0] == "--ftrace-out=trace";
    EXPECT_EQ(is_log ? CallLog(read("trace")).count("work")
                     : Report(tool({"report", "trace"})).calls("work"),
              calls);
  }
};

TEST_F(Pages, ATestOfEveryAnonymousMappingFindsNoFaultAndCostsNoCall) {
  for (const Arguments& flags : kOutputs) {
    SCOPED_TRACE(flags.back());
    const Outcome outcome =
        succeed(Arguments{built("daemon.c"), "test-anonymous"} + flags, kWithoutRseq);
    EXPECT_EQ(outcome.out, "done\n");
    expect_calls(flags, outcome, 2000);
  }
}

TEST_F(Pages, TracingStopsIfTheProgramWritesOverThemAllTheSame) {
  for (const Arguments& flags : kOutputs) {
    SCOPED_TRACE(flags.back());
    const Arguments command = Arguments{built("daemon.c"), "test-all"} + flags;
    for (const Arguments& way : {command, refusing(SYS_mremap, -1, 0, EPERM, command)}) {
      const Outcome outcome = succeed(way, kWithoutRseq);
      EXPECT_EQ(outcome.out, "done\n");
      EXPECT_THAT(outcome.err, HasSubstr(kDamaged));
    }
  }
}

TEST_F(Pages, AThousandThreadsTakeFewEntriesInTheMap) {
  const std::string program = built("daemon.c");
  const long untraced = std::stol(succeed({program, "threads"}).out);
  EXPECT_LT(std::stol(succeed({program, "threads", "--ftrace-out=trace"}).out), untraced + 700);
}

TEST_F(Pages, ForksAreNoticedWhereTheKernelWipesNothingOrOnlySaysThatItWill) {
  for (const int error : {EINVAL, 0}) {
    for (const char* flag : {"--ftrace-out=trace", "--ftrace-record=trace"}) {
      SCOPED_TRACE(flag + (" " + std::to_string(error)));
      const Outcome outcome =
          succeed(refusing(SYS_madvise, 2, MADV_WIPEONFORK, error,
                           {built("daemon.c"), "fork", "vfork", "fork-raw", flag}));
      EXPECT_EQ(outcome.err, "");
      const CallLog log = flag[9] == 'o' ? CallLog(read("trace")) : recorded("trace");
      EXPECT_EQ(log.count("work"), 4000 + 4 * 20000 + 1);
      EXPECT_EQ(log.pids().size(), 4);
    }
  }
}

TEST_F(Pages, TheProgramsStackIsUsedNoFurtherThanTheManualSays) {
  for (const Arguments& flags : kOutputs) {
    const Outcome outcome = succeed(Arguments{built("daemon.c"), "stack"} + flags);
    EXPECT_LE(std::stol(outcome.out), 4096) << flags.back();
  }
  EXPECT_LE(std::stol(succeed({built("daemon.c"), "handler", "stack", "--ftrace-stats"}).out),
            4096);
}

ON_EACH_LIBC(LockedMemory);

TEST_P(LockedMemory, TheTracerTakesNoneOfTheProgramsLimit) {
  const std::string daemon = program("daemon.c");
  const std::string kib = std::to_string(std::stol(succeed({daemon, "lock"}).out));
  const Launch launch = {.environment = {"LOCK_KIB=" + kib}};
  ASSERT_EQ(succeed({daemon, "lock"}, launch).out, "done\n");
  for (const Arguments& flags : kOutputs) {
    for (const char* way : {"lock", "lock-syscall"}) {
      EXPECT_EQ(run(Arguments{daemon, way} + flags, launch).out, "done\n") << way << flags.back();
    }
  }
}

}  // namespace
}  // namespace ftrace::test
