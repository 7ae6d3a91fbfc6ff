// Values in the page, and its search.

#include "test/reader/valued.h"
#include "test/syscalls/recordings.h"
#include "test/view/page_test.h"

namespace ftrace::test {
namespace {

TEST_P(Page, ShowsSystemCallsWithTheirArguments) {
  given(with_system_calls(opens_and_syncs()));
  open("#search=SYS_fsync");
  browser.press("n");
  EXPECT_EQ(selected(), "SYS_fsync,400,400,1000");
  EXPECT_THAT(browser.evaluate("one('#selection h2').innerHTML"), HasSubstr(" 0.17 "));
  EXPECT_EQ(browser.evaluate("all('.arguments dd').map((part) => part.textContent)"), "3</db>,0");
}

TEST_P(Page, SearchesTheArgumentsOfSystemCallsBehindAFilter) {
  given(with_system_calls(opens_and_syncs()));
  open("#search=b>.conf*ENOENT", "--skip=lookup");
  browser.press("n");
  EXPECT_EQ(browser.evaluate("all('.arguments dt, .arguments dd').map((part) => part.textContent)"),
            "arg1,AT_FDCWD,arg2,\"a<b>.conf\",result,-1,error,ENOENT");
}

TEST_P(Page, ShowsAndSearchesArgumentsAndResults) {
  given(with_values(three_requests()));
  open("#search=key=\"a\"*= 1");
  browser.press("n");
  EXPECT_EQ(selected(), "request,500,420,4000");
  EXPECT_EQ(text(".arguments dl"), "key\n\"a\"\nmode\nWRITE\nresult\n1");
  browser.press("ArrowDown");
  EXPECT_THAT(cells(".stack"), ElementsAre("request(key=\"a\", mode=WRITE) = 1,500", "main,5000"));
  open();
  browser.evaluate(R"((window.drawn = [],
      CanvasRenderingContext2D.prototype.fillText = (text) => drawn.push(text)))");
  browser.press("s");
  EXPECT_THAT(browser.evaluate("drawn"), HasSubstr("request(key=\"b\", mode=WRITE) = -5"));
  choose_function("request");
  browser.click(".bar:last-child");
  EXPECT_THAT(cells("#function .calls"),
              ElementsAre("server 100(key=\"b\", mode=WRITE) = -5,1000,2000"));
}

TEST_P(Page, ACallThatSpansManyBlocksIsFoundByItsResult) {
  Recording recording = with_values(Events().enter(kRequest, 0));
  Events second(10);
  recording.events(arguments(second, string_datum("<b>x")), {.sequence = 2});
  for (uint64_t sequence = 3; sequence <= 20; sequence++) {
    Events events(sequence * 1000);
    for (int i = 0; i < 400; i++)
      events.call(kParse, events.start() + 2 * i, events.start() + 2 * i + 1);
    if (sequence == 20) result(events, -77).exit(30'000);
    recording.events(events, {.sequence = sequence});
  }
  given(recording);
  open("#search=<b>x*-77");
  browser.press("n");
  EXPECT_EQ(text(".arguments dl"), "key\n\"<b>x\"\nmode\n?\nresult\n-77");
}

TEST_P(Page, SearchesNamesAndValuesBothWays) {
  given(one_slow_request());
  open();
  browser.press("/");
  browser.type("USER200");
  for (const auto& [modifier, request] :
       {std::pair{kPlain, "200"}, {kPlain, "450"}, {kShift, "200"}, {kShift, "950"}}) {
    browser.press("Enter", modifier);
    EXPECT_EQ(text(".values ul"), "request " + std::string(request) + " \"user200\"");
  }
  EXPECT_EQ(text("#search-outcome"), "Went on from the end");
  browser.type("x");
  browser.click("#next");
  EXPECT_EQ(text("#search-outcome"), "No match");

  open("#search=l*p");
  EXPECT_EQ(cells(".functions").size(), 2U);
  browser.press("n");
  EXPECT_THAT(selected(), StartsWith("lookup,"));
  browser.press("n");
  EXPECT_THAT(selected(), StartsWith("sleep,"));
}

TEST_P(Page, AMarkerInALongCallIsShownWithoutLeavingTheZoom) {
  Events events;
  events.enter(kMain, 0);
  for (uint64_t i = 1; i < 2000; i++) events.mark("job", {i}, 1000 * i);
  given(events.exit(kEnd));
  open("#view=0,10000&search=job 1543");
  browser.press("n");
  EXPECT_EQ(text("#marker ul"), "job 1543");
  EXPECT_EQ(view(), std::pair(1'538'000.0, 1'548'000.0));
  open("#range=0,1000000&search=job 1543");
  browser.press("n");
  EXPECT_EQ(text("#search-outcome"), "No match in this range");
}

TEST_P(Page, NamesAndValuesStayText) {
  const std::string markup = "</script><img src=x onerror=alert(1)>{}&amp;";
  given(Recording({.command = {markup}}, {.names = {markup}})
            .events(Events().enter(1, 0).mark(markup, {markup}, 5).exit(100),
                    {.thread_name = "<b>x"}));
  open("#call=0,0,0&function=5");
  EXPECT_EQ(text(".functions .name"), markup);
  EXPECT_EQ(text("#selection h2"), markup);
  EXPECT_EQ(text(".values ul"), markup + " \"" + markup + "\"");
  browser.hover({300, at(0, 49).y});
  EXPECT_THAT(text("#tip"), StartsWith(markup));
  browser.press("Escape");
  browser.click("#tab-flame");
  EXPECT_EQ(browser.evaluate("all('img, b').length"), "0");
}

}  // namespace
}  // namespace ftrace::test
