// Snapshots and rings are whole, and a ring takes only the disk that it uses.
#include <sys/stat.h>

#include <csignal>

#include "test/runtime/traced.h"

namespace ftrace::test {
namespace {

using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

constexpr char kSlow[] = "--ftrace-slow=request:250ms";

class Snapshots : public Traced {
 protected:
  static std::string program() { return built("test/faults/programs/snapshots.c"); }

  Outcome record(const char* how, Arguments flags = {}) const {
    flags.insert(flags.begin(), {program(), how, "--ftrace-record=recording"});
    return run(flags);
  }
  long disk_kib() const {
    struct stat status = {};
    stat(path("recording").c_str(), &status);
    return status.st_blocks / 2;
  }
};

TEST_F(Snapshots, AreWholeWhileForkedWorkersStartAndTurnTheirRings) {
  ASSERT_EQ(record("workers", {"--ftrace-ring=64K"}).exit_code, 0);
  for (int i = 0; i < 24; i++) {
    const std::string name = "snapshot" + std::to_string(i);
    const Outcome outcome = succeed({built_path("bin/ftrace"), "tree", name});
    EXPECT_THAT(outcome.err, Not(AnyOf(HasSubstr("damaged"), HasSubstr("lacks")))) << name;
    EXPECT_THAT(outcome.out, Not(HasSubstr("lost"))) << name;
  }
  EXPECT_GT(recorded("snapshot23").count("leaf"), 1000);
}

TEST_F(Snapshots, HaveTheThreadsPresentNamesAndSayWhatTheyAre) {
  ASSERT_EQ(record("names").exit_code, 0);
  for (const std::string name : {"pooled", "forked"}) {
    EXPECT_EQ(CallLog(tool({"log", "snapshot", "--thread=" + name})).count("leaf"), 1) << name;
  }
  EXPECT_EQ(info("ended", "snapshot"), "still running when this snapshot was taken");
  EXPECT_THAT(tool({"info", "snapshot"}), Not(HasSubstr("no end recorded")));
  EXPECT_EQ(info("ended"), "exited with status 0");
}

TEST_F(Snapshots, AndAKilledRecordingHoldAllOfASlowCallInProgress) {
  for (const char* how : {"slow", "slow_child"}) {
    record(how, {kSlow});
    for (const char* file : {"snapshot", "recording"}) {
      SCOPED_TRACE(std::string(how) + " " + file);
      EXPECT_EQ(recorded(file).count("leaf"), 50000);
      EXPECT_THAT(tool({"tree", file}), StartsWith("slowest: request"));
    }
  }
}

TEST_F(Snapshots, OfASlowCallThatWasTooLongToHoldSayWhatIsMissing) {
  record("slow", {kSlow, "--ftrace-ring=64K"});
  // They are the request, its leaves and the call that hangs.
  EXPECT_EQ(std::stoul(info("calls", "snapshot")) + std::stoul(info("lost", "snapshot")), 50002);
}

TEST_F(Snapshots, HoldNothingOfAQuickCallAndItKeepsNoDisk) {
  ASSERT_EQ(record("quick", {"--ftrace-slow=request:100s"}).exit_code, 0);
  EXPECT_EQ(info("calls", "snapshot"), "0");
  EXPECT_EQ(info("calls"), "0");
  EXPECT_LT(disk_kib(), 100);
}

TEST_F(Snapshots, HoldARingThatFoundNoRoomOnTheDisk) {
  succeed({program(), "no_room"});
  EXPECT_EQ(recorded("snapshot").tree(), "limit_files | step_once(step(leaf)*100)");
}

TEST_F(Snapshots, ThatFindNoRoomLeaveTheLastOneAsItWas) {
  write("snapshot", "precious");
  const Outcome outcome = record("no_room_for_copy");
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_EQ(outcome.err, "ftrace: ftrace_snapshot: cannot write snapshot: File too large\n");
  EXPECT_EQ(read("snapshot"), "precious");
  EXPECT_EQ(shell("ls").out, "recording\nsnapshot\n");
}

using Rings = Snapshots;

TEST_F(Rings, OfChildrenThatExecTakeLittleDisk) {
  ASSERT_EQ(record("children", {"--ftrace-ring=64M"}).exit_code, 0);
  EXPECT_LT(disk_kib(), 21 * 200);
  EXPECT_EQ(recorded().count("leaf"), 20);
  EXPECT_EQ(recorded("snapshot").count("leaf"), 20);
}

TEST_F(Rings, GrowToTheirFullSize) {
  ASSERT_EQ(record("long", {"--ftrace-ring=1M"}).err, "");
  EXPECT_GT(std::stoul(info("calls")), 110'000);
  EXPECT_LT(disk_kib(), 1100);
}

TEST_F(Rings, StayAsLargeAsTheyAreWhenTheDiskFillsUp) {
  const Outcome outcome =
      run({"unshare", "-Urm", "sh", "-c",
           "mkdir small && mount -t tmpfs -o size=512k tmpfs small || exit 77; " + program() +
               " long --ftrace-record=small/recording --ftrace-ring=4M && cp small/recording ."});
  if (outcome.exit_code == 77 || outcome.err.starts_with("unshare:")) {
    GTEST_SKIP() << "no file system can be mounted here";
  }
  EXPECT_EQ(outcome.err,
            "ftrace: a ring could not grow to its full size: No space left on device\n");
  EXPECT_GT(std::stoul(info("calls")), 40'000);
  EXPECT_EQ(info("unfinished"), "0 calls");
}

}  // namespace
}  // namespace ftrace::test
