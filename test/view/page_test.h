// The fixture of the tests that drive the page in Chromium, from the server and from a saved file.
// Any message in the console fails a test, and so does a request to anywhere else.
#pragma once

#include "test/view/browser.h"
#include "test/view/view_test.h"

namespace ftrace::test {

using testing::ContainsRegex;
using testing::Each;
using testing::IsEmpty;
using testing::MatchesRegex;
using testing::StartsWith;

inline constexpr uint64_t kSlowStart = 701'000;
inline constexpr uint64_t kSlowNs = 500'000;
inline constexpr uint64_t kEnd = 2'000'000;

// The first thread handles 1,000 requests of 500 ns, but number 700 sleeps. The second is in lookup
// meanwhile, loses some calls later, and never returns from worker.
inline Recording one_slow_request() {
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
inline constexpr double kMarkerY = 31;
inline constexpr double kHandleY = 85;
inline constexpr double kGapY = 149;
inline constexpr double kWorkerY = 167;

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

}  // namespace ftrace::test
