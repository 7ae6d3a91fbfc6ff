// From exec to main: the flags, FTRACE, the filters, and where the code may not be patched.
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <sstream>

#include "test/runtime/traced.h"

namespace ftrace::test {
namespace {

using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

ON_EACH_LIBC(Flags);

TEST_P(Flags, NoneLeavesTheProgramSilent) {
  const Outcome outcome = succeed({program("calls.c"), "--ftracer", "-ftrace"});
  EXPECT_EQ(outcome.out, "sum 6 [--ftracer] [-ftrace]\n");
  EXPECT_EQ(outcome.err, "");
}

TEST_P(Flags, LeaveArgvBeforeConstructorsAndMainSeeIt) {
  const Outcome outcome =
      succeed({program("calls.c"), "a", "--ftrace", "", "--ftrace-clock=tsc", "b c"});
  EXPECT_EQ(outcome.out, "sum 6 [a] [] [b c]\n");
  EXPECT_EQ(tree(outcome.err), kCallsTree);
  EXPECT_EQ(CallLog(outcome.err).other_text(), "");
}

TEST_P(Flags, AfterADoubleDashAreTheProgramsOwn) {
  const Outcome off = succeed({program("calls.c"), "--", "--ftrace"});
  EXPECT_EQ(off.out + off.err, "sum 6 [--] [--ftrace]\n");
  const Outcome on = succeed({program("calls.c"), "--ftrace", "--", "--ftrace-nonsense"});
  EXPECT_EQ(on.out, "sum 6 [--] [--ftrace-nonsense]\n");
  EXPECT_EQ(tree(on.err), kCallsTree);
}

TEST_P(Flags, OutReplacesWhatTheFileHeld) {
  write("log", std::string(100'000, 'x'));
  EXPECT_EQ(succeed({program("calls.c"), "--ftrace-out=log"}).err, "");
  EXPECT_EQ(tree(read("log")), kCallsTree);
  EXPECT_EQ(CallLog(read("log")).other_text(), "");
}

TEST_P(Flags, ComeFromTheVariableWhereABackslashEscapesASpace) {
  const Outcome outcome = succeed({program("calls.c")},
                                  with_variable("  --ftrace-out=my\\ log   --ftrace-skip=token "));
  EXPECT_EQ(outcome.out + outcome.err, kCallsOutput);
  EXPECT_EQ(tree(read("my log")), "main(load(parse) serve(handle*2) finish)");
}

TEST_P(Flags, OnTheCommandLineOutrankTheVariable) {
  const Launch launch = with_variable("--ftrace-out=log --ftrace-skip=token");
  EXPECT_EQ(tree(succeed({program("calls.c"), "--ftrace"}, launch).err), kCallsTree);
  EXPECT_EQ(succeed({program("calls.c"), "--ftrace-off"}, launch).err, "");
  EXPECT_FALSE(std::filesystem::exists(path("log")));
}

TEST_P(Flags, HelpListsThemAndRunsNothing) {
  const Outcome outcome = succeed({program("calls.c"), "--ftrace-help"});
  for (const char* flag :
       {"out=", "sync", "only=", "skip=", "under=", "depth=", "record=", "min=", "ring=", "slow=",
        "last=", "stats", "signal=", "clock=", "off", "help"}) {
    EXPECT_THAT(outcome.out, HasSubstr(std::string("  --ftrace-") + flag));
  }
  EXPECT_EQ(outcome.out.find("--strace") != std::string::npos, is_mini());
  EXPECT_THAT(outcome.out, Not(HasSubstr("sum 6")));
}

constexpr std::pair<const char*, const char*> kMistakes[] = {
    {"--ftrace-ot=log", "did you mean --ftrace-out=FILE?"},
    {"--ftrace-depth=deep", "--ftrace-depth=deep"},
    {"--ftrace-min=5us", "needs --ftrace-record"},
    {"--ftrace-out=missing/log", "missing/log: No such file or directory"},
    {"--ftrace-record=.", ".: Is a directory"},
};

TEST_P(Flags, AMistakeStopsTheProgramWithOneLine) {
  for (const auto& [flag, cause] : kMistakes) {
    const Outcome outcome = run({program("calls.c"), flag});
    EXPECT_EQ(outcome.exit_code, 2) << flag;
    EXPECT_EQ(outcome.out, "");
    EXPECT_THAT(outcome.err, AllOf(StartsWith("ftrace: "), HasSubstr(cause)));
    EXPECT_EQ(std::ranges::count(outcome.err, '\n'), 1) << outcome.err;
  }
}

TEST_P(Flags, AMistakeInTheVariableIsAWarning) {
  for (const auto& [flag, cause] : kMistakes) {
    const Outcome outcome = succeed({program("calls.c")}, with_variable(flag));
    EXPECT_EQ(outcome.out, kCallsOutput);
    EXPECT_THAT(outcome.err, AllOf(StartsWith("ftrace: FTRACE: "), HasSubstr(cause)));
    EXPECT_EQ(std::ranges::count(outcome.err, '\n'), 1) << outcome.err;
  }
}

TEST_P(Flags, AMistakeLeavesAnEarlierTraceAsItWas) {
  write("log", "precious");
  for (const char* mistake : {"--ftrace-depth=0", "--ftrace-record=missing/recording"}) {
    EXPECT_EQ(run({program("calls.c"), "--ftrace-out=log", mistake}).exit_code, 2);
    EXPECT_EQ(read("log"), "precious") << mistake;
  }
}

ON_EACH_LIBC(Patching);

TEST_P(Patching, LeavesNoCodeWritable) {
  EXPECT_THAT(succeed({program("inspect.c")}).out,
              StartsWith("apple off, melon off, sum 3\nwritable code 0\n"));
  EXPECT_THAT(succeed({program("inspect.c"), "--ftrace"}).out,
              StartsWith("apple on, melon on, sum 3\nwritable code 0\n"));
}

TEST_P(Patching, LeavesFilteredFunctionsAsNops) {
  for (const char* filter : {"--ftrace-only=main,m?lon", "--ftrace-skip=app*"}) {
    const Outcome outcome = succeed({program("inspect.c"), filter});
    EXPECT_THAT(outcome.out, StartsWith("apple off, melon on, sum 3\n"));
    EXPECT_EQ(tree(outcome.err), "main(melon)");
  }
}

TEST_P(Patching, WorksWhereMemoryMayNotBecomeExecutable) {
  const Outcome outcome =
      run({built_plainly("gcc", "confine.c"), "mdwe", program("calls.c"), "--ftrace"});
  if (outcome.exit_code == 77) GTEST_SKIP() << "this kernel has no PR_SET_MDWE";
  EXPECT_EQ(outcome.out, kCallsOutput);
  EXPECT_EQ(CallLog(outcome.err).other_text(), "");
  EXPECT_EQ(tree(outcome.err), kCallsTree);
}

TEST_P(Patching, ThatIsForbiddenGetsOneMessageAndTheProgramRuns) {
  const Outcome outcome =
      run({built_plainly("gcc", "confine.c"), "total", program("inspect.c"), "--ftrace"});
  if (outcome.exit_code == 77) GTEST_SKIP() << "this kernel has no seccomp";
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_THAT(outcome.out, StartsWith("apple off, melon off, sum 3\nwritable code 0\n"));
  EXPECT_EQ(outcome.err,
            "ftrace: cannot patch the program's code (Permission denied), so it runs untraced\n");
}

TEST_P(Patching, ASetGidRunObeysNoFlagAndDropsTheVariable) {
  std::filesystem::copy_file(program("inspect.c"), path("secure"));
  // Any group will do but our own.
  gid_t groups[64] = {getgid() + 1};
  const int count = geteuid() == 0 ? 1 : getgroups(64, groups);
  for (int i = 0; i < count; i++) {
    if (groups[i] != getgid() && chown(path("secure").c_str(), -1, groups[i]) == 0) break;
  }
  ASSERT_EQ(chmod(path("secure").c_str(), 02750), 0);
  if (succeed({"./secure"}).out.find("secure 1") == std::string::npos) {
    GTEST_SKIP() << "no program can be made set-gid here";
  }
  const Outcome outcome = succeed({"./secure", "--ftrace-out=log", "--ftrace-nonsense"},
                                  with_variable("--ftrace-record=recording"));
  EXPECT_EQ(outcome.out + outcome.err,
            "apple off, melon off, sum 3\nwritable code 0\nsecure 1, argc 3, FTRACE unset\n");
  EXPECT_EQ(succeed({"./secure"}, with_variable("--ftrace")).err, "");
  EXPECT_FALSE(std::filesystem::exists(path("log")) || std::filesystem::exists(path("recording")));
}

class Off : public Traced {
 protected:
  Arguments system_calls(const std::string& program, int status = 0) const {
    EXPECT_EQ(run({"strace", "-f", "-qq", "-o", "calls", program}).exit_code, status);
    std::istringstream lines(read("calls"));
    Arguments names;
    for (std::string pid, line; lines >> pid >> std::ws && std::getline(lines, line);) {
      names.push_back(line.substr(0, line.find('(')));
    }
    return names;
  }
};

TEST_F(Off, MakesTheSystemCallsOfAPlainBuild) {
  EXPECT_EQ(system_calls(built("calls.c")), system_calls(built_plainly("gcc", "calls.c")));
  EXPECT_EQ(system_calls(built("calls.c", {"-static"})),
            system_calls(built_plainly("gcc", "calls.c", {"-static"})));
}

TEST_F(Off, OnTheMiniLibcMakesOnlyThoseOfTheLibc) {
  EXPECT_THAT(
      system_calls(built("endings.c", {"--libc=mini"}), 2),
      testing::Each(testing::AnyOf("execve", "arch_prctl", "set_tid_address", "exit_group")));
}

using Filters = Traced;

TEST_F(Filters, ChooseTheSameCallsForTheLogAndTheRecording) {
  const std::pair<Arguments, const char*> cases[] = {
      {{"--ftrace-only=token,serve"}, "token*2 serve(token*2)"},
      {{"--ftrace-only=load", "--ftrace-only=?arse"}, "load(parse)"},
      {{"--ftrace-skip=parse,h*"}, "main(load(token*2) serve(token*2) finish)"},
      {{"--ftrace-only=*e", "--ftrace-skip=serve"}, "parse handle*2"},
      {{"--ftrace-under=serve"}, "serve(handle(token)*2)"},
      {{"--ftrace-under=parse,handle"}, "parse(token*2) handle(token)*2"},
      {{"--ftrace-under=load,parse"}, "load(parse(token*2))"},
      {{"--ftrace-under=serve", "--ftrace-skip=handle"}, "serve(token*2)"},
      {{"--ftrace-depth=1"}, "main"},
      {{"--ftrace-depth=2"}, "main(load serve finish)"},
      {{"--ftrace-depth=2", "--ftrace-under=load,handle"}, "load(parse) handle(token)*2"},
  };
  for (const auto& [flags, tree] : cases) {
    SCOPED_TRACE(testing::PrintToString(flags));
    Arguments command = flags;
    command.insert(command.begin(), built("calls.c"));
    const CallLog log(succeed(command).err);
    EXPECT_EQ(log.tree() + log.other_text(), tree);
    command.push_back("--ftrace-record=recording");
    EXPECT_EQ(succeed(command).err, "");
    EXPECT_EQ(recorded().tree(), tree);
  }
}

TEST_F(Filters, AGlobThatMatchesNothingIsAWarning) {
  const CallLog log(succeed({built("calls.c"), "--ftrace-only=load,lod,ser\\*"}).err);
  EXPECT_EQ(log.tree(), "load");
  EXPECT_EQ(log.other_text(),
            "ftrace: --ftrace-only: no function matches 'lod'\n"
            "ftrace: --ftrace-only: no function matches 'ser\\*'\n");
}

TEST_F(Filters, SkippingTheStandardLibraryKeepsTheCallbacksBeneathIt) {
  const std::string program = built("containers.cpp", {"-O0"});
  EXPECT_EQ(CallLog(succeed({program, "--ftrace"}).err).count("std::for_each<...>"), 1);
  const CallLog log(succeed({program, "--ftrace-skip=std::*,__gnu_cxx::*"}).err);
  EXPECT_EQ(log.tree(),
            "main(shop::total_of<...>(shop::total_of<...>::{lambda#1}::operator()"
            "(shop::Basket::add)*3))");
}

}  // namespace
}  // namespace ftrace::test
