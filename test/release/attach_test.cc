// A server may have been running since before the tools were upgraded, or be newer than they are.

#include <csignal>
#include <memory>

#include "test/release/toolset.h"
#include "test/support/report.h"

namespace ftrace::test {
namespace {

using testing::StartsWith;

class RunningPrograms : public BesideRelease {
 protected:
  void start(const Arguments& command) {
    for (const char* file : {"before", "after"}) std::filesystem::remove(path(file));
    program_ = std::make_unique<Process>(command, launch_);
    ASSERT_TRUE(program_->await_output("before"));
  }

  Arguments attach_command(const Toolset& tools) const {
    return {tools.program("ftrace"), "attach", std::to_string(program_->pid())};
  }

  // The tool's stderr goes where await_output can see it.
  std::unique_ptr<Process> attach(const Toolset& tools, const Arguments& flags = {}) const {
    auto tool = std::make_unique<Process>(
        Arguments{"sh", "-c", "exec \"$@\" 2>&1", "sh"} + attach_command(tools) + flags, launch_);
    EXPECT_TRUE(tool->await_output("attached to process"));
    return tool;
  }

  void let_it_work() {
    write("before", "");
    ASSERT_TRUE(program_->await_output("after"));
  }

  void expect_clean_end() {
    write("after", "");
    const Outcome outcome = program_->wait();
    EXPECT_EQ(outcome.exit_code, 0) << "signal " << outcome.signal;
    EXPECT_EQ(outcome.err, "");
  }

  // Returns what the tool printed.
  std::string work_and_detach(Process& tool) {
    let_it_work();
    kill(tool.pid(), SIGINT);
    const Outcome outcome = tool.wait();
    EXPECT_EQ(outcome.exit_code, 0) << outcome.out;
    expect_clean_end();
    return outcome.out;
  }

  void expect_each_output(const Toolset& tools, const Arguments& command) {
    start(command);
    // A first attach, which ends by itself, must leave the program ready for the next.
    succeed(attach_command(tools) + Arguments{"--for=1ms", "--ftrace-out=/dev/null"});
    EXPECT_EQ(work_in(CallLog(work_and_detach(*attach(tools)))), kWorkTree);

    start(command);
    const Report stats(work_and_detach(
        *attach(tools, {"--ftrace-record=recording", "--ftrace-stats", "--ftrace-under=load"})));
    EXPECT_EQ(stats.calls("token"), 2);
    EXPECT_EQ(read_with(tools, "recording").tree(), "load(parse(token*2))");
  }

  void expect_each_kind_of_program(const Toolset& of_program, const Toolset& of_tool) {
    for (const char* kind : {"-pie", "-static", "--libc=mini"}) {
      SCOPED_TRACE(kind);
      compile(of_program, {kind, fixture("steps.c"), "-o", "steps"});
      expect_each_output(of_tool, {"./steps", "wait"});
    }
    SCOPED_TRACE("a library in a plain host");
    compile(of_program, {"-shared", "-fPIC", fixture("steps.c"), "-o", "libsteps.so"});
    succeed({"gcc", "./libsteps.so", "-o", "host"});
    expect_each_output(of_tool, {"env", "FTRACE=--ftrace-off", "./host", "wait"});
  }

  const Launch launch_ = {.directory = directory(), .timeout_seconds = 120};
  std::unique_ptr<Process> program_;
};

TEST_P(RunningPrograms, ThatAreOldAcceptTodaysTool) { expect_each_kind_of_program(old_, new_); }

TEST_P(RunningPrograms, ThatAreNewAcceptTheReleasedTool) {
  expect_each_kind_of_program(new_, old_);
}

// Whether an old runtime takes a second trace depends on its release. Asking must do no harm.
TEST_P(RunningPrograms, ThatAreOldKeepTheirTraceWhenTodaysToolAsksForAnother) {
  compile(old_, {fixture("steps.c"), "-o", "steps"});
  const auto ask = [&] {
    const Outcome second = run(attach_command(new_) + Arguments{"--for=1ms", "--ftrace-out=other"});
    EXPECT_EQ(second.signal, 0);
    if (second.exit_code != 0) {
      EXPECT_THAT(second.err, StartsWith("ftrace: "));
    }
  };
  start({"./steps", "wait", "--ftrace-out=log"});
  ask();
  let_it_work();
  expect_clean_end();
  EXPECT_EQ(work_in(CallLog(read("log"))), kWorkTree);

  for (const Toolset& tools : {old_, new_}) {
    start({"./steps", "wait"});
    const auto first = attach(tools);
    ask();
    EXPECT_EQ(work_in(CallLog(work_and_detach(*first))), kWorkTree);
  }
}

TEST_P(RunningPrograms, ThatTakeOneTraceSayWhyTheyRefuseASecond) {
  if (GetParam().commit != releases().front().commit) GTEST_SKIP() << "it takes several";
  compile(old_, {fixture("steps.c"), "-o", "steps"});
  const auto expect_refusal = [&](int status, const char* reason) {
    const Outcome second = run(attach_command(new_) + Arguments{"--for=1ms"});
    EXPECT_EQ(second.exit_code, status);
    EXPECT_THAT(second.err, testing::HasSubstr(reason));
  };
  start({"./steps", "wait", "--ftrace-out=log"});
  expect_refusal(2, "tracing set up already");
  start({"./steps", "wait"});
  const auto first = attach(new_);
  expect_refusal(1, "already attached");
}

BESIDE_EACH_RELEASE(RunningPrograms);

}  // namespace
}  // namespace ftrace::test
