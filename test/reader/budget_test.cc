// What the readers say of --ftrace-budget, and of the tracer's own share of a run.

#include "ftrace/format/budget_record.h"
#include "test/reader/reader_test.h"

namespace ftrace::test {
namespace {

using recording::BudgetEntry;

constexpr char kFields[] = "--fields=partial,estimated_calls,estimated_total_ns";

std::string budget_block(uint64_t ticks, const std::vector<BudgetEntry>& entries) {
  std::string body;
  for (const BudgetEntry& entry : entries) body += bytes_of(entry);
  const auto bytes = static_cast<uint32_t>(sizeof(recording::BudgetBlock) + body.size());
  const auto count = static_cast<uint32_t>(entries.size());
  return bytes_of(recording::BudgetBlock{
             {recording::BlockType::kBudget, bytes}, 1, count, ticks, 1000, 80}) +
         body;
}

class Dropped : public ReaderTest {
 protected:
  // parse was dropped at 501, and the larger block is the later one.
  static Recording recording() {
    const BudgetEntry parse = {kParse, 1, 501, BudgetEntry::kStillDropped, {4000, 400}};
    const BudgetEntry lookup = {kLookup, 2, 100, 300, {7, 0}};
    Recording made;
    made.events(two_requests()).raw(budget_block(1000, {lookup, parse}));
    return made.raw(budget_block(600, {{kParse, 1, 501, BudgetEntry::kStillDropped, {9, 9}}}));
  }

  // The one line on stderr is no warning.
  std::string output(const std::string& command, const Arguments& flags = {}) const {
    const Outcome outcome = ftrace(command, flags);
    EXPECT_EQ(outcome.exit_code, 0);
    EXPECT_EQ(outcome.err,
              "ftrace: the tracer took about 8.0% of the run (80ns of 1.00us); --ftrace-budget "
              "dropped 2 functions, whose time shows as their callers'\n");
    return outcome.out;
  }
};

TEST_F(Dropped, TheCsvKeepsToWhatWasSeenAndHasTheEstimatesOnRequest) {
  given(recording());
  EXPECT_THAT(rows(), Contains("parse,2,50,50,20,30,30"));
  EXPECT_THAT(rows({kFields}), AllOf(Contains("parse,2,50,50,20,30,30,true,4002,450"),
                                     Contains("lookup,1,200,200,200,200,200,true,8,"),
                                     Contains("main,1,1000,200,1000,1000,1000,false,,")));
}

TEST_F(Dropped, TheTableIsSortedByTheEstimatesAndMarksThem) {
  given(recording());
  const Lines lines = lines_of(output("report"));
  const auto parse = std::ranges::find(
      lines,
      "       ~4002    ~450ns      50ns      20ns      30ns      30ns  parse [partial: 2 seen]");
  ASSERT_NE(parse, lines.end());
  EXPECT_THAT(Lines(parse, lines.end()), Contains(HasSubstr("lookup [partial")));
  EXPECT_THAT(lines, Contains(HasSubstr("~8    >200ns")));
}

TEST_F(Dropped, AWindowGetsItsPartOfTheEstimates) {
  given(recording());
  EXPECT_THAT(rows({kFields, "--from=751ns"}), Contains("parse,0,0,0,0,0,0,true,2000,200"));
  EXPECT_THAT(rows({kFields, "--from=350ns", "--to=450ns"}),
              Contains("parse,1,30,30,30,30,30,false,,"));
}

TEST_F(Dropped, NoEstimateIsMoreThanTheTimeForWhichItsFunctionWasDropped) {
  const BudgetEntry parse = {kParse, 1, 501, BudgetEntry::kStillDropped, {4000, 9000}};
  given(Recording().events(two_requests()).raw(budget_block(1000, {parse})));
  EXPECT_THAT(rows({kFields}), Contains("parse,2,50,50,20,30,30,true,4002,550"));
}

TEST_F(Dropped, ADiffMarksWhatIsPartial) {
  work.write("whole", Recording().events(Events().call(kParse, 1, 2)).bytes());
  given(recording());
  EXPECT_THAT(shell("ftrace diff whole run").out,
              AllOf(HasSubstr("  parse  [partial in B]\n"),
                    HasSubstr("only because --ftrace-budget has dropped functions")));
  EXPECT_THAT(shell("ftrace diff run whole --format=json").out,
              HasSubstr(R"("self_ns": 50, "partial": true})"));
}

TEST_F(Dropped, AFilterThatChoosesAmongCallsLeavesOnlyTheMark) {
  given(recording());
  for (const char* filter : {"--under=handle", "--depth=4", "--min=1ns"}) {
    EXPECT_THAT(rows({kFields, filter}), Contains("parse,2,50,50,20,30,30,true,,")) << filter;
  }
  EXPECT_THAT(rows({kFields, "--skip=parse"}), Not(Contains(HasSubstr("parse"))));
}

TEST_F(Dropped, TheTreeAndInfoSayWhichAndWhen) {
  given(recording());
  EXPECT_THAT(output("tree"), HasSubstr("[partial; left out in all: about 4000 calls, 400ns]"));
  EXPECT_THAT(
      output("info"),
      AllOf(HasSubstr("  parse: dropped from 501ns on; left out about 4000 calls, 400ns\n"),
            HasSubstr("  lookup: dropped 2 times from 100ns to 300ns; left out about 7 calls\n"),
            HasSubstr("tracer:     about 8.0% of the run (80ns of 1.00us)\n")));
}

TEST_F(Dropped, ASavedLogTellsTheSameByItsMarkers) {
  const std::string start =
      "FUN     100     100                 10        16 main\n"
      "FUN     100     100                 20        32   parse\n"
      "MRK     100     100                 30        16   ftrace: budget drops parse\n";
  given(start);
  EXPECT_THAT(rows({kFields}), ElementsAre("main,1,,,,,,false,,", "parse,1,,,,,,true,,"));
  given(start +
        "MRK     100     100                 90         0 ftrace: budget left out about 41 calls, "
        "7 ns: parse\n");
  EXPECT_THAT(rows({kFields}), ElementsAre("main,1,,,,,,false,,", "parse,1,,,,,,true,42,"));
}

class OwnShare : public ReaderTest {
 protected:
  // A reading of the clock takes 10 ns, and so an event 13.
  void given_calls(uint64_t apart_ns, uint64_t preempted_ns = 0) {
    constexpr uint64_t kCalls = 50'000;
    Events events;
    for (uint64_t i = 0; i < kCalls; i++) events.call(kParse, i * apart_ns + 1, (i + 1) * apart_ns);
    const uint64_t end = kCalls * apart_ns;
    if (preempted_ns != 0) {
      events.enter(kSleep, end).wait({.preempted_ticks = preempted_ns}, end + preempted_ns);
      events.exit(end + preempted_ns);
    }
    Recording recording;
    recording.header.clock_cost = 160;
    given(recording.events(events));
  }

