// What is particular to a page that needs no server.

#include "test/view/page_test.h"
#include "tool/reader/trace/open_trace.h"
#include "tool/view/serve/one_file.h"

namespace ftrace::test {
namespace {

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
