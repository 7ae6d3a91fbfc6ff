// A tree of processes gives one trace.

#include <regex>

#include "test/run/run_test.h"

namespace ftrace::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

constexpr char kOurs[] = "--ftrace-only=leaf,before_start ";

size_t count_of(const std::string& text, const std::string& part) {
  size_t count = 0;
  for (size_t at = 0; (at = text.find(part, at)) != std::string::npos; at++) count++;
  return count;
}

TEST_F(Run, FollowsEveryWayToStartAProgram) {
  provide_plain();
  provide_rebuilt();
  for (const std::string parent : {"./plain ", "./rebuilt "}) {
    for (const std::string way : {"system", "popen", "spawn", "spawn-closing", "spawn-large",
                                  "fork", "vfork", "execl", "fexecve", "execveat", "syscall"}) {
      const Outcome outcome = type("ftrace run --ftrace-only=leaf -- " + parent + way +
                                   (parent == "./plain " ? " ./rebuilt leaf" : " ./plain leaf"));
      EXPECT_EQ(outcome.exit_code, 7) << parent << way;
      EXPECT_EQ(CallLog(outcome.err).count("leaf"), 3) << parent << way;
    }
  }
}

TEST_F(Run, TheLogHasTheParentsCallsFirstAndNamesEachProgram) {
  provide_rebuilt();
  const CallLog log(type("ftrace run -- ./rebuilt spawn ./rebuilt leaf").err);
  std::string texts;
  for (const CallLine& line : log.lines()) texts += line.text + ";";
  EXPECT_THAT(texts, ContainsRegex("^main;before_start;.*exec \"./rebuilt leaf\";.*main;leaf;"));
  EXPECT_LT(log.first("before_start").nanoseconds, log.first("leaf").nanoseconds);
}

TEST_F(Run, NothingOfTheTracersReachesADescendantsOwnOutput) {
  provide_rebuilt();
  const std::string script =
      " -- sh -c 'cd /; echo \"[$(env -i $OLDPWD/rebuilt leaf 2>&1)]\" >$OLDPWD/seen'";
  const std::string tool = "ftrace run --ftrace-only=leaf ";
  EXPECT_EQ(CallLog(type(tool + script).err).count("leaf"), 3);
  EXPECT_EQ(read("seen"), "[]\n");
  EXPECT_EQ(Report(type(tool + "--ftrace-stats" + script).err).calls("leaf"), 3);
  EXPECT_EQ(read("seen"), "[]\n");
  EXPECT_EQ(CallLog(type(tool + "--ftrace-out=/dev/stdout" + script).out).count("leaf"), 3);
  EXPECT_EQ(read("seen"), "[]\n");
  succeed(tool + "--ftrace-out=log" + script);
  EXPECT_EQ(CallLog(read("log")).count("leaf"), 3);
}

TEST_F(Run, AProcessThatClosesItsStderrStaysInALogOnAPipe) {
  provide_rebuilt();
  const std::string out =
      succeed("ftrace run -- sh -c 'exec 2>&- >&-; ./rebuilt leaf; :' 2>&1 | cat");
  EXPECT_THAT(CallLog(out).other_text(), Not(ContainsRegex("lost|closed")));
  EXPECT_EQ(CallLog(out).count("leaf"), 3);
}

TEST_F(Run, PrintsOneTableForTheTree) {
  provide_rebuilt();
  provide("other", "ftrace-cc");
  const Outcome outcome =
      type(std::string("ftrace run --ftrace-stats ") + kOurs +
           "-- sh -c 'for i in 1 2 3 4; do ./rebuilt fork ./rebuilt leaf & done; "
           "wait; exec ./rebuilt execl ./other leaf'");
  EXPECT_EQ(outcome.exit_code, 7);
  EXPECT_EQ(count_of(outcome.err, "  function\n"), 1) << outcome.err;
  const Report report(outcome.err);
  EXPECT_EQ(report.calls("before_start"), 5);
  EXPECT_EQ(report.calls("leaf [rebuilt]"), 12);
  EXPECT_EQ(report.calls("leaf [other]"), 3);
  EXPECT_GT(report["leaf [rebuilt]"].p50, 0);
}

