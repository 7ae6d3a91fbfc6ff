// <ftrace.h> and --ftrace-signal: switching while running, snapshots, the handler and markers.
#include <algorithm>

#include "test/runtime/traced.h"

namespace ftrace::test {
namespace {

using testing::HasSubstr;

ON_EACH_LIBC(Api);

TEST_P(Api, StartAndStopLogToStderrAndRestoreTheNops) {
  const Outcome outcome = succeed({program("control.c"), "api"});
  EXPECT_EQ(outcome.out, "0 0 0 0\n");
  EXPECT_EQ(tree(outcome.err) + CallLog(outcome.err).other_text(), "during again");
}

TEST_P(Api, APausedProgramStartsWithTheFlagsThatItWasGiven) {
  const Outcome outcome =
      succeed({program("control.c"), "api", "--ftrace-paused", "--ftrace-record=recording"});
  EXPECT_EQ(outcome.out + outcome.err, "0 0 0 0\n");
  EXPECT_EQ(own(recorded()).tree(), "during again");
}

TEST_P(Api, ASignalTurnsTracingOnAndOff) {
  const Outcome outcome = succeed({program("control.c"), "signal", "--ftrace-signal=usr1"});
  EXPECT_EQ(outcome.out, "0 0 0 0\n");
  EXPECT_EQ(tree(outcome.err), "during again");
  succeed({program("control.c"), "signal", "--ftrace-signal=SIGUSR1", "--ftrace-record=recording"});
  EXPECT_EQ(own(recorded()).tree(), "during again");
}

TEST_P(Api, ARealTrapEndsTheProgramThoughItsSignalIsTheToggle) {
  const Workspace workspace;
  workspace.build(workspace.write("trap.c", "int main(void) { __asm__(\"int3\"); }"), {}, "trap");
  EXPECT_EQ(workspace.run({"./trap", "--ftrace-signal=trap"}).signal, SIGTRAP);
}

TEST_P(Api, OffForbidsIt) {
  const Outcome outcome = succeed({program("control.c"), "api", "--ftrace-off"});
  EXPECT_EQ(outcome.out + outcome.err, "-1 0 -1 0\n");
}

TEST_P(Api, ConfigureClosesTheEarlierOutputsAndLeavesTracingOff) {
  EXPECT_EQ(succeed({program("control.c"), "configure_twice"}).err, "");
  EXPECT_EQ(tree(read("first log")), "during");
  EXPECT_EQ(own(recorded()).tree(), "again");
}

TEST_P(Api, ConfigureReplacesATraceThatBusyThreadsAreIn) {
  const Outcome outcome = succeed({program("control.c"), "replace", "400"});
  EXPECT_EQ(outcome.out + outcome.err, "0 failures, 0 wrong\n");
}

TEST_P(Api, ARefusedConfigureChangesNothing) {
  for (const char* flags : {" --ftrace-recrod=other", " --ftrace-record=missing/other",
                            " --ftrace-record=recording --ftrace-out=missing/log",
                            " --ftrace-record=recording --ftrace-out=recording"}) {
    EXPECT_EQ(succeed({program("control.c"), "configure_wrongly", flags}).out, "-1\n") << flags;
    EXPECT_EQ(own(recorded()).tree(), "before afterwards") << flags;
  }
}

TEST_P(Api, ConfigureNamesAMistake) {
  const Outcome outcome = succeed({program("control.c"), "configure", "nonsense"});
  EXPECT_EQ(outcome.out, "-1 0 0 0 0\n");
  EXPECT_THAT(outcome.err, testing::StartsWith("ftrace: ftrace_configure: unknown flag nonsense"));
}

TEST_P(Api, ConfigureRefusesAFlagThatOnlyTheCommandLineTakes) {
  const Outcome outcome = succeed({program("control.c"), "configure", " --ftrace-off"});
  EXPECT_EQ(outcome.out, "-1 0 0 0 0\n");
  EXPECT_THAT(outcome.err, HasSubstr("are for a program's own command line"));
}

TEST_P(Api, ConfigureYieldsToTheFlagsOfWhoeverRunsTheProgram) {
  const Outcome outcome = succeed({program("control.c"), "--ftrace-out=log", "--ftrace-paused",
                                   "configure", " --ftrace-out=other"});
  EXPECT_EQ(outcome.out, "-1 0 0 0 0\n");
  EXPECT_EQ(tree(read("log")), "during again");
  EXPECT_FALSE(std::filesystem::exists(path("other")));
}

TEST_P(Api, ASnapshotHoldsTheRingAsItStood) {
  const Outcome outcome = succeed(
      {program("control.c"), "snapshot", "copy", "--ftrace-record=recording", "--ftrace-ring=16K"});
  EXPECT_EQ(outcome.out + outcome.err, "0\n");
  EXPECT_THAT(own(recorded("copy")).tree(), testing::MatchesRegex("before\\*[0-9]{3,4} during"));
  EXPECT_THAT(own(recorded()).tree(), testing::EndsWith(" during afterwards"));
}

TEST_P(Api, ASnapshotThatCannotBeTakenSaysWhyAndHarmsNothing) {
  const Outcome unrecorded = succeed({program("control.c"), "snapshot", "copy"});
  EXPECT_EQ(unrecorded.out, "-1\n");
  EXPECT_THAT(unrecorded.err, HasSubstr("nothing is being recorded"));
  for (const std::string target : {"missing/copy", "recording"}) {
    const Outcome outcome =
        succeed({program("control.c"), "snapshot", target, "--ftrace-record=recording"});
    EXPECT_EQ(outcome.out, "-1\n");
    EXPECT_THAT(outcome.err, HasSubstr("cannot write " + target));
    EXPECT_EQ(own(recorded()).tree(), "before*100000 during afterwards");
  }
}

TEST_P(Api, TheHandlerGetsArgumentsAndResultsAndIsNeverEnteredTwice) {
  const Outcome outcome = succeed({program("control.c"), "handler", "--ftrace-paused",
                                   "--ftrace-only=add,twice,half,during,print_event"});
  EXPECT_EQ(outcome.out,
            "@0 enter twice 21 0.5\n"
            "@1 enter add 21 21 3 4 5 -12 0.5\n"
            "@1 leave add 42 0.5\n"
            "@0 leave twice 42 0.5\n"
            "@0 enter half 0.5\n"
            "@0 leave half 0.5\n"
            "42 2.5 1\n");
  EXPECT_EQ(CallLog(outcome.err).tree(), "twice(add) half twice(add)");
}

TEST_P(Api, AHandlerAloneWritesNoLog) {
  const Outcome outcome = succeed({program("control.c"), "handler"});
  EXPECT_THAT(outcome.out, HasSubstr("@1 leave add 42 0.5\n"));
  EXPECT_EQ(outcome.err, "");
}

class Switching : public Traced {
 protected:
  void switch_under_threads(const std::string& program, const char* switches,
                            const char* output) const {
    const Outcome outcome = succeed({program, "threads", switches, "--ftrace-paused", output});
    EXPECT_EQ(outcome.out + outcome.err, "0 failures, 0 wrong\n");
  }

