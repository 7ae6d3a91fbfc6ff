// Attaching to a program that has no runtime in it.

#include <set>

#include "test/attach/unrebuilt_test.h"

namespace ftrace::test {
namespace {

// `make stress` asks for more.
size_t attaches() {
  const char* asked = getenv("ATTACHES");
  return asked != nullptr ? std::stoul(asked) : 10;
}

TEST_F(AttachUnrebuilt, LogsItsCallsAndPutsTheCodeBack) {
  for (const char* link : {"-pie", "-no-pie"}) {
    SCOPED_TRACE(link);
    start({build_plain("ticker.c", link)});
    const auto tool = attach_until_told();
    EXPECT_TRUE(is_patched());
    EXPECT_THAT(proc("status"), HasSubstr("TracerPid:\t0\n"));
    await_tick();
    kill(tool->pid(), SIGINT);
    const std::string columns = " +" + std::to_string(pid()) + " [0-9' ]+[0-9] ";
    EXPECT_THAT(tool->wait().out,
                ContainsRegex("FUN" + columns + "tick\nFUN" + columns + "  inner\n"));
    EXPECT_FALSE(is_patched());
    EXPECT_THAT(trace_a_tick({"--ftrace-stats"}), ContainsRegex("p99.*inner"));
    expect_clean_end();
  }
}

TEST_F(AttachUnrebuilt, GoesIntoLibraries) {
  start({build_plain("ticker.c")});
  EXPECT_THAT(trace_a_tick({"--ftrace-libcalls"}), HasSubstr(" unlink\n"));
  EXPECT_FALSE(is_patched());
  EXPECT_THAT(trace_a_tick({"--ftrace-module=libc.so*"}), HasSubstr("clock_nanosleep"));
  expect_clean_end();
}

TEST_F(AttachUnrebuilt, ShowsTheSystemCallThatIsBlockedAlready) {
  for (const std::string call : {"read", "nanosleep", "epoll_wait", "futex"}) {
    SCOPED_TRACE(call);
    start({build_plain("blocked.c"), call});
    ASSERT_TRUE(reaches_state('S'));
    const Outcome brief = attach({"--for=1ms", "--ftrace-syscalls"});
    EXPECT_THAT(brief.err, ContainsRegex("SYS[0-9' ]+ " + call + "\\(.*<unfinished>"));
    const auto tool = attach_until_told({"--ftrace-syscalls"});
    workspace_.write("go", "");
    EXPECT_EQ(program_->wait().exit_code, 0);
    EXPECT_THAT(tool->wait().out, ContainsRegex("\\) = -1 EINTR <resumed"));
  }
}

TEST_F(AttachUnrebuilt, NamesABlockedCallThatItCannotShow) {
  start({build("blocked.c", {"-static"}), "read"});
  ASSERT_TRUE(reaches_state('S'));
  EXPECT_THAT(attach({"--for=1ms", "--ftrace-syscalls"}).err,
              ContainsRegex("thread [0-9]+ is in read\\([0-9]+<socket:.*began before the trace"));
  expect_clean_end();
}

TEST_F(AttachUnrebuilt, TracesADeletedProgram) {
  const std::string program = copy_of(build_plain("ticker.c"));
  start({program});
  std::filesystem::remove(program);
  EXPECT_THAT(trace_a_tick(), HasSubstr(" inner\n"));
  expect_clean_end();
}

TEST_F(AttachUnrebuilt, IgnoresTheProgramsOwnVariable) {
  start({"env", "FTRACE=--ftrace-out=own", build_plain("ticker.c")});
  trace_a_tick();
  EXPECT_FALSE(std::filesystem::exists(workspace_.path("own")));
  expect_clean_end();
}

TEST_F(AttachUnrebuilt, TwoToolsShareOneRuntime) {
  start({build_plain("ticker.c")});
  const auto first = attach_until_told({"--ftrace-only=tick"});
  EXPECT_THAT(trace_a_tick({"--ftrace-only=inner"}), HasSubstr(" inner\n"));
  kill(first->pid(), SIGINT);
  EXPECT_THAT(first->wait().out, testing::AllOf(HasSubstr(" tick\n"), Not(HasSubstr("inner"))));
  expect_clean_end();
}

TEST_F(AttachUnrebuilt, TheProgramNoticesNothingWhereverItsThreadsAre) {
  for (const char* mode : {"malloc", "locks", "state"}) {
    SCOPED_TRACE(mode);
    start_awkward(mode);
    EXPECT_THAT(trace_a_tick({"--ftrace-stats"}), HasSubstr(" step\n"));
    expect_clean_end();
  }
}

TEST_F(AttachUnrebuilt, FollowsALibraryThatComesAndGoes) {
  start_awkward("dlopen");
  const std::string request = workspace_.write("open", "");
  EXPECT_THAT(trace_a_tick({"--ftrace-stats"}), HasSubstr(" step\n"));
  EXPECT_THAT(trace_a_tick({"--ftrace-stats", "--ftrace-module=libm.so*"}), HasSubstr("cbrt"));
  std::filesystem::remove(request);
  await_tick();
  expect_clean_end();
}

TEST_F(AttachUnrebuilt, AHandlerReturnsIntoCodeThatHasMoved) {
  start_awkward("handlers");
  const auto tool = attach_until_told({"--ftrace-stats"});
  workspace_.write("leave", "");
  ASSERT_TRUE(program_->await_output("left"));
  kill(tool->pid(), SIGINT);
  EXPECT_EQ(tool->wait().exit_code, 0);
  expect_clean_end();
}

TEST_F(AttachUnrebuilt, ANewThreadIsNeverTakenForOneThatHasEnded) {
  start_awkward("threads");
  const auto tool = attach_until_told({"--ftrace-only=once_in_each_thread"});
  for (int i = 0; i < 10; i++) await_tick();
  kill(tool->pid(), SIGINT);
  std::istringstream lines(tool->wait().out);
  std::multiset<pid_t> threads;
  for (std::string line; std::getline(lines, line);) {
    pid_t thread = 0;
    if (sscanf(line.c_str(), "FUN %*d %d", &thread) == 1) threads.insert(thread);
  }
  EXPECT_GE(threads.size(), 20);
  EXPECT_EQ(std::set(threads.begin(), threads.end()).size(), threads.size());
  expect_clean_end();
}

TEST_F(AttachUnrebuilt, TheRecordingHasTheProgramsEnding) {
  for (const char* ending : {"return", "_exit", "quick_exit", "daemon"}) {
    SCOPED_TRACE(ending);
    start_awkward(ending);
    const auto tool = attach_until_told({"--ftrace-record=run", "--ftrace-stats"});
    await_tick();
    workspace_.write("go", "");
    EXPECT_THAT(tool->wait().out, ContainsRegex(" step\n.*has ended"));
    const int status = program_->wait().exit_code;
    EXPECT_THAT(ftrace({"info", "run"}), HasSubstr("status " + std::to_string(status)));
  }
}

TEST_F(AttachUnrebuilt, NothingIsLostIfALibraryThatCameLaterLeavesTheProgram) {
  const std::string source = source_path("test/attach/late_plugin.c");
  ASSERT_EQ(workspace_.run({"gcc", "-shared", "-fPIC", source, "-o", "plugin.so"}).exit_code, 0);
  for (const auto& [how, status, ending, calls] : {std::tuple{"_exit", 7, "status 7", 1},
                                                   {"/bin/true", 0, "exec", 1},
                                                   {"/none", 8, "status 8", 2}}) {
    SCOPED_TRACE(how);
    start({build_plain("late_plugin.c"), how});
    const auto tool = attach_until_told({"--ftrace", "--ftrace-record=run"});
    workspace_.write("go", "");
    const std::string log = tool->wait().out;
    EXPECT_EQ(program_->wait().exit_code, status);
    EXPECT_THAT(log, ContainsRegex("(last_words\n.*){" + std::to_string(calls) + "}"));
    EXPECT_THAT(ftrace({"info", "run"}), HasSubstr(ending));
  }
}

// The second tool comes and goes while the first one's functions rest.
TEST_F(AttachUnrebuilt, ABudgetLeavesTheCodeAsItWas) {
  start_awkward("malloc");
  const auto tool = attach_until_told({"--ftrace-budget=1%", "--ftrace-libcalls"});
  ASSERT_TRUE(tool->await_output("budget drops malloc"));
  await_tick();
  EXPECT_THAT(trace_a_tick({"--ftrace-stats", "--ftrace-libcalls"}), HasSubstr(" malloc\n"));
  await_tick();
  kill(tool->pid(), SIGINT);
  EXPECT_EQ(tool->wait().exit_code, 0);
  expect_clean_end();
}

TEST_F(AttachUnrebuilt, NoCallEndsEarlyOrShort) {
  for (const char* call :
       {"read", "nanosleep", "sigsuspend", "epoll_wait", "sigtimedwait", "writev", "recv_all"}) {
    SCOPED_TRACE(call);
    start({build_plain("blocked.c"), call});
    ASSERT_TRUE(reaches_state('S'));
    for (const char* flag : {"--ftrace-syscalls", "--ftrace-module=libc.so*"}) {
      const Outcome outcome = attach({"--for=1ms", "--ftrace-out=/dev/null", flag});
      EXPECT_EQ(outcome.exit_code, 0);
      EXPECT_EQ(outcome.err, "");
    }
    expect_clean_end();
  }
}

TEST_F(AttachUnrebuilt, AStoppedProgramStaysStopped) {
  start_awkward("locks");
  kill(pid(), SIGSTOP);
  ASSERT_TRUE(reaches_state('T'));
  const Outcome outcome = attach({"--for=1ms"});
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_EQ(outcome.err, "");
  EXPECT_TRUE(reaches_state('T'));
  kill(pid(), SIGCONT);
  expect_clean_end();
}

TEST_F(AttachUnrebuilt, FourThreadsKeepTheirResultsAndSignals) {
  const Arguments outputs[] = {
      {"--ftrace-stats"},
      {"--ftrace-out=/dev/null"},
      {"--ftrace-record=run", "--ftrace-ring=4K"},
      {"--ftrace-stats", "--ftrace-libcalls"},
      {"--ftrace-last=8", "--ftrace-only=add_half"},
  };
  start({build_plain("workers.c")});
  ASSERT_TRUE(reaches_state('Z'));
  int with_calls = 0;
  for (size_t i = 0; i < attaches(); i++) {
    const Arguments flags = outputs[i % std::size(outputs)] + Arguments{"--for=2ms"};
    SCOPED_TRACE(testing::PrintToString(flags));
    const Outcome outcome = attach(flags);
    ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
    EXPECT_THAT(outcome.err, Not(HasSubstr("ftrace: ")));
    with_calls += outcome.err.find("compute") != std::string::npos;
    ASSERT_FALSE(is_patched());
  }
  EXPECT_GT(with_calls, 0);
  expect_clean_end();
}

// The kills are spread over the time that a whole attach takes.
TEST_F(AttachUnrebuilt, KillingTheToolAndItsHelperAtAnyMomentDoesNoHarm) {
  constexpr size_t kKillsOfEachProgram = 5;
  for (size_t round = 0; round < attaches() / kKillsOfEachProgram; round++) {
    start({build_plain("workers.c")});
    ASSERT_TRUE(reaches_state('Z'));
    // The tool leaves a process alone that is younger than this.
    std::this_thread::sleep_for(100ms);
    for (size_t i = 0; i < kKillsOfEachProgram; i++) {
      Process tool(command({"--ftrace-stats", "--for=1ms"}), launch_);
      const pid_t helper = helper_of(tool);
      std::this_thread::sleep_for(
          std::chrono::microseconds((round * 7919 + 4001) % 9000 * (i + 1)));
      if (helper != 0) kill(helper, SIGKILL);
      tool.wait();
      await_tick();
    }
    EXPECT_THAT(trace_a_tick({"--ftrace-stats"}), HasSubstr("compute"));
    expect_clean_end();
  }
}

TEST_F(AttachUnrebuilt, BashGivesTheRightCounts) {
  workspace_.write("script", R"(
    echo ready
    until [[ -e count ]]; do :; done
    for i in {1..500}; do printf -v text %d $i; done
    echo counted $text
    until [[ -e go ]]; do :; done
  )");
  start({"bash", "script"});
  const auto tool = attach_until_told({"--ftrace-record=run", "--ftrace-only=printf_builtin"});
  workspace_.write("count", "");
  ASSERT_TRUE(program_->await_output("counted 500"));
  kill(tool->pid(), SIGINT);
  EXPECT_EQ(tool->wait().exit_code, 0);
  EXPECT_THAT(ftrace({"report", "run"}), ContainsRegex(" 500 .*printf_builtin"));
  expect_clean_end();
}

}  // namespace
}  // namespace ftrace::test
