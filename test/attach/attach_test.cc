// What an attach gives the user: each output from each kind of program, and plain refusals.

#include "test/attach/attach_test.h"

#include <fcntl.h>
#include <sys/ptrace.h>

namespace ftrace::test {
namespace {

class AttachToEachLink : public Attach, public testing::WithParamInterface<Arguments> {};

TEST_P(AttachToEachLink, LogsOnTheToolsStderrAndCtrlCLeavesNops) {
  start({build("ticker.c", GetParam())});
  const auto tool = attach_until_told();
  EXPECT_TRUE(is_patched());
  EXPECT_THAT(proc("status"), HasSubstr("TracerPid:\t0\n"));
  await_tick();
  kill(tool->pid(), SIGINT);
  const Outcome outcome = tool->wait();
  EXPECT_EQ(outcome.exit_code, 0);
  const std::string columns = " +" + std::to_string(pid()) + " [0-9' ]+[0-9] ";
  EXPECT_THAT(outcome.out, ContainsRegex("FUN" + columns + "tick\nFUN" + columns + "  inner\nMRK"));
  expect_clean_end();
}

INSTANTIATE_TEST_SUITE_P(, AttachToEachLink,
                         testing::Values(Arguments{}, Arguments{"-no-pie"}, Arguments{"-static"},
                                         Arguments{"-static-pie"}, Arguments{"-fuse-ld=lld"},
                                         Arguments{"-Wl,--gc-sections", "-fcf-protection"},
                                         Arguments{"--libc=mini"}));

TEST_F(Attach, TracesAProgramThatClangBuilt) {
  start({workspace_.build(source_path("test/attach/ticker.c"), {}, "program",
                          {.environment = {"FTRACE_CC=clang"}})});
  EXPECT_THAT(trace_a_tick(), HasSubstr("   inner\n"));
  // Only the head of clang's sled is put back: a jump over the rest, or a return.
  const std::string now = code();
  ASSERT_EQ(now.size(), original_code_.size());
  for (size_t at = 0; at < now.size(); at++) {
    if (now[at] == original_code_[at]) continue;
    const bool is_jumped_over = now.compare(at - 2, 2, "\xeb\x09") == 0;
    ASSERT_TRUE(is_jumped_over || now[at - 1] == '\xc3') << at;
    at += is_jumped_over ? 8 : 9;
  }
  original_code_ = now;
  expect_clean_end();
}

TEST_F(Attach, NamesTheFunctionsOfADeletedProgram) {
  const std::string program = copy_of(build("ticker.c"));
  start({program});
  std::filesystem::remove(program);
  EXPECT_THAT(trace_a_tick(), HasSubstr(" inner\n"));
  expect_clean_end();
}

TEST_F(Attach, FindsTheRuntimeInAStrippedProgram) {
  start({copy_of(build("ticker.c", {"-s"}))});
  EXPECT_THAT(trace_a_tick(), HasSubstr(" copy+0x"));
  expect_clean_end();
}

TEST_F(Attach, TracesARebuiltLibraryInAPlainHost) {
  workspace_.build(source_path("test/attach/ticker.c"), {"-shared", "-fPIC"}, "libticker.so");
  const Outcome linked = workspace_.shell("gcc -o host -L. -lticker -Wl,-rpath,$PWD");
  ASSERT_EQ(linked.exit_code, 0) << linked.err;
  start({"./host"});
  EXPECT_THAT(trace_a_tick(), HasSubstr(" inner\n"));
  expect_clean_end();
  start({"env", "FTRACE=--ftrace-off", "./host"});
  EXPECT_THAT(trace_a_tick(), HasSubstr(" inner\n"));
  expect_clean_end();
}

TEST_F(Attach, ForEndsByItselfAndSaysNothing) {
  start({build("ticker.c")});
  EXPECT_TRUE(eventually([&] {
    const Outcome outcome = attach({"--for=20ms", "--ftrace-out=log"});
    EXPECT_EQ(outcome.exit_code, 0);
    EXPECT_EQ(outcome.out + outcome.err, "");
    return workspace_.read("log").find(" inner\n") != std::string::npos;
  }));
  expect_clean_end();
}

TEST_F(Attach, PathsAreTheToolsAndFiltersApply) {
  start({build("ticker.c")});
  const Workspace elsewhere;
  Process tool(command({"--ftrace-out=my log", "--ftrace-sync", "--ftrace-skip=tick"}),
               {.directory = elsewhere.directory()});
  const std::string log = elsewhere.path("my log");
  EXPECT_TRUE(eventually([&] { return contents_of(log).find(" inner\n") != std::string::npos; }));
  kill(tool.pid(), SIGHUP);
  kill(tool.pid(), SIGTERM);
  EXPECT_EQ(tool.wait().exit_code, 0);
  EXPECT_THAT(read_file(log), Not(HasSubstr("tick\n")));
  expect_clean_end();
}

TEST_F(Attach, DescriptorsAreTheTools) {
  start({build("ticker.c")});
  for (const char* line :
       {"\"$@\" --ftrace-out=/dev/stdout | head -n 3", "\"$@\" --ftrace-out=>(head -n 3)"}) {
    EXPECT_THAT(run(script(line, {"--ftrace-sync"}), launch_).out, HasSubstr(" inner\n")) << line;
  }
  workspace_.write("go", "");
  EXPECT_EQ(program_->wait().out, "ready\n");
}

TEST_F(Attach, ATerminalGetsEachLineAtOnce) {
  const int terminal = posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
  if (terminal < 0) GTEST_SKIP() << "there are no pseudo-terminals";
  ASSERT_EQ(unlockpt(terminal), 0);
  start({build("ticker.c")});
  // With the program stopped after a few ticks, no buffer can fill.
  kill(pid(), SIGSTOP);
  Process tool(script(std::string("exec \"$@\" 2>") + ptsname(terminal), {}), launch_);
  std::string shown;
  const auto shows = [&](const char* text) {
    return eventually([&] {
      char byte = 0;
      while (shown.find(text) == shown.npos && read(terminal, &byte, 1) == 1) shown += byte;
      return shown.find(text) != shown.npos;
    });
  };
  ASSERT_TRUE(shows("attached to process"));
  kill(pid(), SIGCONT);
  await_tick();
  kill(pid(), SIGSTOP);
  EXPECT_TRUE(shows(" inner"));
  kill(pid(), SIGCONT);
  close(terminal);
  EXPECT_EQ(tool.wait().exit_code, 0);
  expect_clean_end();
}

TEST_F(Attach, StatisticsComeOutOnDetaching) {
  start({build("ticker.c")});
  EXPECT_THAT(trace_a_tick({"--ftrace-stats"}), ContainsRegex("p99.*inner"));
  expect_clean_end();
}

TEST_F(Attach, EachKindOfRecordingReads) {
  start({build("ticker.c")});
  for (const char* kind : {"--ftrace-clock=auto", "--ftrace-clock=none", "--ftrace-ring=4K",
                           "--ftrace-min=1ns", "--ftrace-slow=tick:1ns"}) {
    SCOPED_TRACE(kind);
    trace_a_tick({"--ftrace-record=run", kind});
    const Outcome tree = workspace_.run({built_path("bin/ftrace"), "tree", "run"});
    EXPECT_THAT(tree.out, HasSubstr(" tick"));
    EXPECT_EQ(tree.err, "");
    EXPECT_THAT(workspace_.run({built_path("bin/ftrace"), "info", "run"}).out,
                HasSubstr("went on after tracing ended"));
  }
  expect_clean_end();
}

TEST_F(Attach, SystemCallsOfTheMiniLibcAreLoggedOnlyWhileAttached) {
  start({build("ticker.c", {"--libc=mini"})});
  EXPECT_THAT(trace_a_tick({"--strace"}), ContainsRegex("unlink.*tell"));
  await_tick();
  expect_clean_end();
}

TEST_F(Attach, ASignalTurnsAPausedAttachOn) {
  start({build("ticker.c")});
  const auto tool = attach_until_told({"--ftrace-signal=USR1", "--ftrace-sync"});
  EXPECT_FALSE(is_patched());
  kill(pid(), SIGUSR1);
  EXPECT_TRUE(tool->await_output(" inner\n"));
  kill(tool->pid(), SIGINT);
  EXPECT_EQ(tool->wait().exit_code, 0);
  expect_clean_end();
}

TEST_F(Attach, LastCallsComeOutWhenTheProgramDies) {
  start({"sh", "-c", "ulimit -c 0; exec \"$0\" abort", build("ticker.c")});
  const auto tool = attach_until_told({"--ftrace-last=4"});
  await_tick();
  workspace_.write("go", "");
  EXPECT_THAT(tool->wait().out, ContainsRegex("SIGABRT.*inner.*has ended"));
  const Outcome outcome = program_->wait();
  EXPECT_EQ(outcome.signal, SIGABRT);
  EXPECT_EQ(outcome.err, "");
}

TEST_F(Attach, EndsWithTheWholeLogWhenTheProgramExitsOrExecs) {
  for (const char* ending : {"exit", "exec", "fork"}) {
    SCOPED_TRACE(ending);
    start({build("ticker.c"), ending});
    const auto tool = attach_until_told();
    await_tick();
    workspace_.write("go", "");
    const Outcome outcome = tool->wait();
    EXPECT_EQ(outcome.exit_code, 0);
    EXPECT_THAT(outcome.out, ContainsRegex(" inner\n.*has ended or started another program"));
    EXPECT_THAT(outcome.out, Not(HasSubstr("in_child")));
  }
}

void expect_error(const Outcome& outcome, int status, const std::string& words) {
  EXPECT_EQ(outcome.exit_code, status);
  EXPECT_THAT(outcome.err, testing::StartsWith("ftrace: "));
  EXPECT_THAT(outcome.err, HasSubstr(words));
}

TEST_F(Attach, SaysThatThereIsNoSuchProcess) {
  // Process ids stay below 2^22.
  expect_error(run({built_path("bin/ftrace"), "attach", "4999999"}), 1, "no such process: 4999999");
}

TEST_F(Attach, SaysThatTheRightsAreLacking) {
  // A user cannot attach a debugger to a program whose file that user may not read.
  const std::string program = copy_of(build("ticker.c"));
  std::filesystem::permissions(program, std::filesystem::perms::owner_exec);
  start({program});
  Arguments words = command({});
  if (geteuid() == 0) words.insert(words.begin(), {"setpriv", "--bounding-set=-all"});
  expect_error(run(words), 1, "no permission to attach");
  expect_clean_end();
}

TEST_F(Attach, SaysThatADebuggerHoldsTheProgram) {
  start({build("ticker.c")});
  ASSERT_EQ(ptrace(PTRACE_SEIZE, pid(), 0, 0), 0);
  expect_error(attach({}), 1, "already under a debugger");
  expect_clean_end();
}

TEST_F(Attach, BadFlagsAreRefusedAndChangeNothing) {
  start({build("ticker.c")});
  expect_error(attach({"--ftrace-deph=2"}), 2, "--ftrace-deph");
  expect_error(attach({"--ftrace-out=missing/log"}), 2, "missing/log");
  expect_error(attach({"--for=soon"}), 2, "soon");
  expect_error(attach({"--ftrace-ring=4K"}), 2, "needs --ftrace-record");
  expect_error(attach({"--strace"}), 2, "--libc=mini");
  expect_error(attach({"--ftrace-off"}), 2, "--ftrace-off");
  expect_error(attach({"--ftrace-record=/dev/stdout"}), 2, "give the recording a file name");
  expect_error(attach({"--ftrace-out=/dev/fd/999"}), 2, "cannot open /dev/fd/999");
  expect_error(attach({"--ftrace-only=" + std::string(9000, 'x')}), 2, "must fit");
  expect_error(attach({"stray"}), 2, "stray");
  expect_clean_end();
}

}  // namespace
}  // namespace ftrace::test
