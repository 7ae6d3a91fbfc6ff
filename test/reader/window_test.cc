// Time: --from and --to, the order of the log, and `ftrace calls`.

#include "test/reader/reader_test.h"

namespace ftrace::test {
namespace {

using testing::IsEmpty;
using testing::StartsWith;

using TimeWindow = ReaderTest;

TEST_F(TimeWindow, CountsTheCallsThatBeginInItAndTheTimeThatLiesInIt) {
  given(two_requests());
  EXPECT_THAT(rows({"--from=220ns", "--to=600ns"}),
              ElementsAre("handle,1,280,140,200,200,200", "lookup,1,100,100,100,100,100",
                          "main,0,380,0,0,0,0", "parse,1,40,40,30,30,30", "serve,0,380,100,0,0,0"));
  EXPECT_EQ(rows({"--to=+380ns", "--from=220ns"}), rows({"--from=220ns", "--to=600ns"}));
}

TEST_F(TimeWindow, NeighboursAddUpToTheWholeWhereverTheyMeet) {
  given(two_requests());
  for (const char* edge : {"1ns", "200ns", "230ns", "300ns", "650ns", "1000ns"}) {
    EXPECT_EQ(
        shell(std::string("for part in --to --from; do ftrace report run --format=json $part=") +
              edge +
              "; done | jq -sc 'add | group_by(.function) | map([map(.calls), "
              "map(.total_ns), map(.self_ns)] | map(add))'")
            .out,
        "[[2,500,250],[1,200,200],[1,1000,200],[2,50,50],[1,800,300]]\n")
        << edge;
  }
}

TEST_F(TimeWindow, TheTreeMarksTheCallsThatItCuts) {
  given(two_requests());
  EXPECT_EQ(output("tree", {"--from=450ns", "--to=750ns", "--under=handle"}),
            "thread 100 \"server\" of process 100: 1 call in 300ns\n"
            "    total      self     calls  function\n"
            "    300ns     100ns         -  handle  [began earlier]  [ends later]\n"
            "    200ns     200ns         1    lookup\n");
}

TEST_F(TimeWindow, TheLogHasOnlyLinesFromWithinIt) {
  given(two_requests().mark("late", {}, 1000));
  EXPECT_THAT(logged({"--from=400ns", "--to=500ns"}), ElementsAre("    handle", "      parse"));
  EXPECT_EQ(shell("ftrace log run | ftrace log - --from=400ns --to=500ns").out,
            output("log", {"--from=400ns", "--to=500ns"}));
}

TEST_F(TimeWindow, MinJudgesACallByItsWholeDuration) {
  given(two_requests());
  EXPECT_THAT(logged({"--from=150ns", "--to=510ns", "--min=150ns"}),
              ElementsAre("    handle", "      lookup"));
}

TEST_F(TimeWindow, AGapThatItCutsIsStillNobodysTime) {
  given(Events()
            .enter(kMain, 0)
            .call(kParse, 10, 100)
            .stack({StackReason::kLoss, 0, 0, 5}, {{kMain, 16, 0}}, 900)
            .exit(1000));
  EXPECT_THAT(rows({"--from=200ns", "--to=300ns"}), ElementsAre("main,0,100,0,0,0,0"));
}

TEST_F(TimeWindow, ExportsStayBalanced) {
  given(two_requests());
  EXPECT_EQ(shell("ftrace export run --format=chrome --from=220ns --to=250ns | "
                  "jq -c '[.traceEvents[2:][] | .ph + (.ts * 1000 | tostring)]'")
                .out,
            R"(["B220","B220","B220","B220","E230","E250","E250","E250"])"
            "\n");
}

TEST_F(TimeWindow, SaysWhyItIsEmpty) {
  given(Recording({.end = {Ending::kExit, 0, 1000}}).events(two_requests()));
  const Outcome backwards = ftrace("report", {"--from=2ms", "--to=1ms"});
  EXPECT_EQ(backwards.exit_code, 2);
  EXPECT_THAT(backwards.err, HasSubstr("--to must be later than --from"));
  EXPECT_THAT(ftrace("report", {"--from=2ms"}).err, HasSubstr("run ends at 1.00us, before --from"));
  EXPECT_THAT(rows({"--from=2ms"}), IsEmpty());
}

using LogOrder = ReaderTest;

TEST_F(LogOrder, IsThatOfTimeWhenMinHoldsCallsBack) {
  given(Recording()
            .events(Events()
                        .enter(kServe, 0)
                        .mark("early", {}, 5)
                        .call(kParse, 300, 301)
                        .call(kSleep, 400, 600)
                        .exit(600))
            .events(Events().call(kWorker, 200, 300).call(kLookup, 450, 550), {.stream = 2}));
  EXPECT_THAT(logged({"--min=50ns"}),
              ElementsAre("serve", "  early", "worker", "  sleep", "lookup"));
}

TEST_F(LogOrder, IsThatOfTimeWhenARingBeginsInsideCalls) {
  given(Recording()
            .events(Events().call(kWorker, 200, 300).call(kLookup, 600, 700))
            .events(Events(500)
                        .stack(StackReason::kCheckpoint, {{kMain, 16, 10}}, 500)
                        .call(kParse, 510, 520)
                        .exit(900),
                    {.stream = 2, .sequence = 4}));
  EXPECT_THAT(logged(), ElementsAre("main", "worker", "  parse", "lookup"));
}

class Calls : public ReaderTest {
 protected:
  Calls() {
    given(
        Recording({.end = {Ending::kExit, 0, 1000}})
            .events(two_requests())
            .events(Events().enter(kWorker, 205).enter(kSleep, 205).unwind(1, 905), {.stream = 2}));
  }
};

TEST_F(Calls, ComeInOrderOfTimeAcrossThreadsWithCallersFirst) {
  EXPECT_EQ(output("calls", {"--format=csv", "--from=200ns", "--to=401ns"}),
            "function,pid,tid,depth,start_ns,duration_ns,end\n"
            "handle,100,100,2,200,100,returned\n"
            "worker,100,101,0,205,795,unfinished\n"
            "sleep,100,101,1,205,700,unwound\n"
            "parse,100,100,3,210,20,returned\n"
            "handle,100,100,2,400,400,returned\n");
}

TEST_F(Calls, TheLongestComeWithHowTheyEnded) {
  EXPECT_EQ(output("calls", {"--sort=duration", "--lines=3", "--skip=main"}),
            "         start  duration     pid     tid depth  function\n"
            "  0.000000100s     800ns     100     100     0  serve\n"
            "  0.000000205s     795ns     100     101     0  worker  [unfinished]\n"
            "  0.000000205s     700ns     100     101     1  sleep  [end not seen]\n");
}

TEST_F(Calls, JsonIsAnArrayOfObjects) {
  EXPECT_EQ(shell("ftrace calls run --only=lookup --format=json | jq -c .").out,
            R"([{"function":"lookup","pid":100,"tid":100,"depth":0,"start_ns":500,)"
            R"("duration_ns":200,"end":"returned"}])"
            "\n");
  EXPECT_EQ(shell("ftrace calls run --min=1s --format=json | jq -c .").out, "[]\n");
}

TEST_F(Calls, ALogHasStartsAndNoDurations) {
  EXPECT_THAT(lines_of(shell("ftrace log run | ftrace calls - --format=csv").out),
              Contains("lookup,100,100,3,500,,"));
  EXPECT_THAT(shell("ftrace log run | ftrace calls - --sort=duration").err,
              HasSubstr("--sort=duration"));
}

TEST_F(Calls, MoreThanFitInMemoryAreAllSorted) {
  constexpr uint64_t kCalls = 1'200'000;
  Events events;
  events.enter(kMain, 0);
  for (uint64_t i = 0; i < kCalls; i++) events.call(kParse, 1000 * i, 1000 * i + i * 7 % 997);
  given(events.exit(1000 * kCalls));
  EXPECT_EQ(shell("ftrace calls run --format=csv --sort=duration | awk -F, "
                  "'NR > 2 && $6 > last { wrong++ } { last = $6 } END { print NR, wrong + 0 }'")
                .out,
            "1200002 0\n");
  EXPECT_THAT(lines_of(output("calls", {"--format=csv", "--lines=2"})),
              ElementsAre(testing::_, StartsWith("main,"), "parse,100,100,1,0,0,returned"));
}

}  // namespace
}  // namespace ftrace::test
