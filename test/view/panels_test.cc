// The page's table, histogram, flame graph and details.

#include "test/view/page_test.h"

namespace ftrace::test {
namespace {

TEST_P(Page, GoesFromTheHistogramsTailToTheCallAndTheOtherThreads) {
  given(one_slow_request());
  open();
  EXPECT_EQ(text("#facts"), "2.00 ms · 2,006 calls · 2 threads");
  choose_function("handle");
  EXPECT_THAT(cells(".callers"), ElementsAre("serve,1000,999500"));
  EXPECT_THAT(cells(".callees"), ElementsAre("sleep,1,499600", "parse,1000,100000"));
  EXPECT_EQ(browser.evaluate("all('.bar').map((bar) => bar.title)"),
            "999 calls from 448 ns to 512 ns,1 call from 459 µs to 524 µs");

  browser.click(".bar:last-child");
  EXPECT_THAT(cells("#function .calls"), ElementsAre("server 100,701000,500000"));
  EXPECT_EQ(selected(), "handle,500000,300,701000");
  EXPECT_EQ(view(), std::pair(451'000.0, 1'451'000.0));
  EXPECT_EQ(text(".values ul"), "request 700 \"user200\"");
  EXPECT_THAT(cells(".stack"), ElementsAre("serve,1799500", "main,2000000"));
  EXPECT_THAT(cells(".meanwhile"), ElementsAre("cache 101lookup,700000"));
  browser.click(".meanwhile .name");
  EXPECT_EQ(selected(), "lookup,700000,700000,600000");
}

TEST_P(Page, NamesTheThreadThatHeldTheLockAmongMany) {
  Recording recording({.end = {Ending::kExit, 0, kEnd}});
  recording.measures_waits = true;
  const auto blocked = [](uint32_t function, uint64_t start, uint64_t end) {
    return Events().enter(function, start).wait({.blocked_ticks = end - start}, end).exit(end);
  };
  recording.events(blocked(kHandle, 500'000, 1'500'000));
  for (uint32_t stream = 2; stream < 14; stream++) {
    recording.events(blocked(kSleep, 0, kEnd), {.stream = stream});
  }
  recording.events(Events().call(kParse, 0, kEnd), {.stream = 14, .thread_name = "busy"});
  recording.events(blocked(kLookup, 400'000, 1'498'000), {.stream = 15, .thread_name = "holder"});
  given(recording);
  open("#call=0,0,500000");
  const Lines others = cells(".meanwhile");
  ASSERT_EQ(others.size(), 8U);
  EXPECT_EQ(others[0], "holder 114, ended 2.00 µs before the waitlookup,1098000");
  EXPECT_EQ(others[1], "busy 113, running 100%parse,2000000");
  EXPECT_EQ(others[2], "server 101, blocked 100%sleep,2000000");
  EXPECT_THAT(text(".meanwhile"),
              AllOf(HasSubstr("blocked for 1.00 ms"), HasSubstr("6 more threads")));
  browser.click("[data-key=pin]");
  EXPECT_EQ(field("pinned"), "0,14,13,1");
}

TEST_P(Page, WithCpuTimeARangeHasTheFiguresOfTheReport) {
  given(random_recording(11));
  open("#sort=name&range=200000,700000", "--time=cpu");
  EXPECT_EQ(cells(".functions"), rows({"--time=cpu", "--from=200us", "--to=700us"}));
}

TEST_P(Page, ADraggedRangeHasTheFiguresOfTheReport) {
  given(random_recording(11));
  open("#view=100000,900000&sort=name");
  EXPECT_EQ(cells(".functions"), rows());
  for (const auto& [from, to] :
       {std::pair{150'000, 800'000}, {420'000, 400'000}, {300'000, 600'000}}) {
    browser.drag(at(from, 60), at(to, 60));
    const std::string range = field("range");
    ASSERT_NEAR(std::stod(range), std::min(from, to), 1000);
    const size_t comma = range.find(',');
    EXPECT_EQ(cells(".functions"), rows({"--from=" + range.substr(0, comma) + "ns",
                                         "--to=" + range.substr(comma + 1) + "ns"}));
  }
}

TEST_P(Page, OneThreadHasTheFiguresOfTheReport) {
  given(random_recording(11));
  open("#sort=name&call=1,0,400000");
  browser.press("t");
  EXPECT_EQ(browser.evaluate("one('#thread').selectedOptions[0].text"), "server 101");
  EXPECT_EQ(cells(".functions"), rows({"--thread=101"}));
  browser.press("t");
  EXPECT_EQ(cells(".functions"), rows());

  open("#sort=name&thread=2&range=200000,700000");
  EXPECT_EQ(cells(".functions"), rows({"--thread=102", "--from=200us", "--to=700us"}));
  choose_function("parse");
  browser.click("[data-key=tail]");
  EXPECT_THAT(cells("#function .calls"), AllOf(Not(IsEmpty()), Each(StartsWith("server 102"))));
}

TEST_P(Page, SortsTheTableAndDrawsTheFlameGraphBothWaysUp) {
  given(two_requests());
  open();
  const auto order = [&] {
    return browser.evaluate("all('.functions .name').map((name) => name.title)");
  };
  EXPECT_EQ(order(), "main,serve,handle,lookup,parse");
  browser.click("[data-key=sort-self]");
  EXPECT_EQ(order(), "serve,handle,lookup,main,parse");
  browser.click("[data-key=sort-self]");
  EXPECT_EQ(order(), "parse,main,lookup,handle,serve");

  browser.click("#tab-flame");
  EXPECT_THAT(frames(), ElementsAre("0 all 1000", "1 main 1000", "2 serve 800", "3 handle 500",
                                    "4 lookup 200", "4 parse 50"));
  browser.click("#bottom-up");
  EXPECT_THAT(frames(),
              testing::IsSupersetOf({"1 serve 300", "1 handle 250", "2 handle 200", "4 main 50"}));
  browser.click("#flame [title^=lookup]");
  EXPECT_THAT(frames(), ElementsAre("0 all 1000", "1 lookup 200", "2 handle 200", "3 serve 200",
                                    "4 main 200"));
  browser.click("#flame-function");
  EXPECT_EQ(text("#function h2"), "lookup");
}

TEST_P(Page, TheFlameGraphUpsideDownIsExactAmongVeryManyChains) {
  constexpr int kLevels = 15;
  Events events;
  uint64_t now = 0;
  const auto branch = [&](const auto& self, int level) -> void {
    if (level == kLevels) {
      events.call(kSleep, now, now + 10);
      now += 10;
      return;
    }
    for (const uint32_t function : {kServe, kHandle}) {
      events.enter(function + level % 2 * 2, now++);
      self(self, level + 1);
      events.exit(++now);
    }
  };
  branch(branch, 0);
  given(events);
  open("#tab=flame&up=1");
  EXPECT_THAT(frames(), testing::IsSupersetOf({"0 all 458748", "1 sleep 327680", "2 serve 163840",
                                               "3 lookup 81920"}));
}

TEST_P(Page, WithMeanwhileOnlyTheSlowCallsAreListed) {
  Recording recording = one_slow_request().tally(kHandle, 100'000, 1000);
  recording.header.selection = recording::kSelectRing | recording::kSelectMeanwhile;
  given(recording);
  open();
  EXPECT_THAT(cells("#panel-slow"), ElementsAre("handle,server 100,701000,500000"));
}

TEST_P(Page, ARealSlowRecordingOpensOnItsSlowCallsWithTheirSource) {
  given_the_example_server({"--ftrace-slow=handle_request:1ms"});
  open();
  EXPECT_EQ(text("[aria-selected=true]"), "Slow calls");
  EXPECT_THAT(text("#panel-slow"), HasSubstr("handle_request had 20,000 calls"));
  // A busy machine adds slow calls to the two that stall.
  const Lines expected =
      lines_of(shell("ftrace calls run --format=csv --sort=duration | awk -F, "
                     "'$1 == \"handle_request\" {print $1 \",server \" $3 \",\" $5 \",\" $6}'")
                   .out);
  ASSERT_GE(expected.size(), 2U);
  EXPECT_EQ(cells("#panel-slow"), expected);
  browser.click("#panel-slow tbody tr:nth-child(2)");
  EXPECT_THAT(expected[1], HasSubstr(field("call").substr(field("call").rfind(','))));
  EXPECT_THAT(text(".values ul"), MatchesRegex("request [0-9]+ \"user[0-9]+=[0-9]+\""));
  EXPECT_THAT(text(".place"), MatchesRegex("server\\.c:[0-9]+"));
  EXPECT_THAT(text("#source"),
              HasSubstr(is_saved() ? "holds no source text" : "FTRACE_MARK(\"request\""));
}

TEST_P(Page, TellsNamesakesApartAndMarksDoubtfulTimes) {
  Events events;
  events.enter(1, 0).call(2, 1000, 2000).enter(3, 3000).unwind(1, 9000).exit(10'000);
  given(
      Recording({}, {.names = {"main", "setup"}})
          .module(
              {.first_function = 3, .names = {"setup"}, .path = "/gone/libnet.so", .build_id = "x"})
          .events(events));
  for (const char* fragment : {"", "#range=1,9500"}) {
    open(fragment);
    const Lines table = lines_of(text(".functions tbody"));
    EXPECT_THAT(table, Contains("setup [libnet.so]")) << text(".functions tbody");
    EXPECT_THAT(table, Contains("setup [server]"));
    EXPECT_EQ(browser.evaluate("all('.functions td').map((cell) => cell.textContent).filter((text) "
                               "=> text[0] === '≤')"),
              "≤ 6.00 µs,≤ 6.00 µs");
  }
}

}  // namespace
}  // namespace ftrace::test
