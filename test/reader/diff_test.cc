// `ftrace diff`.

#include "test/reader/reader_test.h"

namespace ftrace::test {
namespace {

class Diff : public ReaderTest {
 protected:
  Outcome against(const Recording& other, Arguments flags = {}) {
    work.write("other", other.bytes());
    flags.push_back("other");
    return ftrace("diff", flags);
  }
};

TEST_F(Diff, ShowsWhereFlowsPartAndWhatChanged) {
  given(two_requests());
  Events other;
  other.enter(kMain, 0).enter(kServe, 100);
  other.enter(kHandle, 200).call(kParse, 210, 230).exit(300);
  other.enter(kHandle, 400).call(kParse, 410, 440).call(kSleep, 500, 1700).exit(1800);
  const Recording second = Recording().events(other.exit(1900).exit(2000));
  const Outcome outcome = against(second);
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_EQ(outcome.out, R"(A: run
B: other

The call flows first part after 6 calls in common:
  both:   main > serve > handle > parse
  then A: main > serve > handle > lookup  (thread 100 "server")
  then B: main > serve > handle > sleep  (thread 100 "server")

   calls A    calls B     change   total A   total B     change    in self  function
         0          1         +1       0ns    1.20us    +1.20us    +1.20us  sleep  [only in B]
         1          0         -1     200ns       0ns     -200ns     -200ns  lookup  [only in A]
         2          2          0     500ns    1.50us    +1.00us          0  handle
         1          1          0    1.00us    2.00us    +1.00us          0  main
         1          1          0     800ns    1.80us    +1.00us          0  serve
)");
  EXPECT_EQ(against(second, {"--exit-code"}).exit_code, 3);
  EXPECT_EQ(against(second, {"--exit-code", "--depth=3"}).exit_code, 0);
}

// A thousand requests. Each parse takes `parse_ns`, and one lookup is interrupted.
Recording requests(uint64_t parse_ns, uint64_t interruption_ns) {
  Events events;
  uint64_t now = 0;
  events.enter(kMain, now);
  for (int i = 0; i < 1000; i++) {
    const uint64_t parsed = now + parse_ns;
    const uint64_t looked_up = parsed + 5000 + (i == 500 ? interruption_ns : 0);
    events.enter(kHandle, now)
        .call(kParse, now, parsed)
        .call(kLookup, parsed, looked_up)
        .exit(looked_up + 100);
    now = looked_up + 100;
  }
  return Recording().events(events.exit(now));
}

TEST_F(Diff, JitterAndAnInterruptionAreNoise) {
  given(requests(5000, 0));
  const Recording again = requests(5600, 8'000'000);
  EXPECT_THAT(against(again).out,
              testing::EndsWith(
                  "same.\n\nNothing changed beyond noise. In all, A took 10.1ms and B 18.7ms; "
                  "--noise lists the 4 functions that varied.\n"));
  EXPECT_THAT(against(again, {"--noise"}).out, HasSubstr("+8.00ms  lookup  [noise]\n"));
}

TEST_F(Diff, ASlowerTypicalCallOrALongStallIsNotNoise) {
  given(requests(5000, 0));
  const auto changed = [&](const Recording& other, const std::string& flags = "") {
    work.write("other", other.bytes());
    return shell("ftrace diff run other --format=json " + flags +
                 " | jq -r '[.changes[].function] | join(\" \")'")
        .out;
  };
  EXPECT_EQ(changed(requests(9000, 1000)), "parse handle main\n");
  EXPECT_EQ(changed(requests(5100, 50'000'000)), "lookup handle main\n");
  EXPECT_EQ(changed(requests(9000, 0), "--sort=name --lines=2"), "handle main\n");
  EXPECT_THAT(ftrace("diff", {"other", "--lines=1"}).out,
              testing::EndsWith("parse\n... and 2 more functions\n"));
  EXPECT_EQ(shell("ftrace diff run other --format=json | jq -c '.parting, .changes[0].b'").out,
            "null\n{\"calls\":1000,\"total_ns\":9000000,\"self_ns\":9000000}\n");
}

TEST_F(Diff, PairsThreadsWhateverOrderTheyBeganIn) {
  const Events parse = Events().call(kParse, 1, 2);
  const Events lookup = Events().call(kLookup, 1, 2);
  given(Recording().events(parse).events(lookup, {.stream = 2}));
  EXPECT_THAT(against(Recording().events(lookup).events(parse, {.stream = 2})).out,
              HasSubstr("The call flows are the same."));
  EXPECT_THAT(against(Recording().events(lookup)).out,
              AllOf(HasSubstr("then A: parse"), HasSubstr("then B: has no such thread")));
}

TEST_F(Diff, SeesAChangeOfDepthAloneAndAnEarlyEnd) {
  given(Events().enter(kMain, 0).call(kParse, 1, 2).exit(3));
  EXPECT_THAT(against(Recording().events(Events().call(kMain, 0, 1).call(kParse, 2, 3))).out,
              AllOf(HasSubstr("then A: main > parse"), HasSubstr("then B: parse")));
  EXPECT_THAT(against(Recording().events(Events().call(kMain, 0, 1))).out,
              HasSubstr("then B: no more calls"));
}

TEST_F(Diff, ARecordingEqualsItsOwnLog) {
  given(two_requests());
  EXPECT_THAT(shell("ftrace log run | ftrace diff run - --exit-code").out,
              HasSubstr("flows are the same.\n\nNo function's number of calls changed."));
}

}  // namespace
}  // namespace ftrace::test
