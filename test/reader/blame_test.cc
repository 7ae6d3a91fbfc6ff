// Who took the time: `tree --slow` with the other threads, ends that were not seen, and `callers`.

#include "test/reader/reader_test.h"

namespace ftrace::test {
namespace {

using testing::ContainsRegex;
using testing::EndsWith;
using testing::StartsWith;

using Slow = ReaderTest;
using UnseenEnd = ReaderTest;
using Callers = ReaderTest;

TEST_F(Slow, AFullRecordingGivesWhatTheRuntimeWouldHaveKept) {
  given(two_requests());
  EXPECT_EQ(output("tree", {"--slow=handle:150ns"}),
            "slowest: handle took 400ns; 1 of its 2 calls in all took 150ns or more\n"
            "  200ns (50%) went to lookup: handle > lookup\n"
            "  at 400ns in thread 100 \"server\" of process 100, under main > serve\n"
            "    total      self     calls  function\n"
            "    400ns     170ns         1  handle\n"
            "     30ns      30ns         1    parse\n"
            "    200ns     200ns         1    lookup  <-- took the time\n");
  EXPECT_EQ(output("tree", {"--slow=handle:1ms"}),
            "no slow call to show\n  handle: 2 calls in all, kept from 1.00ms\n");
  EXPECT_EQ(ftrace("tree", {"--slow=handle"}).exit_code, 2);
}

TEST_F(Slow, YieldingCallsThatBeganAtTheSameTimeHaveATreeEach) {
  const auto stream = [](uint32_t callee, int stops, int resumes, uint64_t end) {
    Events events;
    events.enter(kServe, 10).call(callee, 11, 19).suspend(stops, 20);
    return events.resume(kServe, 10, resumes, end - 10).exit(end);
  };
  constexpr uint32_t kFlags = recording::kHasResumed;
  given(Recording()
            .events(stream(kParse, 1, 2, 40), {.flags = kFlags})
            .events(stream(kLookup, 2, 1, 90), {.stream = 2, .flags = kFlags}));
  EXPECT_THAT(output("tree", {"--slow=serve:1ns"}),
              AllOf(ContainsRegex("80ns +72ns +1  serve[^\n]*\n +8ns +8ns +1    parse\n"),
                    ContainsRegex("30ns +22ns +1  serve[^\n]*\n +8ns +8ns +1    lookup\n")));
}

TEST_F(Slow, ACallInsideAnotherSlowCallIsPartOfIt) {
  given(two_requests());
  EXPECT_EQ(shell("ftrace tree run --slow=handle:150ns --slow=parse:1ns | grep ^slow").out,
            "slowest: handle took 400ns; 1 of its 2 calls in all took 150ns or more\n"
            "slow call 2: parse took 20ns; 2 of its 2 calls in all took 1ns or more\n");
}

TEST_F(Slow, AnOutlineKeepsTheSlowestOfVeryMany) {
  Events events;
  for (uint64_t i = 0; i < 20'000; i++)
    events.call(kHandle, 100 * i, 100 * i + (i == 77 ? 90 : 10));
  given(events);
  EXPECT_THAT(output("tree", {"--slow=handle:5ns", "--lines=12"}),
              AllOf(StartsWith("slowest: handle took 90ns; 20000 of its 20000 "),
                    HasSubstr("  at 7.70us"), EndsWith("... and 19999 more slow calls\n")));
}

// `handle` waits in `lookup` from 1000 to 9000. A holder is in `sleep` until just before that, and
// a rival that waited too gets in between. Of the other two, one is busy and one is idle.
Recording stall() {
  Events busy;
  busy.enter(kWorker, 0);
  for (uint64_t at = 0; at < 20'000; at += 100) busy.call(kParse, at, at + 10);
  return Recording({.end = {Ending::kExit, 0, 20'000}})
      .events(Events().enter(kHandle, 900).call(kLookup, 1000, 9000).exit(9100))
      .events(Events().call(kServe, 0, 20'000), {.stream = 2, .thread_name = "idle"})
      .events(busy.exit(20'000), {.stream = 3, .thread_name = "busy"})
      .events(Events().call(kLookup, 800, 8950), {.stream = 4, .thread_name = "rival"})
      .events(Events().enter(kWorker, 0).call(kSleep, 500, 8900).exit(20'000),
              {.stream = 5, .thread_name = "holder"});
}

TEST_F(Slow, TheThreadThatRanUntilTheWaitEndedComesFirst) {
  given(stall());
  const std::string others =
      "  meanwhile, while it made no traced call for 8.00us in lookup:\n"
      "    thread 104 \"holder\": 7.90us in worker > sleep; sleep ended 100ns before the call went "
      "on\n"
      "    thread 103 \"rival\": 7.95us in lookup; lookup ended 50ns before the call went on\n"
      "    thread 102 \"busy\": 8.00us in worker; 80 calls\n"
      "    thread 101 \"idle\": 8.00us in serve; no calls\n";
  EXPECT_THAT(output("tree", {"--slow=handle:1us"}), EndsWith(others));
  EXPECT_THAT(output("tree", {"--slow=handle:1us", "--thread=100", "--under=handle"}),
              EndsWith(others));
  for (size_t lines = 1; lines <= 20; lines++) {
    const std::string outline =
        output("tree", {"--slow=handle:1us", "--lines=" + std::to_string(lines)});
    EXPECT_LE(lines_of(outline).size(), lines);
    EXPECT_EQ(outline.find("holder") != std::string::npos, lines >= 10) << lines;
  }
}

TEST_F(Slow, ARingSaysWhatItHasOverwritten) {
  const auto from = [](uint64_t at, const recording::StackFrame& open) {
    return Events(at).stack(StackReason::kCheckpoint, {open}, at);
  };
  Recording ring({.end = {Ending::kExit, 0, 20'000}});
  ring.header.selection = recording::kSelectRing;
  given(ring.events(from(6000, {kHandle, 16, 1000}).call(kLookup, 6100, 8900).exit(9000),
                    {.sequence = 5})
            .events(from(15'000, {kWorker, 16, 0}).exit(16'000), {.stream = 2, .sequence = 9}));
  EXPECT_THAT(output("tree", {"--slow=handle:7us"}),
              AllOf(StartsWith("slowest: handle took 8.00us; 1 of its 1 call here "),
                    HasSubstr("no culprit"), HasSubstr("its first 5.00us are not shown"),
                    Not(HasSubstr("<--")),
                    EndsWith("    1 thread whose events from then were overwritten\n")));
  given(ring.events(from(8000, {kServe, 16, 0}).exit(20'000), {.stream = 3, .sequence = 9}));
  EXPECT_THAT(output("tree", {"--slow=handle:7us"}),
              HasSubstr(": 900ns in serve (the rest was not kept);"));
}

TEST_F(Slow, AStallBehindARealLockLeadsToTheHoldersFunction) {
  work.write("stall.c", R"(#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>
pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
sem_t held, asked;
void rebuild_index(void) { sem_wait(&asked); usleep(400000); }
void* maintain(void* unused) {
  pthread_mutex_lock(&lock); sem_post(&held); rebuild_index(); pthread_mutex_unlock(&lock);
  for (;;) pause();
}
void* idle(void* unused) { for (;;) pause(); }
void request(void) { sem_post(&asked); pthread_mutex_lock(&lock); }
int main(void) {
  pthread_t thread;
  pthread_create(&thread, 0, idle, 0); pthread_create(&thread, 0, maintain, 0);
  sem_wait(&held); request();
})");
  ASSERT_EQ(
      shell("ftrace-cc -O0 -pthread stall.c -o stall && ./stall --ftrace-record=run").exit_code, 0);
  EXPECT_THAT(output("tree", {"--slow=request:100ms"}),
              ContainsRegex("blocked for [^\n]* in request:\n    thread [^\n]* in maintain > "
                            "rebuild_index; [a-z_]* ended"));
}

// `parse` has no exit, and is found to be over only when `handle` makes its next call.
Events with_no_exit() {
  return Events()
      .enter(kHandle, 0)
      .enter(kServe, 5)
      .enter(kParse, 10)
      .unwind(2, 50'010)
      .call(kLookup, 50'010, 50'020)
      .exit(50'030);
}

TEST_F(UnseenEnd, ConvictsNobody) {
  given(with_no_exit());
  EXPECT_THAT(
      output("tree", {"--slow=handle:1us"}),
      AllOf(HasSubstr("  no culprit: the end of a call was not seen, so 50.0us (100%) may be"),
            HasSubstr("parse  [unwound]  [end not seen: 50.0us may be a caller's]\n"),
            Not(HasSubstr("<--")), Not(HasSubstr("went to"))));
  EXPECT_THAT(output("tree", {"--slow=serve:1us"}),
              StartsWith("slowest: serve took at most 50.0us"));
}

TEST_F(UnseenEnd, DoesNotExcuseTimeThatWasSeen) {
  given(Events()
            .enter(kHandle, 0)
            .enter(kParse, 10)
            .call(kLookup, 50'000, 50'010)
            .unwind(1, 50'020)
            .exit(50'030));
  EXPECT_THAT(output("tree", {"--slow=handle:1us"}), HasSubstr("went to parse"));
  EXPECT_EQ(ftrace("report").err, "");
}

TEST_F(UnseenEnd, IsMarkedByEveryReader) {
  given(with_no_exit());
  EXPECT_THAT(ftrace("report").err, HasSubstr("2 calls ended with no return seen, so 50.0us"));
  EXPECT_THAT(rows({"--fields=ends_not_seen"}),
              Contains("parse,1,50000,50000,50000,50000,50000,1"));
  EXPECT_THAT(output("flame"), ContainsRegex("<title>parse [^<]*, end not seen"));
  EXPECT_THAT(output("export", {"--format=chrome"}), HasSubstr("parse [end not seen]"));
  EXPECT_THAT(output("export", {"--format=perfetto"}), HasSubstr("end_not_seen"));
}

TEST_F(Callers, ComeBeneathTheFunctionWithItsOwnFigures) {
  given(Recording()
            .events(two_requests())
            .events(Events().enter(kWorker, 0).call(kParse, 5, 105).exit(900), {.stream = 2}));
  EXPECT_EQ(output("callers", {"parse"}),
            "    total      self     calls  function, then its callers\n"
            "    150ns     150ns         3  parse  [max 100ns]\n"
            "    100ns     100ns         1    worker\n"
            "     50ns      50ns         2    handle  [max 30ns]\n"
            "     50ns      50ns         2      serve  [max 30ns]\n"
            "     50ns      50ns         2        main  [max 30ns]\n");
  EXPECT_EQ(lines_of(output("callers", {"parse", "--lines=2"})).size(), 2U);
  const Outcome unknown = ftrace("callers", {"nobody"});
  EXPECT_EQ(unknown.exit_code, 1);
  EXPECT_THAT(unknown.err, HasSubstr("nobody matches no function"));
}

TEST_F(Callers, CountRecursiveCallsAndTheirTimeOnce) {
  given(Events()
            .enter(kMain, 0)
            .enter(kParse, 0)
            .enter(kParse, 10)
            .call(kParse, 20, 30)
            .exit(40)
            .exit(50)
            .exit(60));
  EXPECT_THAT(lines_of(output("callers", {"parse"})),
              ElementsAre(testing::_, StartsWith("     50ns      50ns         3  parse"),
                          StartsWith("     50ns      20ns         1    main"),
                          StartsWith("      0ns      30ns         2    parse"),
                          StartsWith("      0ns      30ns         2      main")));
}

}  // namespace
}  // namespace ftrace::test
