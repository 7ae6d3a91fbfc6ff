// The page as a whole: its URL, and traces that are odd, damaged or changing.

#include <fstream>

#include "test/view/page_test.h"

namespace ftrace::test {
namespace {

INSTANTIATE_TEST_SUITE_P(, Page, testing::Values(Mode::kServed, Mode::kSaved),
                         [](const auto& mode) { return mode.index == 0 ? "Served" : "Saved"; });

using ServedPage = Page;
INSTANTIATE_TEST_SUITE_P(, ServedPage, testing::Values(Mode::kServed));

TEST_P(Page, TheUrlRestoresEverything) {
  given(one_slow_request());
  open("#call=9,9,x&function=999&view=5&tab=nothing");
  choose_function("handle");
  browser.click(".bar:last-child");
  browser.drag(at(600'000, 60), at(1'300'000, 60));
  const std::string link = browser.evaluate("location.hash");
  const std::string shown = text("#workspace") + browser.evaluate("one('#calls').toDataURL()");

  browser.evaluate("new Promise((done) => { onpopstate = done; history.back(); })");
  browser.settle();
  EXPECT_THAT(text("#scope"), StartsWith("Whole run"));
  EXPECT_EQ(selected(), "handle,500000,300,701000");
  open(link);
  EXPECT_TRUE(text("#workspace") + browser.evaluate("one('#calls').toDataURL()") == shown);
}

TEST_P(Page, ALogGetsTheViewsThatNeedNoDurations) {
  given(two_requests());
  given(output("log"));
  open();
  EXPECT_THAT(text("#notices"), HasSubstr("A call log has no durations"));
  EXPECT_EQ(browser.evaluate("one('#timeline').offsetHeight"), "0");
  EXPECT_THAT(cells(".functions"),
              ElementsAre("handle,2", "parse,2", "lookup,1", "main,1", "serve,1"));
  choose_function("handle");
  EXPECT_THAT(cells(".callees"), ElementsAre("parse,2", "lookup,1"));
  browser.click("#tab-flame");
  EXPECT_THAT(frames(), Contains("3 handle 5"));
}

TEST_P(Page, AFunctionThatTheBudgetDroppedIsMarked) {
  given(
      "FUN     100     100                 10        16 main\n"
      "FUN     100     100                 20        32   parse\n"
      "MRK     100     100                 30        16   ftrace: budget drops parse\n");
  open("#sort=name");
  EXPECT_THAT(text("#notices"), HasSubstr("--ftrace-budget has dropped"));
  EXPECT_THAT(text(".functions"), HasSubstr("parse [partial]"));
}

TEST_P(Page, ATruncatedRecordingShowsWhatIsWhole) {
  const std::string bytes = random_recording(2).bytes();
  given(bytes.substr(0, bytes.size() / 2));
  open("#sort=name");
  EXPECT_THAT(text("#notices"), HasSubstr("truncated"));
  EXPECT_EQ(cells(".functions"), rows());
}

TEST_P(Page, AnEmptyRecordingGetsASentenceInTheSystemsTheme) {
  given(Recording());
  open();
  EXPECT_THAT(text("main"),
              AllOf(HasSubstr("This trace holds no calls."), HasSubstr("No function ran")));
  browser.prefer_dark(true);
  EXPECT_EQ(pixel({50, 300}), "22,24,29");
  browser.click("#theme");
  EXPECT_EQ(pixel({50, 300}), "255,255,255");
  browser.prefer_dark(false);
}

TEST_P(ServedPage, AGrowingRecordingShowsWhatIsWholeAndThenTheRest) {
  const std::string bytes = random_recording(2).bytes();
  given(bytes.substr(0, bytes.size() / 2));
  const Lines first_half = rows();
  open("#sort=name");
  EXPECT_EQ(browser.evaluate("one('#changed').hidden"), "true");
  std::ofstream(work.path("run"), std::ios::app) << bytes.substr(bytes.size() / 2);

  open("#sort=name");
  EXPECT_EQ(cells(".functions"), first_half);
  EXPECT_THAT(text("#changed"), HasSubstr("The file has changed"));
  EXPECT_EQ(browser.evaluate("one('#changed').hidden"), "false");
  browser.click_to_load("#reopen");
  EXPECT_NE(rows(), first_half);
  EXPECT_EQ(cells(".functions"), rows());
}

TEST_P(ServedPage, AnotherBuildKeepsTheChosenFunctionAndNotTheOldTimes) {
  given(two_requests());
  open("#range=100,900");
  choose_function("handle");
  Recording rebuilt({}, {.names = {"handle", "main"}});
  rebuilt.header.origin_realtime_ns++;
  work.write("new", rebuilt.events(Events().enter(2, 0).call(1, 10, 20).exit(50)).bytes());
  shell("mv new run");
  browser.click_to_load("#reopen");
  EXPECT_EQ(text("#function h2"), "handle");
  EXPECT_EQ(field("range"), "");
}

TEST_P(ServedPage, GoesOnOnceTheServerCanBeReachedAgain) {
  given(two_requests());
  open("#call=0,2,400&sort=name");
  browser.evaluate(R"(((real) => fetch = (url) => {
    if (!url.startsWith('summary')) return real(url);
    fetch = (again) => (window.wasTold ||= !one('#unreachable').hidden, real(again));
    return Promise.reject(new TypeError());
  })(fetch))");
  browser.press("m");
  EXPECT_EQ(cells(".functions"), rows({"--from=400ns", "--to=800ns"}));
  EXPECT_EQ(browser.evaluate("[wasTold, one('#unreachable').hidden]"), "true,true");
}

}  // namespace
}  // namespace ftrace::test