TEST_F(Run, CopiesOfAProgramShareTheirRows) {
  provide_plain();
  succeed("mkdir copy; cp -L plain copy");
  const Outcome outcome = type(
      "ftrace run --ftrace-stats --ftrace-record=r -- ./plain fork ./plain execl copy/plain leaf");
  EXPECT_EQ(Report(outcome.err).calls("main"), 3);
  EXPECT_EQ(Report(succeed("ftrace report r")).calls("main"), 3);
}

TEST_F(Run, TheTableIsNotLostWhenTheFirstProcessLeavesTheRun) {
  provide_rebuilt();
  provide("stiff", "gcc -static");
  for (const std::string last : {"./stiff leaf", "./rebuilt leaf --ftrace-off"}) {
    const Outcome outcome =
        type("ftrace run --ftrace-stats -- sh -c './rebuilt leaf; exec " + last + "'");
    EXPECT_EQ(Report(outcome.err).calls("leaf"), 3) << last;
  }
}

TEST_F(Run, GivesTheAdviceForStrippedProgramsOnce) {
  provide_plain();
  succeed("strip plain -o one; strip plain -o two");
  const std::string err = type("ftrace run --ftrace-record=r -- ./one fork ./two leaf").err;
  EXPECT_EQ(count_of(err, "\n"), 1) << err;
  EXPECT_THAT(err, HasSubstr("/one is stripped"));
}

TEST_F(Run, TwoProcessesThatCrashAlikeEachShowTheirCalls) {
  provide_rebuilt();
  const std::string err =
      type("ftrace run --ftrace-last=1 -- sh -c 'for i in 1 2; do ./rebuilt abort now; done'").err;
  EXPECT_EQ(count_of(err, "dies of signal 6"), 2) << err;
  EXPECT_EQ(count_of(err, " main\n"), 2) << err;
}

TEST_F(Run, AProcessThatOutlivesTheFirstPrintsItsOwnTable) {
  provide_rebuilt();
  const std::string out = succeed(
      "mkfifo gate; { ftrace run --ftrace-stats --ftrace-only=leaf -- "
      "sh -c './rebuilt leaf; (cat gate; ./rebuilt leaf) &'; echo >gate; } 2>&1 | cat");
  EXPECT_EQ(count_of(out, "  function\n"), 2) << out;
  EXPECT_THAT(out, HasSubstr(", ./rebuilt, has a table of its own"));
  EXPECT_EQ(Report(out).calls("leaf"), 6);
}

TEST_F(Run, WarnsOnceOfAGlobThatNoProcessMatches) {
  provide_rebuilt();
  const std::string err = type(
                              "ftrace run --ftrace-record=r --ftrace-only=show,absent,leaf -- "
                              "./rebuilt system ./rebuilt leaf")
                              .err;
  EXPECT_EQ(count_of(err, "no function matches"), 1) << err;
  EXPECT_THAT(err, HasSubstr("'absent'"));
}

TEST_F(Run, EveryProcessUsesThePlansInTheRunsCache) {
  provide_plain();
  succeed(
      "mkdir home; XDG_CACHE_HOME=$PWD/cache ftrace run --ftrace-record=r -- "
      "env -i HOME=$PWD/home ./plain show");
  EXPECT_TRUE(std::filesystem::is_empty(path("home")));
  EXPECT_EQ(succeed("ls cache/ftrace/files | wc -l"), "2\n");
}

TEST_F(Run, ASecondRunReplacesTheRecording) {
  provide_rebuilt();
  for (int i = 0; i < 2; i++)
    type("ftrace run --ftrace-record=r -- ./rebuilt system ./rebuilt leaf");
  EXPECT_EQ(Report(succeed("ftrace report r")).calls("leaf"), 3);
}

