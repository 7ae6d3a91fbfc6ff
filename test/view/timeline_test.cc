// The page's timeline: what it draws, and moving about in it.

#include "test/view/page_test.h"

namespace ftrace::test {
namespace {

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
  EXPECT_EQ(frames().back(), "9 sleep 980000");
  EXPECT_THAT(text("#flame"), HasSubstr("9,992 levels of recursion"));

  open("#search=server 600");
  browser.press("n");
  EXPECT_EQ(field("thread"), "500");
  const double height = number("one('#threads-height').offsetHeight");
  EXPECT_NEAR(number("one('#threads').scrollTop") / height, 0.5, 0.05);
  browser.press("c");
  EXPECT_LT(number("one('#threads-height').offsetHeight"), height);
}

}  // namespace
}  // namespace ftrace::test
