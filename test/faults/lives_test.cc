// One run never overwrites its own output, and its recording says truly how it ended.
#include <sys/xattr.h>

#include <csignal>
#include <regex>

#include "test/runtime/traced.h"

namespace ftrace::test {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

constexpr char kLives[] = "test/faults/programs/lives.c";
constexpr const char* kOutputs[] = {"--ftrace-out=", "--ftrace-record="};

class Lives : public Traced {
 protected:
  // The pipe stays open until the last descendant has gone.
  void run_to_the_end(const std::string& arguments) const {
    EXPECT_EQ(shell(built(kLives) + " " + arguments + " | cat").err, "");
  }
  std::string lives_in(const std::string& file) const {
    return recorded(file).only({"first_life", "second_life"}).tree();
  }
};

TEST_F(Lives, ThatBeginFromTheKernelsCommandLineLeaveTheFirstAlone) {
  for (const std::string output : kOutputs) {
    run_to_the_end("command_line " + output + "trace");
    EXPECT_EQ(lives_in("trace"), "first_life");
  }
}

TEST_F(Lives, ThatAreGivenTheSameFileAddToItButALaterRunReplacesIt) {
  if (setxattr(write("probe", "").c_str(), "user.probe", "", 0, 0) != 0) {
    GTEST_SKIP() << "this file system keeps no extended attributes";
  }
  for (const std::string output : kOutputs) {
    const std::string flag = output + "trace";
    for (const std::string how :
         {"exec ", "child ", "orphan ", "quiet_orphan ", "spawning_orphan ", "configure "}) {
      SCOPED_TRACE(how + flag);
      run_to_the_end(how + (how == "configure " ? "" : flag) + " -- " + flag);
      const bool is_one_process = how == "exec " || how == "configure ";
      EXPECT_EQ(lives_in("trace"),
                is_one_process ? "first_life second_life" : "first_life | second_life");
    }
  }
}

class Namespaces : public Traced {
 protected:
  void SetUp() override {
    if (run({"unshare", "-Urpf", "true"}).exit_code != 0) GTEST_SKIP() << "no PID namespaces here";
  }
};

TEST_F(Namespaces, WhoseProcessesHaveOneIdShareItsFileForOneRun) {
  for (const std::string output : kOutputs) {
    for (int round = 0; round < 2; round++) {
      succeed({"unshare", "-Ur", built(kLives), "namespaces", output + "trace.%p"});
      EXPECT_EQ(recorded("trace.1").count("tick"), 12) << output;
    }
  }
}

TEST_F(Namespaces, GetTracksOfTheirOwnInExports) {
  succeed({"unshare", "-Ur", built(kLives), "namespaces", "--ftrace-record=recording"});
  const std::string json = tool({"export", "recording", "--format=chrome"});
  const std::regex tick(R"("B","cat":"ftrace",("pid":\d+,"tid":\d+),"ts":[\d.]+,"name":"tick")");
  std::map<std::string, int> ticks;
  for (std::sregex_iterator at(json.begin(), json.end(), tick), end; at != end; ++at)
    ticks[(*at)[1]]++;
  EXPECT_THAT(ticks, testing::UnorderedElementsAre(testing::Pair(R"("pid":1,"tid":1)", 5),
                                                   testing::Pair(testing::_, 7)));
}

ON_EACH_LIBC(TrueEndings);

TEST_P(TrueEndings, AnExecThatFailedIsNone) {
  EXPECT_EQ(run({program(kLives), "failed_exec", "--ftrace-record=recording"}).signal, SIGKILL);
  EXPECT_THAT(info("ended"), StartsWith("no end recorded"));
}

TEST_P(TrueEndings, AnExecGetsAllOfALongListAndItsEnvironment) {
  EXPECT_EQ(succeed({program(kLives), "lists", "--ftrace-record=recording"}).out,
            "this 1 2 3 4 5 6\n1 a b c d e f\n");
  EXPECT_EQ(info("ended"), "replaced by exec");
}

TEST_P(TrueEndings, TheParentOfADaemonExits) {
  const Outcome outcome =
      shell(program(kLives) + " daemon --ftrace-record=recording --ftrace-stats 2>&1 | cat");
  EXPECT_EQ(info("ended"), "exited with status 0");
  EXPECT_THAT(tool({"info", "recording"}), HasSubstr("exited with status 5"));
  EXPECT_THAT(outcome.out, AllOf(HasSubstr(" first_life\n"), HasSubstr(" second_life\n")));
}

using Refusals = Traced;

TEST_F(Refusals, OfAConfigurationChangeNothing) {
  write("old", "precious");
  const Outcome outcome = succeed(
      {built(kLives), "refused", "--", "--ftrace-recrod=other", "--ftrace-only=,",
       "--ftrace-record=recording --ftrace-slow=,:1ms", "--ftrace-out=new --ftrace-record=absent/x",
       "--ftrace-out=old --ftrace-record=.", "--ftrace-out=both --ftrace-record=both"});
  EXPECT_THAT(outcome.err, HasSubstr("--ftrace-only=,: expected at least one glob"));
  EXPECT_EQ(recorded().tree(), "tick*6");
  EXPECT_EQ(read("old"), "precious");
  EXPECT_FALSE(std::filesystem::exists(path("new")) || std::filesystem::exists(path("both")));
}

}  // namespace
}  // namespace ftrace::test