TEST_F(Run, AnInnerRunAndAProgramsOwnFlagsTakeOver) {
  provide_rebuilt();
  type(
      "FTRACE=--ftrace-out=ignored ftrace run --ftrace-out=outer --ftrace-only=leaf -- sh -c '"
      "ftrace run --ftrace-out=inner -- ./rebuilt spawn ./rebuilt leaf; "
      "./rebuilt leaf --ftrace-out=own; ./rebuilt leaf'");
  for (const char* log : {"outer", "inner", "own"}) {
    EXPECT_EQ(CallLog(read(log)).count("leaf"), 3) << log;
  }
  EXPECT_FALSE(std::filesystem::exists(path("ignored")));
}

TEST_F(Run, TracesAStaticProgramWithItsOwnRuntimeAndWhatThatStarts) {
  provide_rebuilt();
  provide("static", "ftrace-cc -static");
  const std::string tool = std::string("ftrace run ") + kOurs;
  type(tool + "--ftrace-record=r -- ./static fork ./rebuilt leaf");
  const Report report(succeed("ftrace report r"));
  EXPECT_EQ(report.calls("before_start"), 1);
  EXPECT_EQ(report.calls("leaf"), 3);
  const Outcome piped = type(tool + "-- sh -c 'echo \"[$(./static leaf 2>&1)]\"; echo end >&2'");
  EXPECT_EQ(piped.out, "[]\n");
  EXPECT_EQ(CallLog(piped.err).count("leaf"), 3);
  EXPECT_THAT(succeed(tool + "--ftrace-out=log -- ./static fork ./rebuilt show"),
              Not(HasSubstr("ftrace-out")));
}

TEST_F(Run, TracesAProgramOnTheMiniLibc) {
  succeed("ftrace-cc --libc=mini -O1 -fno-inline '" + source_path("examples/hello.c") +
          "' -o mini");
  succeed("ftrace run --ftrace-record=r --strace -- sh -c './mini; env -i ./mini' 2>log");
  EXPECT_EQ(Report(succeed("ftrace report r")).calls("make_greeting"), 2);
  EXPECT_THAT(read("log"), HasSubstr("exit_group"));
}

TEST_F(Run, WhatCannotBeTracedRunsAsItWouldAfterOneMessage) {
  provide_plain();
  provide("stiff", "gcc -static");
  write("small.s", ".globl _start\n_start: mov $1, %eax\n mov $7, %ebx\n int $0x80\n");
  succeed(
      "cp -L plain suid; chmod u+s suid; cp -L plain sgid; chmod g+s sgid; "
      "objcopy --add-section .go.buildinfo=small.s plain go; "
      "as --32 small.s -o small.o; ld -m elf_i386 small.o -o small; "
      "printf '#!./stiff show\\n' >script; chmod +x script");
  const std::pair<std::string, std::string> kCases[] = {
      {"./suid show", "./suid is set-uid"},
      {"./sgid show", "./sgid is set-gid"},
      {"./go show", "./go is a Go program"},
      {"./small", "./small is a 32-bit program"},
      {"./stiff show", "./stiff is statically linked"},
      {"./script", "./stiff is statically linked"}};
  for (const auto& [program, cause] : kCases) {
    const Outcome alone = type("env -i " + program);
    const Outcome first = type("env -i \"$(command -v ftrace)\" run -- " + program);
    EXPECT_EQ(first.out, alone.out);
    EXPECT_EQ(first.exit_code, alone.exit_code);
    EXPECT_THAT(first.err, HasSubstr("ftrace: " + cause));
    EXPECT_EQ(count_of(first.err, "ftrace: " + cause), count_of(first.err, "runs untraced"));

    const Outcome later = type("ftrace run --ftrace-record=r -- sh -c 'for i in 1 2; do env -i " +
                               program + " 2>&1; done' 2>&1 >out | cat");
    EXPECT_EQ(count_of(later.out, cause), 1) << later.out;
    if (alone.err.empty()) {
      EXPECT_EQ(read("out"), alone.out + alone.out);
    }
  }
}

