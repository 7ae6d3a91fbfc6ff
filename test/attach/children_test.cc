// The children that a program starts while it is attached to, with and without --follow-forks.

#include <set>

#include "test/attach/attach_test.h"

namespace ftrace::test {
namespace {

class AttachToParent : public Attach, public testing::WithParamInterface<const char*> {
 protected:
  bool is_mini() const { return GetParam() == std::string("--libc=mini"); }

  void start_forker(const std::string& how) {
    const bool is_plain = GetParam() == std::string("plain");
    start({is_plain ? build_plain("forker.c") : build("forker.c", {GetParam()}), how});
  }

  // Returns the child's id.
  pid_t fork_child() const {
    workspace_.write("fork", "");
    EXPECT_TRUE(program_->await_output("child "));
    return std::stoi(proc("fd/1").substr(sizeof "ready\nchild"));
  }

  std::string finish(Process& tool) const {
    kill(tool.pid(), SIGINT);
    const Outcome outcome = tool.wait();
    EXPECT_EQ(outcome.exit_code, 0) << outcome.out;
    return outcome.out;
  }
};

TEST_P(AttachToParent, SaysThatAChildWasNotTraced) {
  for (const std::string how : {"stay", "brief"}) {
    // The mini libc's runtime announces no child, and the tool cannot see one that nobody waits
    // for.
    if (how == "brief" && is_mini()) continue;
    SCOPED_TRACE(how);
    start_forker(how);
    const auto tool = attach_until_told();
    fork_child();
    const std::string printed = finish(*tool);
    EXPECT_THAT(printed, HasSubstr("was not traced; --follow-forks"));
    EXPECT_THAT(printed, Not(HasSubstr("in_child")));
    EXPECT_EQ(printed.find('\0'), printed.npos);
    expect_clean_end();
  }
}

TEST_P(AttachToParent, FollowsAChildAndPutsItsCodeBackToo) {
  for (const std::string how : {"stay", "orphan", "exec"}) {
    if (how == "orphan" && is_mini()) continue;
    SCOPED_TRACE(how);
    start_forker(how);
    const auto tool =
        attach_until_told({"--follow-forks", "--ftrace-record=run", "--ftrace", "--ftrace-sync"});
    const pid_t child = fork_child();
    ASSERT_TRUE(tool->await_output(" in_child\n"));
    EXPECT_THAT(finish(*tool),
                ContainsRegex("FUN +" + std::to_string(child) + " [^\n]* in_child\n"));
    EXPECT_TRUE(code(child) == original_code_);
    const Outcome report = workspace_.run({built_path("bin/ftrace"), "report", "run"});
    EXPECT_THAT(report.out, testing::AllOf(HasSubstr("in_parent"), HasSubstr("in_child")));
    EXPECT_THAT(report.err, Not(ContainsRegex("damaged|truncated|lost")));
    await_tick();
    expect_clean_end();
    // Wait for the child to end, because the next round removes the file "go" that stops it.
    EXPECT_TRUE(eventually(
        [&] { return contents_of("/proc/" + std::to_string(child) + "/maps").empty(); }));
  }
}

TEST_P(AttachToParent, MissesNoCallOfABriefChild) {
  if (is_mini()) GTEST_SKIP() << "a child on the mini libc is traced once the tool has reached it";
  start_forker("brief");
  const auto tool = attach_until_told({"--follow-forks", "--ftrace-record=run"});
  const pid_t child = fork_child();
  ASSERT_TRUE(eventually([&] { return kill(child, 0) != 0; }));
  EXPECT_THAT(finish(*tool), Not(HasSubstr("missing")));
  EXPECT_THAT(workspace_.run({built_path("bin/ftrace"), "report", "run"}).out,
              ContainsRegex(" 3 [^\n]*in_child"));
  expect_clean_end();
}

TEST_F(Attach, FollowsTheChildrenOfAProgramThatWasReachedLate) {
  start({"bash", "-c", "echo ready; until [[ -e launch ]]; do :; done; exec \"$0\" brief",
         build_plain("forker.c")});
  const auto tool =
      attach_until_told({"--follow-forks", "--ftrace-sync", "--ftrace-only=in_parent,in_child"});
  workspace_.write("launch", "");
  ASSERT_TRUE(tool->await_output(" in_parent\n"));
  workspace_.write("fork", "");
  EXPECT_TRUE(tool->await_output(" in_child\n"));
  workspace_.write("go", "");
  EXPECT_THAT(tool->wait().out, ContainsRegex("may be missing.*has ended\n"));
}

TEST_F(Attach, AWarningComesOnceForAllThePrograms) {
  start({"bash", "-c", "echo ready; until [[ -e go ]]; do sleep 0.3; done"});
  const auto tool =
      attach_until_told({"--follow-forks", "--ftrace-record=run.%p", "--ftrace-only=absent"});
  EXPECT_TRUE(eventually([&] { return std::stoi(workspace_.shell("ls run.* | wc -l").out) >= 4; }));
  kill(tool->pid(), SIGINT);
  std::istringstream lines(tool->wait().out);
  std::set<std::string> distinct;
  for (std::string line; std::getline(lines, line);) {
    EXPECT_TRUE(distinct.insert(line).second) << line;
  }
  EXPECT_THAT(distinct, testing::Contains(HasSubstr("absent")));
  expect_clean_end();
}

INSTANTIATE_TEST_SUITE_P(, AttachToParent,
                         testing::Values("plain", "--libc=system", "--libc=mini"));

}  // namespace
}  // namespace ftrace::test
