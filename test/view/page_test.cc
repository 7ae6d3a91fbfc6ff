// The page in Chromium, from the server and from a saved file. Any message in the console fails a
// test, and so does a request to anywhere else.

#include <fstream>

#include "test/syscalls/recordings.h"
#include "test/view/browser.h"
#include "test/view/view_test.h"
#include "tool/reader/trace/open_trace.h"
#include "tool/view/serve/one_file.h"

namespace ftrace::test {
namespace {

using testing::ContainsRegex;
using testing::Each;
using testing::IsEmpty;
using testing::MatchesRegex;
using testing::StartsWith;

constexpr uint64_t kSlowStart = 701'000;
constexpr uint64_t kSlowNs = 500'000;
constexpr uint64_t kEnd = 2'000'000;

// The first thread handles 1,000 requests of 500 ns, but number 700 sleeps. The second is in lookup
// meanwhile, loses some calls later, and never returns from worker.
Recording one_slow_request() {
  Events server;
  server.enter(kMain, 0).enter(kServe, 500);
  for (uint64_t i = 0, now = 1000; i < 1000; i++, now += 1000) {
    server.enter(kHandle, now).mark("request", {i, "user" + std::to_string(i % 250)}, now + 50);
    server.call(kParse, now + 100, now + 200);
    if (now == kSlowStart) server.call(kSleep, now + 300, now + kSlowNs - 100);
    server.exit(now == kSlowStart ? now += kSlowNs : now + 500);
  }
  server.exit(1'800'000).exit(kEnd);
  Events worker;
  worker.enter(kWorker, 100'000)
      .call(kLookup, 600'000, 1'300'000)
      .call(kParse, 1'400'000, 1'500'000);
  worker.stack({.reason = StackReason::kLoss, .omitted_at = 0, .omitted = 0, .lost_calls = 42},
               {{kWorker, 16, 100'000}}, 1'700'000);
  return Recording({.end = {Ending::kExit, 0, kEnd}})
      .events(server)
      .events(worker, {.stream = 2, .thread_name = "cache"});
}

// These are the middles of that recording's rows, from the top of the canvas.
constexpr double kMarkerY = 31;
constexpr double kHandleY = 85;
constexpr double kGapY = 149;
constexpr double kWorkerY = 167;

enum class Mode { kServed, kSaved };

class Page : public ViewTest, public testing::WithParamInterface<Mode> {
 protected:
  // Chromium takes seconds to start, so the tests share it.
  static Browser& shared_browser() {
    static Browser one;
    return one;
  }

  void TearDown() override {
    EXPECT_THAT(browser.take_errors(), IsEmpty());
    for (const std::string& request : browser.take_requests()) {
      EXPECT_TRUE(request.starts_with(url) || request.starts_with("data:")) << request;
    }
    browser.open("about:blank");
  }

  bool is_saved() const { return GetParam() == Mode::kSaved; }

  void open(const std::string& fragment = "", const std::string& flags = "") {
    if (url.empty() && is_saved()) {
      ASSERT_EQ(shell("ftrace view run -o page.html " + flags).exit_code, 0);
      url = "file://" + work.path("page.html");
    }
    if (url.empty()) url = serve("--no-open " + flags);
    browser.open(url + fragment);
  }

  std::string text(const std::string& selector) {
    return browser.evaluate("one(`" + selector + "`).innerText");
  }

  double number(const std::string& expression) { return std::stod(browser.evaluate(expression)); }

  std::string field(const std::string& key) {
    return browser.evaluate("new URLSearchParams(location.hash.slice(1)).get('" + key + "') ?? ''");
  }

  std::pair<double, double> view() {
    const std::string edges = field("view");
    if (edges.empty()) return {0, kEnd};
    return {std::stod(edges), std::stod(edges.substr(edges.find(',') + 1))};
  }

  double view_width() { return view().second - view().first; }

  Point at(double time_ns, double y) {
    return {(time_ns - view().first) / view_width() * number("one('#calls').offsetWidth"),
            y + number("one('#calls').getBoundingClientRect().top")};
  }

  // Returns each row's cells, with exact numbers, as a line of CSV.
  Lines cells(const std::string& table) {
    return lines_of(browser.evaluate(
        "all('" + table +
        " tbody tr').map((row) => [...row.cells].map("
        "(cell) => cell.dataset.value ?? cell.textContent.replace('–', '0')).join()).join('\\n')"));
  }

  // Returns the selected call's name, duration, self time and start.
  std::string selected() {
    return browser.evaluate(
        "[one('#selection h2')?.textContent, ...all('#selection dd[data-value]')"
        ".slice(0, 3).map((figure) => figure.dataset.value)].join()");
  }

  // Returns "r,g,b".
  std::string pixel(Point point) {
    const double y = point.y - number("one('#calls').getBoundingClientRect().top");
    return browser.evaluate("one('#calls').getContext('2d').getImageData(" +
                            std::to_string(point.x) + "," + std::to_string(y) +
                            ",1,1).data.slice(0, 3)");
  }

  Lines frames() {
    return lines_of(browser.evaluate(
        "all('#flame button').map((frame) => [frame.dataset.row, "
        "frame.title.split('\\n')[0], frame.dataset.weight].join(' ')).join('\\n')"));
  }

  void choose_function(const std::string& name) {
    browser.click("#function-table .name[title='" + name + "']");
  }

  Browser& browser = shared_browser();
  std::string url;
};

INSTANTIATE_TEST_SUITE_P(, Page, testing::Values(Mode::kServed, Mode::kSaved),
                         [](const auto& mode) { return mode.index == 0 ? "Served" : "Saved"; });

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

TEST_P(Page, DrawsSumsMarkersLossesAndUnfinishedCalls) {
  given(one_slow_request());
  open();
  const std::string ground = "255,255,255";
  EXPECT_EQ(pixel(at(1'900'000, kHandleY)), ground);
  EXPECT_EQ(pixel(at(900'000, kMarkerY + 7)), ground);
  EXPECT_EQ(pixel(at(1'650'000, kGapY + 6)), "207,53,53");
  EXPECT_EQ(pixel({at(kEnd, 0).x - 2, at(0, kWorkerY - 8).y}), "207,53,53");
  const auto tip_at = [&](double time_ns, double y) {
    browser.hover(at(time_ns, y));
    return text("#tip");
  };
  EXPECT_THAT(tip_at(300'000, kHandleY), ContainsRegex("^[2-5] calls, .* in all\nsuch as handle"));
  EXPECT_THAT(tip_at(300'000, kMarkerY), ContainsRegex("^[2-5] markers\nsuch as request [23]"));
  EXPECT_THAT(tip_at(1'600'000, kGapY), StartsWith("42 calls lost\n200 µs"));
  EXPECT_THAT(tip_at(1'900'000, kWorkerY), HasSubstr("It never returned"));
  // A row of calls that are each a quarter of a pixel wide is nearly solid.
  EXPECT_GT(number("one('#calls').getContext('2d').getImageData(20, 85, 300, 1).data"
                   ".filter((value, i) => i % 4 < 3 && value < 240).length"),
            200);

  browser.click(at(300'000, kHandleY));
  EXPECT_LT(view_width(), 10'000);
  open("#view=300000,303000");
  EXPECT_EQ(pixel(at(301'050, kMarkerY)), "181,106,0");
  browser.click(at(301'400, kHandleY));
  EXPECT_EQ(selected(), "handle,500,400,301000");
}

TEST_P(Page, ShowsWaitsOnTheTimelineAndInACallsDetails) {
  Recording recording({.end = {Ending::kExit, 0, kEnd}});
  recording.measures_waits = true;
  const recording::WaitRecord waits = {
      .tracer_ticks = 200'000, .blocked_ticks = 1'000'000, .preempted_ticks = 400'000, .faults = 7};
  given(recording.events(Events()
                             .enter(kHandle, 0)
                             .enter(kLookup, 100'000)
                             .wait(waits, 1'900'000)
                             .exit(1'900'000)
                             .exit(kEnd)));
  open();
  constexpr double kWaitsY = 31;
  EXPECT_EQ(pixel(at(250'000, kWaitsY + 6)), "255,255,255");
  EXPECT_EQ(pixel(at(850'000, kWaitsY + 6)), "63,136,197");
  EXPECT_EQ(pixel(at(1'550'000, kWaitsY + 6)), "224,123,31");
  browser.hover(at(1'800'000, kWaitsY));
  EXPECT_THAT(text("#tip"), StartsWith("In the tracer\n200 µs"));
  browser.click(at(1'000'000, kWaitsY + 18));
  EXPECT_EQ(selected(), "handle,1800000,200000,0");
  EXPECT_EQ(text(".waits dl"),
            "Running\n400 µs (20%)\nBlocked\n1.00 ms (50%)\nPreempted\n400 µs (20%)\n"
            "In the tracer\n200 µs (10%)" +
                std::string(is_saved() ? "" : "\nPage faults\n7"));
}

TEST_P(Page, WithCpuTimeARangeHasTheFiguresOfTheReport) {
  given(random_recording(11));
  open("#sort=name&range=200000,700000", "--time=cpu");
  EXPECT_EQ(cells(".functions"), rows({"--time=cpu", "--from=200us", "--to=700us"}));
}

TEST_P(Page, ZoomsAndPansWithTheWheelTheMouseAndPerfettosKeys) {
  given(one_slow_request());
  open();
  const Point pointer = at(701'100, kHandleY);
  browser.wheel(pointer, {0, -100}, kCtrl);
  EXPECT_LT(view_width(), kEnd * 0.7);
  EXPECT_NEAR(at(701'100, 0).x, pointer.x, 1);
  for (const auto& [key, edge_grows] :
       {std::pair{"w", true}, {"a", false}, {"d", true}, {"s", false}}) {
    const double before = view().first;
    browser.press(key);
    EXPECT_EQ(view().first > before, edge_grows) << key;
    EXPECT_NE(view().first, before) << key;
  }

  open("#view=701090,701110");
  browser.press("w");
  browser.press("w");
  EXPECT_NEAR(view_width(), 10, 0.02);
  open("#view=701090,701110");
  browser.drag(at(701'105, kHandleY), at(701'100, kHandleY), kShift);
  EXPECT_NEAR(view().first, 701'095, 0.1);
  browser.wheel(pointer, {-at(701'100, 0).x, 0});
  EXPECT_NEAR(view().first, 701'090, 0.1);
  EXPECT_EQ(pixel(at(701'099.5, kHandleY + 11)), "255,255,255");
  EXPECT_NE(pixel(at(701'100.5, kHandleY + 11)), "255,255,255");
  browser.click(at(701'101, kHandleY + 18), 2);
  EXPECT_EQ(view(), std::pair(701'050.0, 701'250.0));
  browser.press("0");
  EXPECT_EQ(field("view"), "");
}

TEST_P(Page, WorksFromTheKeyboardAlone) {
  given(one_slow_request());
  open();
  for (const auto& [key, call] : {std::pair{"ArrowDown", "main,2000000,200500,0"},
                                  {"ArrowDown", "serve,1799500,800000,500"},
                                  {"ArrowDown", "handle,500,400,1000"},
                                  {".", "handle,500,400,2000"},
                                  {"ArrowDown", "parse,100,100,2100"},
                                  {"ArrowLeft", "parse,100,100,1100"},
                                  {"ArrowUp", "handle,500,400,1000"}}) {
    browser.press(key);
    EXPECT_EQ(selected(), call) << key;
  }
  browser.press("m");
  EXPECT_EQ(field("range"), "1000,1500");
  browser.press("2");
  EXPECT_THAT(frames(),
              ElementsAre("0 all 500", "1 main 500", "2 serve 500", "3 handle 500", "4 parse 100"));
  browser.press("Escape");
  browser.press("Escape");
  EXPECT_EQ(field("call") + field("range"), "");
  browser.press("?");
  EXPECT_THAT(text("dialog[open]"), HasSubstr("Zoom in and out"));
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

TEST_P(Page, APinnedThreadComesFirst) {
  given(one_slow_request());
  open();
  const auto click_the_top_row = [&] {
    browser.click(at(1'000'000, 49));
    return selected();
  };
  browser.click(Point{at(kEnd, 0).x - 15, at(0, kGapY - 18).y});
  EXPECT_THAT(click_the_top_row(), StartsWith("worker,"));
  browser.press("p");
  EXPECT_THAT(click_the_top_row(), StartsWith("main,"));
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

TEST_P(Page, ShowsSystemCallsWithTheirArguments) {
  given(with_system_calls(opens_and_syncs()));
  open("#search=SYS_fsync");
  browser.press("n");
  EXPECT_EQ(selected(), "SYS_fsync,400,400,1000");
  EXPECT_THAT(browser.evaluate("one('#selection h2').innerHTML"), HasSubstr(" 0.17 "));
  EXPECT_EQ(browser.evaluate("all('.arguments dd').map((part) => part.textContent)"),
            is_saved() ? "" : "3</db>,0");
}

TEST_P(Page, SearchesTheArgumentsOfSystemCallsBehindAFilter) {
  given(with_system_calls(opens_and_syncs()));
  open("#search=b>.conf*ENOENT", "--skip=lookup");
  browser.press("n");
  EXPECT_EQ(browser.evaluate("all('.arguments dt, .arguments dd').map((part) => part.textContent)"),
            is_saved() ? "" : "arg1,AT_FDCWD,arg2,a<b>.conf,result,-1,error,ENOENT");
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

TEST_P(Page, ReachesTheLastOfAThousandThreadsAndADepthOfTenThousand) {
  Recording recording;
  for (uint32_t stream = 1; stream < 1000; stream++) {
    recording.events(Events().call(kWorker, stream, kEnd), {.stream = stream});
  }
  Events deep;
  for (uint64_t level = 0; level < 9999; level++) deep.enter(kParse, level);
  deep.call(kSleep, 20'000, 1'000'000);
  for (uint64_t level = 0; level < 9999; level++) deep.exit(1'000'001 + level);
  given(recording.events(deep, {.stream = 1000}));
  open("#search=sleep");
  browser.press("n");
  EXPECT_EQ(field("call"), "999,9999,20000");
  browser.press("Escape");
  browser.click(at(500'000, number("one('#threads').clientHeight") - 15));
  EXPECT_EQ(selected(), "sleep,980000,980000,20000");
  browser.click(".stack .name");
  browser.click("[data-key='All its calls']");
  open("#tab=flame&range=0,1500000&focus=" + field("function"));
  EXPECT_THAT(frames(), Contains(StartsWith("100 parse ")));
}

using ServedPage = Page;
INSTANTIATE_TEST_SUITE_P(, ServedPage, testing::Values(Mode::kServed));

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

using SavedPage = Page;
INSTANTIATE_TEST_SUITE_P(, SavedPage, testing::Values(Mode::kSaved));

TEST_P(SavedPage, SaysWhatItLeftOutAndKeepsTheRestExact) {
  given(random_recording(9, 200));
  const reader::Selection selection(reader::open_trace(work.path("run")), {});
  const view::OneFile page = view::make_one_file(view::Index(selection), 800'000);
  url = "file://" + work.write("page.html", page.html);
  open("#sort=name");
  EXPECT_THAT(text("#notices"), HasSubstr("are summed up"));
  EXPECT_EQ(cells(".functions"), rows());

  // A range is that of the report with --min. Losses that are shorter than that are summed up too.
  ASSERT_GT(page.grain_ns, 0U);
  ASSERT_LT(page.grain_ns, 3000U);
  open("#sort=name&range=1000000,4000000");
  EXPECT_THAT(text("#caveat"), HasSubstr("counts only the calls of"));
  EXPECT_EQ(cells(".functions"),
            rows({"--from=1ms", "--to=4ms", "--min=" + std::to_string(page.grain_ns) + "ns"}));
}

TEST_P(SavedPage, HoldsNoSourceTextInAnyOfItsData) {
  given_the_example_server();
  open();
  const std::string data = browser.evaluate(R"(Promise.all(
      ['overview', 'status', 'sources', 'summary'].map((id) => new Response(
          new Blob([Uint8Array.from(atob(one('#data-' + id).text), (c) => c.charCodeAt(0))])
              .stream().pipeThrough(new DecompressionStream('deflate'))).text())))");
  EXPECT_THAT(data, HasSubstr("rotate_journal"));
  EXPECT_THAT(data + work.read("page.html"), Not(HasSubstr("slow_disk")));
}

TEST_P(SavedPage, TheFlameGraphsOwnPageZoomsAndSearches) {
  given(two_requests());
  url = "file://" + work.write("flame.svg", output("flame"));
  open("?s=lookup");
  EXPECT_EQ(browser.evaluate("one('#matched').textContent"), "matched 20.0%");
  browser.click("[data-name=lookup] rect");
  EXPECT_EQ(browser.evaluate("all('#frames g:not(.hidden)').map((frame) => frame.dataset.name)"),
            "all,main,serve,handle,lookup");
}

}  // namespace
}  // namespace ftrace::test