TEST_F(Run, DoesNotFollowIntoAFilterThatWouldKill) {
  provide_rebuilt();
  succeed("gcc '" + source_path("test/run/programs/confined.c") + "' -o confined");
  const Outcome outcome = type("ftrace run --ftrace-stats -- ./confined ./rebuilt leaf");
  EXPECT_EQ(outcome.exit_code, 7);
  EXPECT_THAT(outcome.err, HasSubstr("./confined has a seccomp filter"));
}

TEST_F(Run, LooksPastALoaderThatIsRunByHand) {
  provide_plain();
  provide("stiff", "gcc -static");
  const std::string loader = "ftrace run --ftrace-only=leaf -- /lib64/ld-linux-x86-64.so.2 ";
  EXPECT_EQ(CallLog(type(loader + "--argv0 other ./plain leaf").err).count("leaf"), 3);
  EXPECT_THAT(type(loader + "./stiff leaf").err, HasSubstr("./stiff is statically linked"));
  for (const std::string& list :
       {loader + "--list ./plain", std::string("ftrace run --ftrace-record=r ldd ./plain")}) {
    EXPECT_THAT(succeed(list), testing::AllOf(HasSubstr("libc.so"), Not(HasSubstr("libftrace"))));
  }
}

TEST_F(Run, AnExecThatFailsLeavesNoProcessAndKeepsTheOneTable) {
  provide_rebuilt();
  provide("stiff", "gcc -static");
  succeed("cp -L stiff busy; cp -L rebuilt taken");
  type("ftrace run --ftrace-record=r -- sh -c './busy leaf 3>>busy; :'");
  const Outcome info = type("ftrace info r");
  EXPECT_EQ(info.err, "");
  EXPECT_THAT(info.out, Not(HasSubstr("not traced")));
  const std::string err =
      type(
          "ftrace run --ftrace-stats -- bash -c 'shopt -s execfail; exec 3>>taken; "
          "exec ./taken; ./rebuilt leaf; ./rebuilt leaf; :'")
          .err;
  EXPECT_THAT(err, Not(HasSubstr("an exec has failed")));
  EXPECT_EQ(count_of(err, "  function\n"), 1);
  EXPECT_EQ(Report(err).calls("leaf"), 6);
}

TEST_F(Run, StatisticsGoOnAfterAnExecThatFails) {
  write("retry.c", R"(
    #include <fcntl.h>
    #include <unistd.h>
    __attribute__((noipa)) void step(void) {}
    int main(int argc, char** argv) {
      open(argv[1], O_WRONLY);
      for (int i = 0; i < 3; i++) {
        step();
        execv(argv[1], argv + 1);
      }
      step();
    })");
  provide("stiff", "gcc -static");
  succeed("gcc retry.c -o retry; cp retry taken; cp -L stiff busy");
  const std::string err = type("ftrace run --ftrace-stats -- ./retry ./taken").err;
  EXPECT_EQ(count_of(err, "  function\n"), 1);
  EXPECT_EQ(Report(err).calls("step"), 4);
  EXPECT_EQ(Report(err).calls("main"), 1);
  // Its one call has one duration, so that is its p50 and its p99.
  EXPECT_TRUE(std::regex_search(err, std::regex(R"( (\S+) +\1 +\S+  main\n)"))) << err;
  const std::string split = type("ftrace run --ftrace-stats -- ./retry ./busy").err;
  EXPECT_THAT(split, HasSubstr("an exec has failed"));
  EXPECT_EQ(count_of(split, "  step\n"), 4);
}

