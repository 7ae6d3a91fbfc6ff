// What a traced program can see of itself is what it would have seen: its strings, its signals,
// and the rules for process 1.
#include <csignal>

#include "test/runtime/traced.h"

namespace ftrace::test {
namespace {

using testing::HasSubstr;

constexpr char kStrings[] = "test/faults/programs/strings.c";
constexpr char kDispositions[] = "test/faults/programs/dispositions.c";

ON_EACH_LIBC(Strings);

TEST_P(Strings, LieSideBySideAndAreWhatTheKernelShows) {
  const std::string name = program(kStrings);
  const std::string padding = "PAD=" + std::string(200, 'x');
  const std::string expected = name + "|-p||80\nserver: " + std::string(99, '0') + "7\n";
  const Arguments commands[] = {
      {padding, name, "-p", "", "80"},
      {padding, name, "-p", "", "80", "--ftrace-out=log"},
      {padding, name, "--ftrace-record=recording", "-p", "--ftrace-last=1", "", "80"},
      {padding, name, "--ftrace-off", "-p", "", "80"},
      {"FTRACE=--ftrace-out=log", padding, name, "-p", "", "80"},
      {padding, "FTRACE=--ftrace-out=log", name, "-p", "", "80"}};
  for (Arguments command : commands) {
    command.insert(command.begin(), {"env", "-i"});
    const Outcome outcome = succeed(command);
    EXPECT_EQ(outcome.out + outcome.err, expected) << testing::PrintToString(command);
  }
}

TEST_P(Strings, AreRecordedAsTheyWereAtTheStart) {
  const std::string name = program(kStrings);
  for (const auto& [first, second] :
       {std::pair("--ftrace-record=recording", "now"), {"late", "on"}}) {
    succeed({name, first, second});
    EXPECT_EQ(info("command"), name + " " + first + " " + second);
    EXPECT_EQ(info("processes"), "2");
    EXPECT_THAT(tool({"info", "recording"}), testing::Not(HasSubstr("server:")));
  }
}

using Dispositions = Traced;

TEST_F(Dispositions, AndTheSignalStackAreAsTheyWereAfterADetach) {
  Process process({built(kDispositions), "attached"}, {.directory = directory()});
  ASSERT_TRUE(process.await_output("stack"));
  for (const char* flag : {"--ftrace-last=5", "--ftrace-signal=USR1", "--ftrace-stats"}) {
    tool({"attach", std::to_string(process.pid()), "--for=30ms", flag});
  }
  write("go", "");
  const Outcome outcome = process.wait();
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_EQ(outcome.out, succeed({built(kDispositions), "attached"}).out);
}

TEST_F(Dispositions, AreHiddenWhileTracingAndOutlastAnExec) {
  const Outcome outcome = succeed(
      {built(kDispositions), "exec", "--ftrace-signal=USR1", "--ftrace-last=5", "--ftrace"});
  EXPECT_EQ(outcome.out, succeed({built(kDispositions), "exec"}).out);
  EXPECT_EQ(CallLog(outcome.err).count("work"), 1);
}

class ProcessOne : public Traced {
 protected:
  void SetUp() override {
    if (run({"unshare", "-Urpf", "true"}).exit_code != 0) GTEST_SKIP() << "no PID namespaces here";
  }

  // Returns how many calls of work() the log has.
  size_t expect_as_untraced(const char* namespaces, const char* how,
                            const char* filter = "--ftrace-only=*") {
    SCOPED_TRACE(how);
    const Outcome plain = run({"unshare", namespaces, built(kDispositions), how});
    const Outcome traced =
        run({"unshare", namespaces, built(kDispositions), how, "--ftrace-out=log", filter});
    EXPECT_EQ(traced.out, plain.out);
    EXPECT_EQ(traced.exit_code, plain.exit_code);
    EXPECT_EQ(traced.signal, plain.signal);
    return CallLog(read("log")).count("work");
  }
};

TEST_F(ProcessOne, DiesOfItsOwnFaultsAndTraps) {
  for (const char* how : {"breakpoint", "filtered", "fault", "abort"}) {
    EXPECT_EQ(expect_as_untraced("-Urpf", how), 0);
    EXPECT_EQ(CallLog(read("log")).count("main"), 1) << how;
  }
}

// Only before glibc 2.41 can a handler catch the fault by which abort() ends there.
TEST_F(ProcessOne, IsStillTracedIfItRecoversFromAnAbort) {
  const Arguments command = {"unshare", "-Urpf", built(kDispositions), "abort_and_recover"};
  const Outcome plain = run(command);
  const Outcome traced = run(command + Arguments{"--ftrace-stats"});
  EXPECT_EQ(traced.signal, plain.signal);
  EXPECT_THAT(traced.err, HasSubstr(plain.signal == 0 ? " work\n" : " main\n"));
}

TEST_F(ProcessOne, IgnoresSignalsThatAreSentAndIsStillTraced) {
  EXPECT_EQ(expect_as_untraced("-Urpf", "sent"), 1);
}

TEST_F(ProcessOne, HasItsRulesInAForkedChildAndOnlyThere) {
  EXPECT_EQ(expect_as_untraced("-Ur", "into_namespace", "--ftrace-only=work"), 2);
  EXPECT_EQ(expect_as_untraced("-Urpf", "child"), 1);
  run({"unshare", "-Urpf", built(kDispositions), "child", "--ftrace-record=recording"});
  EXPECT_THAT(tool({"info", "recording"}), HasSubstr("killed by signal 15"));
}

}  // namespace
}  // namespace ftrace::test
