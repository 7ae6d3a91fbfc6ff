// A program keeps its marks for indirect branch tracking and shadow stacks, and deserves them.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "test/driver/flow_checker.h"
#include "test/driver/terminal.h"

namespace ftrace::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::StartsWith;

const Arguments kProtected = {"-g", "-fcf-protection", "-Wl,-z,ibtplt,-z,now", "-iquote",
                              source_path("")};

std::string source() { return source_path("test/driver/programs/branches.c"); }

void expect_obeys(const Workspace& space, const Arguments& command) {
  const CheckedFlow flow = check_flow(command, space.directory());
  EXPECT_THAT(flow.violations, IsEmpty()) << testing::PrintToString(command);
  EXPECT_EQ(flow.exit_code, 0) << space.read("errors");
  EXPECT_GT(flow.steps_in_generated_code, 0) << testing::PrintToString(command);
}

// The linker drops a mark if any one object lacks it, as Debian 12's start files do.
TEST(ControlFlow, AllThatTheDriversLinkHasBothMarks) {
  const Terminal terminal;
  for (const std::string kind : {"", "-static", "-shared", "-Wl,--gc-sections"}) {
    const Outcome outcome = terminal.attempt(
        "ftrace-cc -fPIC -fcf-protection calls.c -Wl,-z,cet-report=warning " + kind);
    EXPECT_EQ(outcome.exit_code, 0) << kind;
    EXPECT_THAT(outcome.err, Not(testing::ContainsRegex("/lib/ftrace/|/proc/|/tmp/"))) << kind;
  }
  EXPECT_THAT(terminal.type("readelf -n '" + built_path("lib/ftrace/libftrace.so") + "'"),
              HasSubstr("IBT, SHSTK"));
}

// Its longjmp and its contexts do not keep to the rules.
TEST(ControlFlow, AProgramOnTheMiniLibcHasNeitherMark) {
  const Terminal terminal;
  EXPECT_THAT(terminal.type("ftrace-cc --libc=mini -fcf-protection calls.c; readelf -n a.out"),
              Not(testing::ContainsRegex("IBT|SHSTK")));
}

TEST(ControlFlow, TheCheckerFindsBothKindsOfFault) {
  const Workspace space;
  const std::string program = space.build_plainly("gcc", space.write("wrong.c", R"c(
    #include <signal.h>
    #include <unistd.h>
    __attribute__((noinline)) void wrong(void) {
      __asm__("lea 1f(%%rip), %%rax; jmp *%%rax; 1: lea 2f(%%rip), %%rax; push %%rax; ret; 2:" ::: "rax");
      _exit(0);
    }
    int main(void) { raise(SIGSTOP); wrong(); })c"),
                                                  kProtected);
  EXPECT_THAT(
      check_flow({program}, space.directory()).violations,
      ElementsAre(StartsWith("a branch to no endbr64"), StartsWith("a return with no call")));
}

TEST(ControlFlow, EachOutputsStubsKeepToBoth) {
  const Workspace space;
  const std::string program = space.build(source(), kProtected);
  for (const Arguments& flags : std::vector<Arguments>{
           {"--ftrace-out=log", "to-the-end"},
           {"--ftrace-record=recording", "--ftrace-args=leaf"},
           {"--ftrace-stats", "--ftrace-last=5"},
           {"--ftrace-record=recording", "--ftrace-budget=1%"},
       }) {
    expect_obeys(space, Arguments{program} + flags);
  }
}

TEST(ControlFlow, ClangsSledsKeepToBoth) {
  const Workspace space;
  expect_obeys(space,
               {space.build(source(), kProtected, "program", {.environment = {"FTRACE_CC=clang"}}),
                "--ftrace-record=recording"});
}

TEST(ControlFlow, APlansTrampolinesKeepToBoth) {
  const Workspace space;
  expect_obeys(space, {built_path("bin/ftrace"), "run", "--ftrace-record=recording",
                       "--ftrace-libcalls=close", "--ftrace-syscalls", "--",
                       space.build_plainly("gcc", source(), kProtected)});
}

}  // namespace
}  // namespace ftrace::test
