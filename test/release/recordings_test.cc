// With the flags that a release had, its reader and today's read each other's recordings.

#include "test/release/toolset.h"

namespace ftrace::test {
namespace {

using testing::HasSubstr;

class Recordings : public BesideRelease {
 protected:
  // Both readers must find the same calls in the file, at the same times. Returns them.
  CallLog read_with_both() {
    const auto log_by = [&](const Toolset& tools) {
      return succeed({tools.program("ftrace"), "log", "recording"}).out;
    };
    EXPECT_EQ(log_by(old_), log_by(new_));
    // Only the counts are compared, since a later reader may correct a duration. They go by name,
    // since it may also tell apart the functions of two programs that share one.
    const auto counts_by = [&](const Toolset& tools) {
      const char* script = R"("$0" report recording --format=csv |
          awk -F, 'NR > 1 { calls[$1] += $2 } END { for (name in calls) print name, calls[name] }' |
          sort)";
      return succeed({"bash", "-o", "pipefail", "-c", script, tools.program("ftrace")}).out;
    };
    EXPECT_EQ(counts_by(old_), counts_by(new_));
    for (const Toolset& tools : {old_, new_}) {
      for (const char* command : {"tree", "info"}) {
        EXPECT_EQ(succeed({tools.program("ftrace"), command, "recording"}).err, "") << command;
      }
    }
    return read_with(old_, "recording");
  }

  CallLog record(const Arguments& arguments) {
    run(Arguments{"./steps", "--ftrace-record=recording"} + arguments);
    return read_with_both();
  }

  void expect_each_kind_to_read(const Toolset& writer) {
    compile(writer, {fixture("steps.c"), "-o", "steps"});
    const std::string work = kWorkTree;
    for (const char* flag : {"--ftrace-clock=auto", "--ftrace-clock=monotonic",
                             "--ftrace-clock=none", "--ftrace-ring=64K", "--ftrace-min=0ns",
                             "--ftrace-slow=work:1ms", "--ftrace-stats", "--ftrace-last=4"}) {
      SCOPED_TRACE(flag);
      EXPECT_EQ(record({flag}).tree(), "main(" + work + ")");
    }
    EXPECT_EQ(record({"--ftrace-min=19ms"}).count("nap"), 1);
    EXPECT_EQ(record({"abort"}).tree(), "main(" + work + ")");
    EXPECT_EQ(record({"family"}).tree(), "?(" + work + ") | main(" + work + ") | " + work);
    EXPECT_EQ(record({"start", "--ftrace-paused"}).tree(), "load(parse(token*2))");

    compile(writer, {"-DPROGRAM", fixture("api.c"), "-o", "api"});
    succeed({"./api"});
    std::filesystem::rename(path("snapshot"), path("recording"));
    EXPECT_EQ(read_with_both().tree(), "add({adding -3 4 \"text\"} twice)");
  }
};

TEST_P(Recordings, OfTodayOpenInTheRelease) { expect_each_kind_to_read(new_); }

TEST_P(Recordings, WithSystemCallsOpenInTheRelease) {
  compile(new_, {fixture("steps.c"), "-o", "steps"});
  succeed({"./steps", "--ftrace-syscalls", "--ftrace-record=recording", "--ftrace-out=log"},
          {.environment = {"XDG_CACHE_HOME=" + path("cache")}});
  for (const char* file : {"log", "recording"}) {
    const Outcome report = succeed({old_.program("ftrace"), "report", file, "--format=csv"});
    EXPECT_THAT(report.out, HasSubstr("\ntoken,5,"));
    EXPECT_EQ(report.err, "");
  }
  EXPECT_THAT(succeed({old_.program("ftrace"), "tree", "recording"}).out,
              HasSubstr(" SYS_clock_nanosleep"));
}

TEST_P(Recordings, WithValuesOpenInTheRelease) {
  compile(new_, {fixture("steps.c"), "-o", "steps"});
  succeed({"./steps", "--ftrace-value=*:arg1/s", "--ftrace-value=*:result/x",
           "--ftrace-record=recording"},
          {.environment = {"XDG_CACHE_HOME=" + path("cache")}});
  EXPECT_THAT(succeed({new_.program("ftrace"), "log", "recording"}).out, HasSubstr(" token(arg1="));
  const Outcome report = succeed({old_.program("ftrace"), "report", "recording", "--format=csv"});
  EXPECT_THAT(report.out, HasSubstr("\ntoken,5,"));
  EXPECT_EQ(report.err, "");
}

TEST_P(Recordings, OfTheReleaseOpenToday) { expect_each_kind_to_read(old_); }

TEST_P(Recordings, AndLogsAreSharedByOldAndNewProgramsAcrossAnExec) {
  compile(old_, {fixture("steps.c"), "-o", "old"});
  compile(new_, {fixture("steps.c"), "-o", "new"});
  const Launch launch = {.environment = {"FTRACE=--ftrace-record=recording --ftrace-out=log"}};
  const std::string twice = std::string("main(") + kWorkTree + ")*2";
  for (const Arguments& command :
       {Arguments{"./old", "exec", "./new"}, {"./new", "exec", "./old"}}) {
    SCOPED_TRACE(command[0]);
    EXPECT_EQ(succeed(command, launch).err, "");
    EXPECT_EQ(CallLog(read("log")).tree(), twice);
    EXPECT_EQ(read_with_both().tree(), twice);
  }
}

using Logs = BesideRelease;

TEST_P(Logs, OfTodayOpenInTheRelease) {
  compile(new_, {fixture("steps.c"), "-o", "steps"});
  succeed({"./steps", "--ftrace-out=log"});
  const Outcome report = succeed({old_.program("ftrace"), "report", "log", "--format=csv"});
  EXPECT_THAT(report.out, HasSubstr("\ntoken,5,"));
  EXPECT_EQ(report.err, "");
}

BESIDE_EACH_RELEASE(Recordings);
BESIDE_EACH_RELEASE(Logs);

}  // namespace
}  // namespace ftrace::test
