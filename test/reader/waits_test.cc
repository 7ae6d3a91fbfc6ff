// What each reader makes of a recording's wait records.

#include "test/reader/reader_test.h"

namespace ftrace::test {
namespace {

using testing::ContainsRegex;
using testing::EndsWith;

class Waits : public ReaderTest {
 protected:
  static Recording measured(uint64_t end = 0) {
    Recording recording({.end = {Ending::kExit, 0, end}});
    recording.measures_waits = true;
    return recording;
  }

  // handle 0..1000: lookup is blocked for 600 and preempted for 100, and the tracer takes 50 in
  // parse.
  void given_a_request() {
    given(measured().events(
        Events()
            .enter(kHandle, 0)
            .enter(kLookup, 100)
            .wait({.blocked_ticks = 600, .preempted_ticks = 100, .faults = 3}, 840)
            .exit(840)
            .enter(kParse, 900)
            .wait({.tracer_ticks = 50}, 950)
            .exit(960)
            .exit(1000)));
  }

  Lines shares(Arguments flags = {}) const {
    flags.emplace_back("--fields=self_cpu_ns,self_blocked_ns,self_preempted_ns,self_faults");
    return rows(flags);
  }
};

TEST_F(Waits, TheReportSplitsSelfTimeAndLeavesOutTheTracer) {
  given_a_request();
  EXPECT_THAT(shares(), ElementsAre("handle,1,950,200,950,950,950,200,0,0,0",
                                    "lookup,1,740,740,740,740,740,40,600,100,3",
                                    "parse,1,10,10,10,10,10,10,0,0,0"));
  EXPECT_THAT(
      output("info"),
      HasSubstr(
          "blocked 600ns, preempted 100ns, not measured 0ns, in the tracer 50ns; 3 page faults"));
}

TEST_F(Waits, CpuTimeWorksInEveryReader) {
  given_a_request();
  const std::string cpu = "--time=cpu";
  EXPECT_THAT(shares({cpu}), ElementsAre("handle,1,250,200,250,250,250,200,0,0,0",
                                         "lookup,1,40,40,40,40,40,40,600,100,3", testing::_));
  EXPECT_THAT(output("tree", {cpu}), HasSubstr("     40ns      40ns         1    lookup\n"));
  EXPECT_THAT(output("tree", {cpu, "--slow=handle:251ns"}), HasSubstr("no slow call"));
  EXPECT_THAT(output("callers", {"lookup", cpu}),
              HasSubstr("     40ns      40ns         1    handle\n"));
  EXPECT_THAT(output("calls", {cpu, "--format=csv"}), HasSubstr("lookup,100,100,1,100,40,"));
  EXPECT_THAT(output("flame", {cpu}),
              AllOf(HasSubstr("lookup (40ns"), HasSubstr("processor time")));
  EXPECT_THAT(output("export", {cpu, "--format=folded"}), HasSubstr("handle;lookup 40\n"));
  EXPECT_THAT(output("export", {cpu, "--format=chrome"}),
              HasSubstr(R"("ts":0.250,"name":"handle")"));
  EXPECT_THAT(logged({cpu, "--min=41ns"}), ElementsAre("handle"));

  given(two_requests());
  EXPECT_THAT(ftrace("report", {cpu}).err, HasSubstr("--time=cpu needs waits"));
  EXPECT_THAT(shares(), Contains("main,1,1000,200,1000,1000,1000,,,,"));
}

TEST_F(Waits, ThoseOfAHiddenCallBecomeItsCallers) {
  given_a_request();
  for (const char* filter : {"--only=handle", "--depth=1", "--min=800ns"}) {
    EXPECT_THAT(shares({filter}), ElementsAre("handle,1,950,950,950,950,950,250,600,100,3"))
        << filter;
  }
}

TEST_F(Waits, AWindowCutsThem) {
  given_a_request();
  EXPECT_THAT(shares({"--only=lookup", "--to=500ns"}),
              ElementsAre("lookup,1,400,400,400,400,400,40,360,0,3"));
  EXPECT_THAT(shares({"--only=lookup", "--from=500ns"}),
              ElementsAre("lookup,0,340,340,0,0,0,0,240,100,0"));
}

TEST_F(Waits, TheFaultsOfBriefCallsGoToTheCallThatHeldThemAll) {
  given(measured().events(Events()
                              .enter(kHandle, 0)
                              .enter(kLookup, 100)
                              .enter(kParse, 200)
                              .wait({.faults = 1, .brief_faults = 7, .owner_levels = 2}, 300)
                              .exit(300)
                              .exit(400)
                              .exit(1000)));
  EXPECT_THAT(shares(),
              ElementsAre(EndsWith(",700,0,0,0"), EndsWith(",200,0,0,7"), EndsWith(",100,0,0,1")));
}

TEST_F(Waits, ASlowCallSaysWhatTheReadersOptionsHide) {
  given(measured(2000)
            .events(Events().enter(kHandle, 0).wait({.blocked_ticks = 900}, 1000).exit(1000))
            .events(Events().call(kWorker, 0, 2000), {.stream = 2}));
  EXPECT_THAT(output("tree", {"--slow=handle:1ns", "--only=handle"}),
              EndsWith("    1 thread whose calls the filters hide\n"));
  EXPECT_THAT(output("tree", {"--slow=handle:1ns", "--to=500ns"}),
              HasSubstr("handle was still open at --to, after 500ns"));
}

TEST_F(Waits, AreShownWhereTheyMatter) {
  given_a_request();
  EXPECT_EQ(
      output("tree", {"--slow=handle:1ns"}),
      "slowest: handle took 950ns; 1 of its 1 call in all took 1ns or more\n"
      "  640ns (67%) went to lookup: handle > lookup\n"
      "  it was blocked for 600ns (63%), ran for 250ns (26%) and was preempted for 100ns (11%)\n"
      "  at 0ns in thread 100 \"server\" of process 100\n"
      "    total      self     calls  function\n"
      "    950ns     200ns         1  handle  [blocked 600ns, preempted 100ns, cpu 250ns]\n"
      "    740ns     740ns         1    lookup  [blocked 600ns, preempted 100ns, cpu 40ns]  <-- "
      "took the time\n"
      "     10ns      10ns         1    parse\n");
  EXPECT_THAT(output("calls"), HasSubstr("lookup  [blocked 600ns, preempted 100ns, cpu 40ns]\n"));
  EXPECT_THAT(output("calls", {"--format=json"}),
              HasSubstr(R"("cpu_ns": 250, "blocked_ns": 600, "preempted_ns": 100,)"));
  EXPECT_THAT(output("flame"), ContainsRegex("<title>lookup [^<]*; blocked 600ns"));
  EXPECT_THAT(output("export", {"--format=chrome"}),
              AllOf(ContainsRegex(R"("ph":"b"[^}]*"ts":0.140,"name":"blocked")"),
                    ContainsRegex(R"("ph":"e"[^}]*"ts":0.840,"name":"preempted")")));
  EXPECT_THAT(output("export", {"--format=perfetto"}),
              AllOf(HasSubstr("waits"), HasSubstr("blocked"), HasSubstr("3 page faults")));
}

TEST_F(Waits, NoFunctionIsBlamedForBeingPreempted) {
  given(measured(2000)
            .events(Events()
                        .enter(kHandle, 0)
                        .enter(kParse, 10)
                        .wait({.preempted_ticks = 900}, 920)
                        .exit(920)
                        .exit(1000))
            .events(Events().enter(kSleep, 0).wait({.blocked_ticks = 900}, 915).exit(915),
                    {.stream = 2})
            .events(Events().call(kWorker, 0, 2000), {.stream = 3}));
  EXPECT_THAT(
      output("tree", {"--slow=handle:1ns"}),
      AllOf(HasSubstr("  no culprit: for 900ns (90%) it was ready to run, and had no processor\n"),
            Not(HasSubstr("went to")), Not(HasSubstr("<--")),
            HasSubstr("  meanwhile, while it was preempted for 900ns:\n"
                      "    thread 102 \"server\": 900ns in worker; no calls  [running]\n")));
}

TEST_F(Waits, AThreadThatRanComesBeforeOneThatWaitedAlike) {
  const auto waits_until = [](uint64_t end) {
    return Events().enter(kLookup, 0).wait({.blocked_ticks = end}, end).exit(end);
  };
  given(measured(2000)
            .events(waits_until(1000))
            .events(waits_until(990), {.stream = 2})
            .events(Events().call(kWorker, 0, 2000), {.stream = 3}));
  EXPECT_THAT(
      output("tree", {"--slow=lookup:995ns"}),
      AllOf(HasSubstr("went to lookup: it waited there"),
            ContainsRegex(
                "in worker[^\n]*\n[^\n]* in lookup; lookup ended 10ns before the wait did")));
}

// As in a queue of writers: the leader loses its processor, and the others wait behind it.
TEST_F(Waits, APreemptedHolderComesBeforeThoseWhoQueueBehindIt) {
  const auto queued = [](uint64_t until) {
    return Events().enter(kHandle, 0).wait({.blocked_ticks = until}, until).exit(until);
  };
  given(measured()
            .events(queued(10'000))
            .events(queued(9900), {.stream = 2, .thread_name = "queued"})
            .events(Events().call(kWorker, 0, 19'000), {.stream = 3, .thread_name = "busy"})
            .events(Events()
                        .enter(kHandle, 0)
                        .enter(kParse, 10)
                        .wait({.preempted_ticks = 6900}, 7000)
                        .exit(7000)
                        .exit(7100),
                    {.stream = 4, .thread_name = "leader"}));
  EXPECT_THAT(output("tree", {"--slow=handle:10us"}),
              ContainsRegex("in handle:\n[^\n]*leader[^\n]*\n[^\n]*busy[^\n]*\n[^\n]*queued"));
}

TEST_F(Waits, ToDiffBeingPreemptedIsNoiseAndBeingBlockedIsNot) {
  const auto parse = [](const recording::WaitRecord& waits) {
    const uint64_t end = 10'000'000 + waits.blocked_ticks + waits.preempted_ticks;
    return measured().events(Events().enter(kParse, 0).wait(waits, end).exit(end));
  };
  given(parse({}));
  work.write("preempted", parse({.preempted_ticks = 90'000'000}).bytes());
  work.write("blocked", parse({.blocked_ticks = 90'000'000}).bytes());
  EXPECT_THAT(output("diff", {"preempted"}), HasSubstr("Nothing changed beyond noise"));
  EXPECT_THAT(output("diff", {"blocked"}), HasSubstr("+90.0ms  parse\n"));
}

TEST_F(Waits, ALongStretchOfAnotherThreadCountsInProportion) {
  given(measured()
            .events(Events().enter(kHandle, 8000).wait({.preempted_ticks = 1000}, 9000).exit(9000))
            .events(Events().enter(kWorker, 0).wait({.preempted_ticks = 5000}, 10'000).exit(10'000),
                    {.stream = 2}));
  EXPECT_THAT(output("tree", {"--slow=handle:1us"}),
              EndsWith("1.00us in worker; no calls  [preempted 500ns, cpu 500ns]\n"));
}

TEST_F(Waits, TheTimeAfterAThreadsLastEventIsNotMeasured) {
  given(
      measured(1'000'000).events(Events().enter(kWorker, 0).call(kParse, 10, 20), {.live = true}));
  EXPECT_THAT(output("tree"), HasSubstr("worker  [unfinished]  [not measured 1.00ms, cpu 20ns]"));
  EXPECT_THAT(rows({"--time=cpu"}), Contains("worker,1,20,10,20,20,20"));
}

TEST_F(Waits, ARecordThatClaimsTooMuchIsCutToItsStretch) {
  given(measured().events(Events()
                              .enter(kHandle, 0)
                              .wait({.blocked_ticks = UINT64_MAX, .preempted_ticks = 30}, 100)
                              .exit(100)));
  EXPECT_THAT(shares(), ElementsAre(EndsWith(",100,0,70,30,0")));
}

TEST_F(Waits, ASkippedFunctionStillOpensItsScope) {
  given(two_requests());
  EXPECT_THAT(logged({"--under=handle", "--skip=handle"}), ElementsAre("parse", "parse", "lookup"));
}

}  // namespace
}  // namespace ftrace::test