TEST_F(Run, SaysThatLibraryCallsIntoTheVdsoAreNotShown) {
  write("now.c", "#include <time.h>\nint main(void) { return time(0) == 0; }");
  succeed("gcc now.c -o now");
  EXPECT_EQ(count_of(type("ftrace run --ftrace-libcalls -- ./now").err, "cannot show time"), 1);
  EXPECT_THAT(type("ftrace run --ftrace-libcalls=malloc -- ./now").err, Not(HasSubstr("vDSO")));
}

TEST_F(Run, GoesOnInAProgramThatCannotOpenTheFiles) {
  provide_rebuilt();
  type(
      "mkdir here; ftrace run --ftrace-only=leaf --ftrace-record=here/r --ftrace-out=here/log -- "
      "sh -c 'mv here gone; ./rebuilt spawn ./rebuilt leaf'");
  EXPECT_EQ(Report(succeed("ftrace report gone/r")).calls("leaf"), 3);
  EXPECT_EQ(CallLog(read("gone/log")).count("leaf"), 3);
}

TEST_F(Run, ALogOnStdoutLeavesTheProgramsFilesAlone) {
  provide_rebuilt();
  const std::string tool = "ftrace run --ftrace-only=leaf --ftrace-out=/dev/stdout -- ";
  const std::string flags = "grep flags /proc/self/fdinfo/1";
  EXPECT_EQ(succeed(tool + flags + " >out; cat out"), succeed(flags + " >out; cat out"));
  const Outcome outcome = type(
      "ulimit -n 18; " + tool +
      "bash -c 'for n in {10..17}; do eval \"exec $n>&- $n>>own\"; done; exec ./rebuilt leaf'");
  EXPECT_EQ(read("own"), "");
  EXPECT_THAT(outcome.err, HasSubstr("the log leaves out ./rebuilt"));
}

TEST_F(Run, TracesAScriptsInterpreter) {
  provide_rebuilt();
  write("script", "#! ./rebuilt\n");
  write("bare", "./script\n");
  succeed("chmod +x script bare");
  EXPECT_EQ(CallLog(type("ftrace run -- ./script").err).count("leaf"), 3);
  EXPECT_EQ(CallLog(type("ftrace run --ftrace-only=leaf -- ./bare").err).count("leaf"), 3);
}

TEST_F(Run, AProgramWithAddressSanitizerStillStarts) {
  provide_rebuilt();
  provide("checked", "gcc -fsanitize=address");
  const Outcome outcome = type(
      "ASAN_OPTIONS=detect_leaks=0 ftrace run --ftrace-only=leaf -- ./checked system ./rebuilt "
      "leaf");
  EXPECT_EQ(outcome.exit_code, 7) << outcome.err;
  EXPECT_EQ(CallLog(outcome.err).count("leaf"), 3);
}

TEST_F(Run, AnExecIsShownAsTheFunctionThatWasCalled) {
  provide_plain();
  const CallLog log(type("ftrace run --ftrace-libcalls='exec*' -- ./plain execl ./plain leaf").err);
  EXPECT_EQ(log.count("execl"), 1);
  EXPECT_EQ(log.count("execve"), 0);
  EXPECT_EQ(log.count("leaf"), 3);
}

TEST_F(Run, TheChildOfASpawnIsNotTakenForItsParentInsideTheLibc) {
  provide_plain();
  const CallLog log(
      type("ftrace run --ftrace-module='plain,libc.so*' -- ./plain spawn ./plain leaf").err);
  EXPECT_EQ(log.count("leaf"), 3);
  const uint64_t parent = log.first("before_start").pid;
  size_t execs = 0;
  for (const CallLine& line : log.lines()) {
    if (line.text != "execve") continue;
    execs++;
    EXPECT_NE(line.pid, parent);
  }
  EXPECT_EQ(execs, 1);
}

}  // namespace
}  // namespace ftrace::test
