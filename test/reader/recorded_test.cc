// The tool on what the runtime really writes.

#include <csignal>

#include "test/reader/reader_test.h"
#include "test/support/call_log.h"
#include "test/support/report.h"

namespace ftrace::test {
namespace {

using testing::ContainsRegex;
using testing::StartsWith;

constexpr double kSleepNs = 20e6;

class Recorded : public ReaderTest {
 protected:
  static std::string scenes() {
    static const Workspace folder;
    static const std::string program =
        folder.build(source_path("test/reader/scenes.c"), {"-O0", "-g", "-pthread"}, "scenes");
    return program;
  }

  // Through the environment, so that it follows exec.
  Outcome record(const std::string& scene, const std::string& flags = "") const {
    return work.run({scenes(), scene}, {.environment = {"FTRACE=--ftrace-record=run " + flags}});
  }

  Report report() const { return Report(ftrace("report").out); }
};

TEST_F(Recorded, TheLogOfARecordingHasTheCallsOfTheLiveLog) {
  ASSERT_EQ(record("tour", "--ftrace-out=live").exit_code, 0);
  const CallLog live(work.read("live"));
  EXPECT_EQ(live.count("parse"), 11U);
  EXPECT_EQ(CallLog(output("log")).tree(), live.tree());
  EXPECT_EQ(ftrace("diff", {"live", "--exit-code"}).exit_code, 0);
}

TEST_F(Recorded, TheReportAgreesWithKnownSleepsAndCounts) {
  ASSERT_EQ(record("tour").exit_code, 0);
  const Report rows = report();
  EXPECT_EQ(rows.calls("handle"), 8U);
  EXPECT_EQ(rows.calls("descend"), 4U);
  EXPECT_EQ(rows.calls("fiber"), 1U);
  EXPECT_GE(rows["read_disk"].p50, kSleepNs);
  EXPECT_GE(rows["read_disk"].self, 3 * kSleepNs);
  EXPECT_GE(rows["handle"].p99, kSleepNs);
  // Four levels, counted once.
  EXPECT_EQ(rows["descend"].total, rows["descend"].max);
}

TEST_F(Recorded, TheTreeHasThreadsProcessesSourceLinesAndEndings) {
  ASSERT_EQ(record("tour").exit_code, 0);
  EXPECT_THAT(
      output("tree"),
      AllOf(ContainsRegex("descend  scenes.c:[0-9]+  .recursive, 4 deep.  .blocked"),
            ContainsRegex("fail  scenes.c:[0-9]+  .unwound."),
            ContainsRegex("\"worker\" of process [0-9]+: 13 calls"),
            ContainsRegex("start_child  scenes.c:[0-9]+  .began before fork."),
            HasSubstr("; replaced by exec\n"), HasSubstr("; killed by signal 15 (SIGTERM)\n"),
            ContainsRegex("crash  scenes.c:[0-9]+  .unfinished.")));
}

TEST_F(Recorded, AfterSigkillEveryCallIsThereAndTheOneThatHungIsMarked) {
  has_many_calls = true;
  ASSERT_EQ(record("hang").signal, SIGKILL);
  EXPECT_EQ(report().calls("handle"), 10'000U);
  EXPECT_THAT(output("tree"), ContainsRegex("hang  scenes.c:[0-9]+  .unfinished.\n$"));
}

TEST_F(Recorded, ASnapshotOfARingHasTheLatestCallsUnderTheirCallers) {
  ASSERT_EQ(record("snapshot", "--ftrace-ring=8K").exit_code, 0);
  given(work.read("snapshot"));
  EXPECT_THAT(CallLog(output("log")).tree(),
              AllOf(StartsWith("main(serve("),
                    testing::EndsWith("handle(parse {miss 9998 \"users\"} lookup(read_disk)) "
                                      "handle(parse lookup)) snapshot)")));
  EXPECT_LT(report().calls("handle"), 400U);
  EXPECT_THAT(ftrace("report").err, HasSubstr("only what run kept: each thread's latest calls"));
}

TEST_F(Recorded, ARingReadsWhileItsProgramRuns) {
  Process program({scenes(), "endless", "--ftrace-record=run", "--ftrace-ring=64K"},
                  {.directory = work.directory()});
  ASSERT_TRUE(program.await_output("ready"));
  for (int i = 0; i < 20; i++) {
    const auto edges = CallLog(output("log")).edges();
    ASSERT_TRUE(edges.contains({"main", "serve_for_ever"}));
    for (const auto& [edge, count] : edges) {
      EXPECT_THAT(edge.first + ">" + edge.second,
                  testing::AnyOf("^>main", "main>serve_for_ever", "serve_for_ever>handle",
                                 "handle>parse", "handle>lookup"));
    }
  }
}

TEST_F(Recorded, ASlowCallComesWithItsCountAndItsCulprit) {
  ASSERT_EQ(record("serve", "--ftrace-slow=handle:20ms").exit_code, 0);
  // On a busy machine, other calls may be slow too.
  EXPECT_THAT(output("tree"),
              AllOf(StartsWith("slowest: handle took "),
                    HasSubstr(" of its 10000 calls in all took 20.0ms or more\n"),
                    HasSubstr("miss 9998 \"users\"  [marker]"), HasSubstr("under main > serve\n")));
  EXPECT_THAT(output("tree", {"--under=lookup", "--min=20ms"}), HasSubstr("read_disk"));
}

TEST_F(Recorded, ACallThatWasKilledAtOnceIsNotCalledSlow) {
  ASSERT_EQ(record("hang", "--ftrace-slow=hang:1s").signal, SIGKILL);
  EXPECT_THAT(output("tree"), StartsWith("slowest: hang had not returned after 0ns; 0 of its 1 "));
}

TEST_F(Recorded, ACallThatMayHaveHungPointsAtWhereItWasLastSeen) {
  has_many_calls = true;
  ASSERT_EQ(record("hang", "--ftrace-slow=main:1h").signal, SIGKILL);
  EXPECT_THAT(output("tree"), HasSubstr("\n  it was last seen in main > hang, and may have"));
}

TEST_F(Recorded, TheTimeInWhichTracingWasOffIsAGap) {
  ASSERT_EQ(record("pause").exit_code, 0);
  EXPECT_THAT(output("tree"), AllOf(ContainsRegex("look_away .* .end not recorded.\n"),
                                    ContainsRegex("-  .tracing off.  .max [0-9.]+m?s."),
                                    Not(HasSubstr("read_disk"))));
}

TEST_F(Recorded, WithNoClockThereAreCounts) {
  ASSERT_EQ(record("serve", "--ftrace-clock=none").exit_code, 0);
  EXPECT_THAT(rows(), Contains("handle,10000,,,,,"));
}

TEST_F(Recorded, SixtyLinesOutlineTheStartUpOfAnInterpreter) {
  has_many_calls = true;
  ASSERT_EQ(work.run({built_path("examples/js"), "1 + 2", "--ftrace-record=run"}).exit_code, 0);
  ASSERT_GT(CallLog(output("log")).lines().size(), 30'000U);
  const std::string outline = output("tree", {"--lines=60"});
  EXPECT_EQ(lines_of(outline).size(), 60U);
  for (const char* phase : {"duk_create_heap", "duk_hthread_create_builtin_objects",
                            "duk_compile_raw", "duk_destroy_heap", "duk_heap_mark_and_sweep"}) {
    EXPECT_THAT(outline, HasSubstr(phase));
  }
}

}  // namespace
}  // namespace ftrace::test