  std::string said(const std::string& command) const {
    return shell("ftrace " + command + " 2>&1 >/dev/null").out;
  }
};

TEST_F(OwnShare, EveryReaderTellsOfItAndSuggestsTheBudgetAboveAQuarter) {
  given_calls(52, 10'000'000);
  for (const char* command :
       {"report run", "report run --format=json", "tree run", "log run", "info run", "calls run",
        "callers run parse", "flame run", "export run --format=folded", "view run -o page"}) {
    EXPECT_THAT(said(command),
                HasSubstr("ftrace: the tracer took about 50% of the run (1.30ms of 2.60ms); "
                          "--ftrace-budget=10% would"))
        << command;
  }
  EXPECT_THAT(said("diff run run"), HasSubstr("about 50% of the run"));
}

// Scripts that were written before there was such a line must go on working.
TEST_F(OwnShare, ItChangesNeitherTheOutputNorTheExitStatus) {
  given_calls(52);
  const Outcome outcome = ftrace("report", {"--format=csv"});
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_EQ(outcome.out,
            "function,calls,total_ns,self_ns,p50_ns,p99_ns,max_ns\n"
            "parse,50000,2550000,2550000,51,51,51\n");
  for (const std::string redirection : {"2>&-", "2>/dev/full"}) {
    const Outcome silenced = shell("ftrace report run --format=csv " + redirection);
    EXPECT_EQ(silenced.exit_code, 0) << redirection;
    EXPECT_EQ(silenced.out, outcome.out) << redirection;
  }
}

TEST_F(OwnShare, BelowAQuarterNothingIsSuggested) {
  given_calls(130);
  EXPECT_EQ(said("report run"),
            "ftrace: the tracer took about 20% of the run (1.30ms of 6.50ms)\n");
}

TEST_F(OwnShare, ASmallTraceHasItOnlyInInfo) {
  Recording recording;
  recording.header.clock_cost = 160;
  given(recording.events(two_requests()));
  EXPECT_EQ(said("report run"), "");
  EXPECT_THAT(output("info"), HasSubstr("tracer:     about 18% of the run (182ns of 1.00us)\n"));
}

}  // namespace
}  // namespace ftrace::test
