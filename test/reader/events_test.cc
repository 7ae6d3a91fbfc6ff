// What each kind of event and block means, as `ftrace log` and `ftrace report` show it.

#include "test/reader/reader_test.h"

namespace ftrace::test {
namespace {

using Log = ReaderTest;
using Report = ReaderTest;
using Filter = ReaderTest;

constexpr uint64_t kHour = 3'600'000'000'000;

TEST_F(Log, HasTheColumnsOfTheLiveLog) {
  given(Events()
            .enter(kMain, 183'402)
            .control(recording::Control::kStackBytes, bytes_of(uint64_t{70'000}))
            .enter(kServe, 183'431)
            .mark("request", {int64_t{-5}, "GET /\n"}, 183'440)
            .call(kParse, 183'460, 183'470)
            .exit(183'480)
            .call(kLookup, 183'500, 183'510)
            .exit(183'600));
  EXPECT_EQ(output("log"),
            "FUN     100     100            183'402        16 main\n"
            "FUN     100     100            183'431    70'000   serve\n"
            "MRK     100     100            183'440    70'000     request -5 \"GET /\\x0a\"\n"
            "FUN     100     100            183'460    70'016     parse\n"
            "FUN     100     100            183'500        32   lookup\n");
}

TEST_F(Log, InterleavesThreadsByTime) {
  given(Recording()
            .events(Events().call(kMain, 10, 15).call(kServe, 30, 100).mark("end", {}, 110))
            .events(Events(5).call(kWorker, 20, 25).mark("half", {}, 28).call(kParse, 40, 45),
                    {.stream = 2}));
  EXPECT_THAT(logged(), ElementsAre("main", "worker", "half", "serve", "parse", "end"));
}

TEST_F(Log, ReadsBlocksInOrderOfSequenceWhereverTheyLie) {
  given(Recording()
            .events(Events(30).call(kLookup, 30, 35).exit(40), {.sequence = 7, .live = true})
            .raw(std::string(8192, '\0'))
            .events(Events(20).call(kParse, 20, 25), {.sequence = 2})
            .events(Events().enter(kMain, 10)));
  EXPECT_THAT(logged(), ElementsAre("main", "  parse", "  lookup"));
}

TEST_F(Log, PrefersALiveBlockToAHalfWrittenCopyAndIgnoresAnEmptyOne) {
  for (const Ending ending : {Ending::kExit, Ending::kUnknown}) {
    given(Recording({.end = {ending, 0, 0}})
              .events(Events().call(kMain, 1, 2))
              .events(Events().call(kMain, 1, 2).call(kServe, 3, 4), {.live = true})
              .events(Events().call(kSleep, 1, 2), {.stream = 2, .sequence = 0, .live = true}));
    EXPECT_THAT(logged(), ElementsAre("main", "serve"));
  }
}

TEST_F(Log, SkipsBlocksAndRecordsThatALaterWriterMayAdd) {
  const recording::BlockHeader unknown = {static_cast<recording::BlockType>(0x41545845), 16};
  given(Recording()
            .raw(bytes_of(unknown) + "whatever")
            .events(Events()
                        .enter(kMain, 1)
                        .control(static_cast<recording::Control>(99), "arguments")
                        .control(recording::Control::kUnwind, bytes_of(1) + "more")
                        .call(kServe, 2, 3)));
  EXPECT_THAT(logged(), ElementsAre("main", "serve"));
}

TEST_F(Log, AForkedChildKeepsItsDepthAndItsParentsNames) {
  given(Recording()
            .events(Events().enter(kMain, 0).call(kServe, 10, 20).exit(30))
            .module({.first_function = 8, .names = {"parent_plugin"}})
            .process({.serial = 2, .forked_from = 1, .inherited_functions = 7})
            .process({.serial = 3, .forked_from = 2, .inherited_functions = 7})
            .module({.process = 3, .first_function = 8, .names = {"child_plugin"}})
            .events(Events(40)
                        .stack(StackReason::kFork, {{kMain, 16, 0}, {kServe, 32, 10}}, 40)
                        .call(kHandle, 50, 60)
                        .exit(70)
                        .call(8, 80, 90),
                    {.stream = 2, .process = 3}));
  const std::string log = output("log");
  EXPECT_THAT(names_in(log), ElementsAre("main", "  serve", "    handle", "  child_plugin"));
  EXPECT_THAT(log, HasSubstr("FUN     300     101                 50        48     handle\n"));
  EXPECT_THAT(rows(), Contains("serve,1,40,30,10,10,10"));
}

TEST_F(Log, AnExecdProgramHasNamesOfItsOwn) {
  given(Recording({.end = {Ending::kExec, 0, 10}})
            .events(Events().enter(kMain, 0))
            .process({.serial = 2})
            .module({.process = 2, .names = {"other_main"}, .path = "/gone/other"})
            .events(Events(20).call(1, 20, 30), {.stream = 2, .process = 2}));
  EXPECT_THAT(logged(), ElementsAre("main", "other_main"));
}

Recording ring() {
  const recording::StackFrame main = {kMain, 16, 5};
  Recording recording({.end = {Ending::kUnknown, 0, 0}});
  recording.header.selection = recording::kSelectRing;
  recording.events(Events(1200)
                       .stack(StackReason::kCheckpoint, {main, {kHandle, 32, 1150}}, 1200)
                       .enter(kSleep, 1300),
                   {.sequence = 9, .live = true});
  recording.events(Events(1000)
                       .stack(StackReason::kCheckpoint, {main, {kHandle, 32, 900}}, 1000)
                       .call(kParse, 1010, 1020)
                       .exit(1100)
                       .enter(kHandle, 1150),
                   {.sequence = 8, .live = true});
  return recording;
}

TEST_F(Log, ARingShowsTheCallersWhoseEntriesWereOverwritten) {
  given(ring());
  EXPECT_THAT(logged(), ElementsAre("main", "  handle", "    parse", "  handle", "    sleep"));
  EXPECT_THAT(output("log"), HasSubstr("   5        16 main\n"));
}

TEST_F(Report, ARingCountsOnlyWhatItCovers) {
  given(ring());
  EXPECT_THAT(rows(), ElementsAre("handle,1,250,240,150,150,150", "main,0,300,50,0,0,0",
                                  "parse,1,10,10,10,10,10", "sleep,1,0,0,0,0,0"));
}

TEST_F(Log, OmittedCallersStillCountTowardsDepth) {
  given(Events(100)
            .stack({StackReason::kCheckpoint, 1, 5000, 0}, {{kMain, 16, 1}, {kParse, 64, 90}}, 100)
            .exit(110)
            .exit(120)
            .call(kLookup, 130, 140)
            .unwind(4999, 150)
            .call(kSleep, 160, 170));
  const std::string indent(200, ' ');
  EXPECT_THAT(logged(),
              ElementsAre("main", indent + "[5001] parse", indent + "[5000] lookup", "  sleep"));
}

TEST_F(Report, GivesExactFigures) {
  given(two_requests());
  EXPECT_EQ(output("report"),
            "       calls     total      self       p50       p99       max  function\n"
            "           1    1.00us     200ns    1.00us    1.00us    1.00us  main\n"
            "           1     800ns     300ns     800ns     800ns     800ns  serve\n"
            "           2     500ns     250ns     100ns     400ns     400ns  handle\n"
            "           1     200ns     200ns     200ns     200ns     200ns  lookup\n"
            "           2      50ns      50ns      20ns      30ns      30ns  parse\n");
  EXPECT_THAT(output("report", {"--format=csv", "--sort=self"}),
              testing::StartsWith("function,calls,total_ns,self_ns,p50_ns,p99_ns,max_ns\n"
                                  "serve,1,800,300,800,800,800\n"));
}

TEST_F(Report, CountsRecursionOnce) {
  given(Events()
            .enter(kParse, 0)
            .enter(kLookup, 10)
            .enter(kParse, 20)
            .call(kParse, 30, 40)
            .exit(60)
            .exit(70)
            .exit(100));
  EXPECT_THAT(rows(), ElementsAre("lookup,1,60,20,60,60,60", "parse,3,100,80,40,100,100"));
}

TEST_F(Report, AnUnwindEndsCallsAndAResumeAddsTimeButNoCall) {
  given(Events()
            .enter(kMain, 0)
            .enter(kServe, 10)
            .enter(kParse, 20)
            .unwind(2, 50)
            .resume(kServe, 70)
            .exit(90)
            .exit(100));
  EXPECT_THAT(rows(), ElementsAre("main,1,100,40,100,100,100", "parse,1,30,30,30,30,30",
                                  "serve,1,60,30,40,40,40"));
  EXPECT_THAT(logged(), ElementsAre("main", "  serve", "    parse"));
}

TEST_F(Report, YieldingCallsThatBeganAtTheSameTimeAreToldApart) {
  constexpr uint32_t kFlags = recording::kHasResumed;
  given(Recording()
            .events(Events().enter(kServe, 10).suspend(1, 20).resume(kServe, 10, 2, 30).exit(40),
                    {.flags = kFlags})
            .events(Events().enter(kServe, 10).suspend(2, 20).resume(kServe, 10, 1, 80).exit(90),
                    {.stream = 2, .flags = kFlags}));
  EXPECT_THAT(rows(), ElementsAre("serve,2,40,40,30,80,80"));
}

TEST_F(Report, ConvertsTicksAcrossHours) {
  constexpr uint64_t kOrigin = uint64_t{1} << 60;
  Recording recording;
  recording.header.clock = recording::Clock::kTsc;
  recording.header.origin_ticks = kOrigin;
  recording.header.tick_scale /= 4;
  given(
      recording.events(Events(kOrigin).call(kSleep, kOrigin + 40, kOrigin + 40 + 4 * 50 * kHour)));
  EXPECT_THAT(rows(), ElementsAre(testing::StartsWith("sleep,1,180000000000000,")));
  EXPECT_THAT(output("log"), HasSubstr(" 10        16 sleep"));
}

TEST_F(Report, UnfinishedCallsEndWithTheirProcess) {
  given(Recording({.end = {Ending::kExit, 0, 500}}).events(Events().enter(kMain, 100)));
  EXPECT_THAT(rows(), ElementsAre("main,1,400,400,400,400,400"));
  EXPECT_THAT(output("report"), HasSubstr("main"));
}

TEST_F(Report, AfterSigkillUnfinishedCallsEndAtTheLastEventOfTheirProcess) {
  given(Recording({.end = {Ending::kUnknown, 0, 0}})
            .events(Events().enter(kSleep, 100), {.live = true})
            .events(Events().call(kWorker, 200, 700), {.stream = 2, .live = true}));
  EXPECT_THAT(rows(), Contains("sleep,1,600,600,600,600,600"));
  EXPECT_THAT(ftrace("report").err, HasSubstr("1 unfinished call"));
}

TEST_F(Report, TimeInWhichCallsWereLostIsNobodysOwn) {
  Recording recording;
  recording.header.lost_calls = 42;
  recording.events(Events().enter(kMain, 0).enter(kServe, 10).call(kParse, 20, 30));
  recording.events(
      Events(500)
          .stack({StackReason::kLoss, 0, 0, 42}, {{kMain, 16, 0}, {kHandle, 32, 400}}, 500)
          .exit(550)
          .exit(600),
      {.sequence = 5});
  given(recording);
  EXPECT_THAT(rows(), ElementsAre("handle,0,50,50,0,0,0", "main,1,600,60,600,600,600",
                                  "parse,1,10,10,10,10,10", "serve,1,20,10,20,20,20"));
  EXPECT_THAT(ftrace("report").err, HasSubstr("lacks 42 calls"));
  EXPECT_THAT(ftrace("tree").out, AllOf(HasSubstr("470ns        42    (lost calls)\n"),
                                        HasSubstr("serve  [end not recorded]\n")));
  EXPECT_THAT(ftrace("info").out, HasSubstr("lost:       42 calls, in 1 gap\n"));
}

TEST_F(Report, WithNoClockGivesCountsOnly) {
  Recording recording;
  recording.header.clock = recording::Clock::kNone;
  given(recording.events(Events().call(kParse, 0, 0).call(kParse, 0, 0)));
  EXPECT_THAT(rows(), ElementsAre("parse,2,,,,,"));
  EXPECT_THAT(ftrace("report", {"--min=1us"}).err, HasSubstr("recorded with no clock"));
}

TEST_F(Filter, OnlyAndSkipJudgeEachCalleeByItsOwnName) {
  given(two_requests());
  EXPECT_THAT(logged({"--only=m*,pars?", "--only", "lookup"}),
              ElementsAre("main", "  parse", "  parse", "  lookup"));
  EXPECT_THAT(logged({"--skip=serve,parse"}),
              ElementsAre("main", "  handle", "  handle", "    lookup"));
  EXPECT_THAT(rows({"--skip=serve"}), Contains("main,1,1000,500,1000,1000,1000"));
}

TEST_F(Filter, DepthCountsFromAnUnderMatch) {
  given(two_requests());
  EXPECT_THAT(logged({"--depth=2"}), ElementsAre("main", "  serve"));
  EXPECT_THAT(logged({"--under=handle"}),
              ElementsAre("handle", "  parse", "handle", "  parse", "  lookup"));
  EXPECT_THAT(logged({"--under=serve", "--depth=2"}), ElementsAre("serve", "  handle", "  handle"));
  EXPECT_THAT(rows({"--under=handle", "--depth=1"}), ElementsAre("handle,2,500,500,100,400,400"));
}

TEST_F(Filter, MinKeepsCallsThatLastAtLeastThatLongWithTheirMarkers) {
  given(Events()
            .enter(kMain, 0)
            .mark("early", {}, 1)
            .enter(kParse, 10)
            .mark("brief", {}, 11)
            .exit(109)
            .enter(kLookup, 200)
            .mark("kept", {}, 201)
            .exit(300)
            .mark("late", {}, 301)
            .exit(400));
  EXPECT_THAT(logged({"--min=100ns"}),
              ElementsAre("main", "  early", "  lookup", "    kept", "  late"));
  EXPECT_THAT(rows({"--min=0.1US"}), Contains("main,1,400,300,400,400,400"));
}

TEST_F(Filter, ThreadTakesIdsAndNames) {
  given(Recording()
            .events(Events().call(kMain, 1, 2))
            .events(Events().call(kWorker, 3, 4), {.stream = 2, .thread_name = "old"})
            .events(Events(4), {.stream = 2, .sequence = 2, .thread_name = "pool-1"}));
  EXPECT_THAT(logged({"--thread=100"}), ElementsAre("main"));
  EXPECT_THAT(logged({"--thread=pool-*"}), ElementsAre("worker"));
  const Outcome outcome = ftrace("log", {"--thread=7"});
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_THAT(outcome.err, HasSubstr("--thread=7 matches no thread"));
}

TEST_F(Filter, BracketsInGlobsAreText) {
  given(Recording({}, {.names = {"[a]", "a"}}).events(Events().call(1, 1, 2).call(2, 3, 4)));
  EXPECT_THAT(logged({"--only=[a]"}), ElementsAre("[a]"));
}

TEST_F(Filter, AGlobThatMatchesNothingIsAWarning) {
  given(two_requests());
  const Outcome outcome = ftrace("log", {"--only=main,mian"});
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_EQ(outcome.err, "ftrace: warning: --only=mian matches no function in run\n");
}

}  // namespace
}  // namespace ftrace::test