  // Calls that began while tracing was off are unknown, so any function may be at the top.
  static void expect_only_true_calls(const CallLog& log) {
    EXPECT_GT(log.count("scale"), 0);
    for (const auto& [edge, times] : log.edges()) {
      const auto& [caller, callee] = edge;
      EXPECT_TRUE(caller == "^" || caller == "compute" ||
                  (caller == "forward" && callee == "scale") ||
                  (caller == "scale" && callee == "fibonacci") ||
                  (caller == "fibonacci" && callee.starts_with("fibonacci")))
          << caller << " calls " << callee;
    }
  }
};

TEST_F(Switching, FourThreadsKeepTheirResultThroughTenThousandSwitches) {
  switch_under_threads(built("control.c"), "10000", "--ftrace-out=/dev/null");
}

TEST_F(Switching, IsSafeOnTheMiniLibcAndWithClangsSleds) {
  switch_under_threads(built("control.c", {"--libc=mini"}), "1000", "--ftrace-out=/dev/null");
  switch_under_threads(built("control.c", {}, {"FTRACE_CC=clang"}), "2000",
                       "--ftrace-out=/dev/null");
}

TEST_F(Switching, UnderThreadsInventsNoCall) {
  switch_under_threads(built("control.c"), "400", "--ftrace-out=log");
  expect_only_true_calls(CallLog(read("log")));
  switch_under_threads(built("control.c"), "400", "--ftrace-record=recording");
  expect_only_true_calls(recorded());
}

constexpr char kMarkersTree[] =
    "main({start \"(null)\"} note({plain} "
    "{numbers -3 4000000000 -9223372036854775808 18446744073709551615} {text \"hello\" 1}))";

ON_EACH_LIBC(Markers);

TEST_P(Markers, AreLinesOfTheLogAndOfTheRecording) {
  const Outcome logged = succeed({program("markers.c"), "--ftrace"});
  EXPECT_EQ(logged.out, "1\n");
  EXPECT_EQ(tree(logged.err), kMarkersTree);
  succeed({program("markers.c"), "--ftrace-record=recording"});
  EXPECT_EQ(own(recorded()).tree(), kMarkersTree);
}

TEST_P(Markers, EvaluateTheirArgumentsOnceWhenOffToo) {
  const Outcome outcome = succeed({program("markers.c")});
  EXPECT_EQ(outcome.out + outcome.err, "1\n");
}

using Marker = Traced;

TEST_F(Marker, ReadsTheSameFromCxxAndFromClang) {
  for (const char* compiler :
       {"FTRACE_CC=gcc -x c++", "FTRACE_CC=clang", "FTRACE_CC=clang -x c++"}) {
    const std::string object =
        built("markers.c", {"-c", "-Wall", "-Wextra", "-Werror"}, {compiler});
    succeed({built_path("bin/ftrace-c++"), object, "-o", "program"});
    EXPECT_EQ(CallLog(succeed({"./program", "--ftrace"}).err).tree(), kMarkersTree) << compiler;
  }
}

TEST_F(Marker, TextStaysOnItsLineAndIsCutWhenLong) {
  const auto trace = [&](const std::string& text) {
    return CallLog(succeed({built("markers.c"), text, "--ftrace"}).err).lines().back().text;
  };
  EXPECT_EQ(trace("a\nb\x1b"), "text \"a\\x0ab\\x1b\" 1");
  EXPECT_EQ(trace(std::string(255, 'x')), "text \"" + std::string(255, 'x') + "\" 1");
  EXPECT_EQ(trace(std::string(5000, 'x')), "text \"" + std::string(252, 'x') + "...\" 1");
}

TEST_F(Marker, IsAnInstantInExports) {
  succeed({built("markers.c"), "--ftrace-record=recording"});
  tool({"export", "recording", "--format=chrome", "-o", "trace.json"});
  EXPECT_EQ(
      succeed({"jq", "-j", ".traceEvents[] | select(.ph == \"i\") | .name + \" \"", "trace.json"})
          .out,
      "start plain numbers text ");
}

TEST_F(Marker, LeavesAnSdtNoteThatADebuggerCanUse) {
  const std::string notes = succeed({"readelf", "-n", built("markers.c")}).out;
  for (const std::string name : {"start", "plain", "numbers", "text"}) {
    EXPECT_THAT(notes, HasSubstr("Provider: ftrace\n    Name: " + name + "\n"));
  }
  const Outcome debugger =
      run({"gdb", "-nx", "-batch", "-ex", "break -probe-stap ftrace:text", "-ex", "run", "-ex",
           "printf \"%s %d\\n\", (char*)$_probe_arg0, $_probe_arg1", built("markers.c")});
  EXPECT_THAT(debugger.out, HasSubstr("\nhello 1\n"));
}

using Header = Traced;

TEST_F(Header, DoesNothingUnderAPlainCompiler) {
  for (const auto& [compiler, standard] : {std::pair("gcc", "-std=c99"),
                                           {"clang", "-std=c17"},
                                           {"g++", "-std=c++11"},
                                           {"clang++", "-std=c++20"}}) {
    const std::string program =
        built_plainly(compiler, "markers.c",
                      {standard, "-Wall", "-Wextra", "-Wpedantic", "-Werror", "-Wno-deprecated"});
    const Outcome outcome = succeed({program, "hello", "api"}, with_variable("--ftrace"));
    EXPECT_EQ(outcome.out + outcome.err, "1\n-1 -1 -1 -1 -1\n") << compiler;
  }
}

}  // namespace
}  // namespace ftrace::test
