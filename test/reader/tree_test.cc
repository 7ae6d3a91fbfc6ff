// `ftrace tree`.

#include "test/reader/reader_test.h"

namespace ftrace::test {
namespace {

using Tree = ReaderTest;
using SlowTree = ReaderTest;

TEST_F(Tree, FoldsRepeatsAndTakesAThreadAtATime) {
  given(Recording()
            .events(two_requests())
            .events(Events()
                        .enter(kWorker, 50)
                        .mark("job", {uint64_t{7}}, 60)
                        .mark("job", {uint64_t{8}}, 70)
                        .enter(kParse, 80)
                        .unwind(1, 90)
                        .exit(150),
                    {.stream = 2, .thread_name = "pool"}));
  EXPECT_EQ(output("tree"),
            "thread 100 \"server\" of process 100: 7 calls in 1.00us\n"
            "    total      self     calls  function\n"
            "   1.00us     200ns         1  main\n"
            "    800ns     300ns         1    serve\n"
            "    500ns     250ns         2      handle  [max 400ns]\n"
            "     50ns      50ns         2        parse  [max 30ns]\n"
            "    200ns     200ns         1        lookup\n"
            "\n"
            "thread 101 \"pool\" of process 100: 2 calls in 100ns\n"
            "    100ns      90ns         1  worker\n"
            "        -         -         2    job 7  [marker, the first]\n"
            "     10ns      10ns         1    parse  [unwound]\n");
}

TEST_F(Tree, MarksTheCallsThatNeverReturned) {
  given(
      Recording({.end = {Ending::kSignal, 11, 100}})
          .events(Events().enter(kMain, 0).call(kParse, 1, 2).call(kSleep, 3, 4).enter(kSleep, 5)));
  EXPECT_THAT(lines_of(output("tree")),
              ElementsAre(HasSubstr("; killed by signal 11 (SIGSEGV)"), testing::_,
                          testing::EndsWith("main  [unfinished]"), testing::EndsWith("parse"),
                          testing::EndsWith("sleep  [max 95ns]  [1 unfinished]")));
}

// Five phases. One takes the time, far down; one makes the calls; the others are slight.
Recording start_up() {
  constexpr uint32_t kPhases = 2;
  constexpr uint32_t kWrappers = 7;
  constexpr uint32_t kHelpers = 19;
  ModuleSpec module = {
      .names = {"main", "read_flags", "load_plugins", "connect", "warm_cache", "announce"}};
  for (int i = 0; i < 12; i++) module.names.push_back("wrapper_" + std::to_string(i));
  for (int i = 0; i < 200; i++) module.names.push_back("helper_" + std::to_string(i));

  uint64_t now = 3;
  Events events;
  events.enter(1, 0).call(kPhases, 1, 2).enter(kPhases + 1, now);
  for (uint32_t outer = 0; outer < 200; outer++) {
    events.enter(kHelpers + outer, ++now);
    for (uint32_t inner = 0; inner < 200; inner++, now += 2) {
      events.call(kHelpers + inner, now + 1, now + 2);
    }
    events.exit(++now);
  }
  events.exit(now).enter(kPhases + 2, now);
  for (uint32_t i = 0; i < 12; i++) events.enter(kWrappers + i, now);
  now += 1'000'000;
  for (uint32_t i = 0; i <= 12; i++) events.exit(now);
  events.call(kPhases + 3, now, now + 1).call(kPhases + 4, now + 1, now + 2).exit(now + 3);
  return Recording({}, module).events(events);
}

TEST_F(Tree, AnOutlineHasEveryPhaseAndTheWayToTheTime) {
  given(start_up());
  const std::string outline = output("tree", {"--lines=60"});
  EXPECT_EQ(lines_of(outline).size(), 60U);
  for (const char* line : {"1    read_flags\n", "1    load_plugins  [+", "1    connect\n",
                           "1    warm_cache\n", "1    announce\n"}) {
    EXPECT_THAT(outline, HasSubstr(line));
  }
  EXPECT_THAT(outline,
              HasSubstr("1.00ms    1.00ms         1" + std::string(28, ' ') + "wrapper_11"));
}

TEST_F(Tree, AnOutlineGivesAChainOfWrappersOneLine) {
  given(start_up());
  EXPECT_THAT(
      output("tree", {"--lines=60"}),
      HasSubstr("1.00ms       0ns         1      wrapper_0 > ... 9 more ... > wrapper_10\n"));
  EXPECT_THAT(lines_of(output("tree", {"--lines=4", "--under=wrapper_7"})),
              ElementsAre(testing::EndsWith("  wrapper_7"),
                          testing::EndsWith("  wrapper_8 > wrapper_9 > wrapper_10"),
                          testing::EndsWith("  wrapper_11")));
  EXPECT_THAT(output("tree"), Not(HasSubstr(" > ")));
}

TEST_F(Tree, AnOutlineSpendsNoLineOnNanosecondsWhileItHidesMilliseconds) {
  ModuleSpec module = {.names = {"main", "tiny", "work"}};
  Events events;
  events.enter(1, 0).call(2, 0, 10).enter(3, 10);
  uint64_t now = 10;
  for (uint32_t i = 0; i < 50; i++, now += 1'000'000) {
    module.names.push_back("step_" + std::to_string(i));
    events.call(4 + i, now, now + 1'000'000);
  }
  given(Recording({}, module).events(events.exit(now).exit(now)));
  EXPECT_THAT(output("tree", {"--lines=40"}), Not(HasSubstr("tiny")));
  EXPECT_THAT(output("tree", {"--lines=55"}), HasSubstr("tiny"));
}

TEST_F(Tree, AnOutlinePrefersANewFunctionToAHelperThatItHasShown) {
  Events events;
  uint64_t now = 0;
  events.enter(kMain, now);
  for (const uint32_t caller : {kServe, kHandle}) {
    events.enter(caller, now);
    for (int i = 0; i < 150; i++, now++) events.call(kLookup, now, now + 1);
    for (int i = 0; i < 100 && caller == kHandle; i++, now++) events.call(kParse, now, now + 1);
    events.exit(now);
  }
  given(events.exit(now));
  EXPECT_THAT(lines_of(output("tree", {"--lines=5"})),
              ElementsAre(HasSubstr("main"), HasSubstr("serve"), HasSubstr("lookup"),
                          HasSubstr("handle"), HasSubstr("parse")));
}

TEST_F(Tree, SaysThatOnlyTheFirstOfManyCallsBeganBeforeARing) {
  given(
      Recording().events(Events(50)
                             .stack(StackReason::kCheckpoint, {{kMain, 16, 0}, {kParse, 32, 9}}, 50)
                             .exit(60)
                             .enter(kParse, 70),
                         {.sequence = 7, .live = true}));
  EXPECT_THAT(output("tree"),
              AllOf(HasSubstr("main  [began earlier]  [unfinished]\n"),
                    HasSubstr("parse  [the first began earlier]  [1 unfinished]\n")));
}

TEST_F(Tree, AnOutlineSaysWhatItHides) {
  given(two_requests());
  EXPECT_EQ(output("tree", {"--lines=2"}),
            "   1.00us     200ns         1  main\n"
            "    800ns     300ns         1    serve  [+5 calls, 500ns]\n");
}

TEST_F(Tree, AnOutlineNeverPassesItsLinesAndKeepsTheBusiestThreads) {
  Recording recording;
  recording.events(two_requests());
  for (uint32_t stream = 2; stream <= 50; stream++) {
    recording.events(Events().call(kWorker, 0, stream == 30 ? 5000 : 10), {.stream = stream});
  }
  given(recording);
  for (size_t lines = 1; lines <= 30; lines++) {
    EXPECT_LE(lines_of(output("tree", {"--lines=" + std::to_string(lines)})).size(), lines);
  }
  EXPECT_THAT(output("tree", {"--lines=12"}),
              AllOf(HasSubstr("thread 100 "), HasSubstr("thread 129 "),
                    testing::EndsWith("... and 48 more threads\n")));
}

class SourceLines : public ReaderTest {
 protected:
  // A recording that names one function of a program built by `compiler`.
  void record(const std::string& compiler, const std::string& build_id) {
    work.write("first.c", "int main(void) { return 0; }\n");
    work.write("second.c",
               "static inline int twice(volatile int* x) { return 2 * *x; }\n\n"
               "int parse(int* x) {\n  return twice(x);\n}\n");
    const Outcome built =
        work.shell(compiler +
                   " -g -O2 -Wl,--build-id=0x12345678 first.c second.c -o program && "
                   "nm program | grep ' parse$'");
    ASSERT_EQ(built.exit_code, 0) << built.err;
    given(Recording({}, {.names = {"parse"},
                         .path = work.path("program"),
                         .build_id = build_id,
                         .address = std::stoull(built.out, nullptr, 16)})
              .events(Events().call(1, 0, 10)));
  }
};

TEST_F(SourceLines, ComeFromDebugInformation) {
  for (const char* compiler : {"gcc", "gcc -no-pie", "clang"}) {
    record(compiler, "\x12\x34\x56\x78");
    EXPECT_THAT(output("tree"), HasSubstr("parse  second.c:3\n")) << compiler;
  }
}

TEST_F(SourceLines, ComeFromASeparateDebugFile) {
  record("gcc", "\x12\x34\x56\x78");
  ASSERT_EQ(work.shell("objcopy --only-keep-debug program program.debug && "
                       "objcopy --strip-all --add-gnu-debuglink=program.debug program")
                .exit_code,
            0);
  EXPECT_THAT(output("tree"), HasSubstr("parse  second.c:3\n"));
}

TEST_F(SourceLines, AreLeftOutOnceTheProgramIsRebuilt) {
  record("gcc", "\x12\x34\x56\x79");
  EXPECT_THAT(output("tree"), HasSubstr("parse\n"));
}

Recording slow_requests() {
  const std::vector<recording::StackFrame> callers = {{kMain, 16, 0}, {kServe, 32, 10}};
  Events events;
  events.stack(StackReason::kSlowCall, callers, 5000);
  events.enter(kHandle, 5000).call(kParse, 5100, 6100).exit(6200);
  events.stack(StackReason::kSlowCall, callers, 90'000);
  events.enter(kHandle, 90'000).call(kParse, 90'010, 90'110).enter(kLookup, 90'200);
  events.call(kSleep, 90'300, 93'300).exit(93'400).exit(94'000);
  return Recording({.end = {Ending::kExit, 0, 1'000'000}})
      .tally(kHandle, 1000, 30'000)
      .events(events);
}

TEST_F(SlowTree, LeadsWithTheSlowestCallAndPointsAtWhatTookTheTime) {
  given(slow_requests());
  EXPECT_EQ(output("tree"),
            "slowest: handle took 4.00us; 2 of its 30000 calls in all took 1.00us or more\n"
            "  3.00us (75%) went to sleep: handle > lookup > sleep\n"
            "  at 90.0us in thread 100 \"server\" of process 100, under main > serve\n"
            "    total      self     calls  function\n"
            "   4.00us     700ns         1  handle\n"
            "    100ns     100ns         1    parse\n"
            "   3.20us     200ns         1    lookup\n"
            "   3.00us    3.00us         1      sleep  <-- took the time\n"
            "\n"
            "slow call 2: handle took 1.20us\n"
            "  1.00us (83%) went to parse: handle > parse\n"
            "  at 5.00us in thread 100 \"server\" of process 100, under main > serve\n"
            "   1.20us     200ns         1  handle\n"
            "   1.00us    1.00us         1    parse  <-- took the time\n");
}

TEST_F(SlowTree, AnOutlineKeepsTheWayToTheCulprit) {
  given(slow_requests());
  for (size_t lines = 1; lines <= 26; lines++) {
    const std::string outline = output("tree", {"--lines=" + std::to_string(lines)});
    EXPECT_LE(lines_of(outline).size(), lines);
    EXPECT_THAT(outline, testing::StartsWith("slowest: handle took 4.00us; 2 of"));
    if (lines >= 4) {
      EXPECT_THAT(outline, HasSubstr("sleep  <-- took the time")) << lines;
    }
  }
}

TEST_F(SlowTree, CallersAreContextWithNoTimeOfTheirOwn) {
  given(slow_requests());
  EXPECT_THAT(rows(), ElementsAre("handle,2,5200,900,1200,4000,4000", testing::StartsWith("lookup"),
                                  testing::StartsWith("parse"), testing::StartsWith("sleep")));
  EXPECT_THAT(logged({"--depth=3"}), ElementsAre("main", "  serve", "    handle", "    handle"));
  EXPECT_THAT(output("export", {"--format=folded"}),
              testing::StartsWith("main;serve;handle 900\n"));
  EXPECT_THAT(output("export", {"--format=chrome"}), Not(HasSubstr("\"main\"")));
  EXPECT_THAT(output("info"), AllOf(HasSubstr("unfinished: 0 calls"),
                                    HasSubstr("handle: 30000 calls, kept from 1.00us")));
}

TEST_F(SlowTree, SaysWhatIsMissingFromACallThatOutgrewItsBuffer) {
  const recording::StackFrame main = {kMain, 16, 0};
  given(Recording()
            .tally(kHandle, 1000, 9)
            .events(Events()
                        .stack(StackReason::kSlowCall, {main}, 100)
                        .enter(kHandle, 100)
                        .call(kParse, 110, 120)
                        .stack({StackReason::kLoss, 0, 0, 777}, {main, {kHandle, 32, 100}}, 9000)
                        .exit(9100)));
  EXPECT_THAT(output("tree"), AllOf(HasSubstr("slowest: handle took 9.00us"),
                                    HasSubstr("8.88us       777    (lost calls)  <-- took")));
}

TEST_F(SlowTree, BlamesNoSingleFunctionForTimeThatIsSpread) {
  const auto lead = [&](const Events& events) {
    given(Recording().tally(kHandle, 100, 1).events(events));
    return lines_of(output("tree")).at(1);
  };
  const Events start = Events().stack(StackReason::kSlowCall, {}, 0).enter(kHandle, 0);
  Events under_serve = Events(start).call(kSleep, 0, 300).enter(kServe, 300);
  under_serve.call(kParse, 300, 550).call(kLookup, 550, 800).exit(900).exit(1000);
  EXPECT_EQ(lead(under_serve), "  600ns (60%) went to serve and its callees: handle > serve");
  Events flat = Events(start).call(kSleep, 0, 300).call(kParse, 300, 550).call(kLookup, 550, 800);
  EXPECT_EQ(lead(flat.exit(1000)), "  the time is spread: no callee took a third of it");
  EXPECT_THAT(output("tree"), Not(HasSubstr("<--")));
}

TEST_F(SlowTree, ACallThatWasOpenAtTheEndCountsOnlyIfItWasSlowByThen) {
  const Events start = Events().stack(StackReason::kSlowCall, {}, 0).enter(kHandle, 0);
  given(Recording({.end = {Ending::kSignal, 6, 99}}).tally(kHandle, 100, 5).events(start));
  EXPECT_THAT(output("tree"), AllOf(HasSubstr("handle had not returned after 99ns; 0 of its 5 "),
                                    HasSubstr("; killed by signal 6")));
  given(Recording({.end = {Ending::kSignal, 6, 100}}).tally(kHandle, 100, 5).events(start));
  EXPECT_THAT(output("tree"), HasSubstr("after 100ns; 1 of its 5 "));
}

TEST_F(SlowTree, UnderAFilterDoesNotClaimHowManyCallsWereSlow) {
  given(slow_requests());
  EXPECT_THAT(output("tree", {"--min=2us"}),
              testing::StartsWith("slowest: handle took 4.00us; it had 30000 calls in all\n"));
}

TEST_F(SlowTree, WithNoSlowCallStillGivesTheCount) {
  given(Recording().tally(kHandle, 1'000'000, 500));
  EXPECT_EQ(output("tree"), "no slow call to show\n  handle: 500 calls in all, kept from 1.00ms\n");
}

}  // namespace
}  // namespace ftrace::test
