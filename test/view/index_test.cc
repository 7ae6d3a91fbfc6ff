// The index and its queries, against a plain pass over the same recording.

#include <map>
#include <tuple>

#include "test/reader/valued.h"
#include "test/view/view_test.h"
#include "tool/reader/trace/open_trace.h"
#include "tool/view/query/calls.h"
#include "tool/view/query/digest.h"
#include "tool/view/query/search.h"
#include "tool/view/query/spans.h"
#include "tool/view/query/summaries.h"
#include "tool/view/serve/one_file.h"

namespace ftrace::test {
namespace {

using view::Call;

// The thread, depth, start, end, duration, self time and name of a call.
using Facts = std::tuple<uint32_t, uint32_t, uint64_t, uint64_t, uint64_t, uint64_t, uint32_t>;

Facts facts_of(const Call& call) {
  return {call.thread,        call.depth,   call.start_ns, call.end_ns,
          call.duration_ns(), call.self_ns, call.name};
}

struct EveryCall final : reader::CallSink {
  void enter(const reader::Frame& /*frame*/) override {
    inner_ns.push_back(0);
    waits_before.push_back(waits);
  }

  void leave(const reader::Frame& frame, uint64_t end_ns, reader::Exit exit) override {
    const uint64_t self_ns = end_ns - frame.start_ns - inner_ns.back();
    inner_ns.pop_back();
    inner_ns.back() += end_ns - frame.start_ns;
    calls.push_back({thread, static_cast<uint32_t>(inner_ns.size() - 1), frame.start_ns, end_ns,
                     self_ns, frame.name, view::flags_of(frame.origin, exit)});
    waits_of_calls.push_back(waits.since(waits_before.back()));
    calls.back().left_out_ns = waits_of_calls.back().left_out_ns;
    waits_before.pop_back();
  }

  void mark(const reader::Marker& marker) override {
    markers[{marker.time_ns, thread, view::kMarkerRow}] = view::label_of(marker);
  }

  void gap(const reader::Gap& gap) override { inner_ns.back() += gap.end_ns - gap.start_ns; }

  void wait(const reader::Wait& wait) override {
    inner_ns.back() += wait.left_out_ns();
    waits.add(wait);
  }

  view::WaitTotals waits;
  std::vector<view::WaitTotals> waits_before;
  std::vector<view::WaitTotals> waits_of_calls;
  uint32_t thread = 0;
  std::vector<uint64_t> inner_ns = {0};
  std::vector<Call> calls;
  std::map<view::Place, std::string> markers;
};

struct Setting {
  const char* name;
  uint64_t memory_bytes;
  const char* skip;
  int blocks;
  reader::TimeBasis basis = reader::TimeBasis::kWall;
};

class Indexed : public ViewTest, public testing::WithParamInterface<Setting> {
 protected:
  void SetUp() override {
    given(random_recording(7, GetParam().blocks));
    reader::Filters filters;
    filters.basis = GetParam().basis;
    if (GetParam().skip != nullptr) filters.skip = {GetParam().skip};
    selection = std::make_unique<reader::Selection>(reader::open_trace(work.path("run")), filters);
    index = std::make_unique<view::Index>(*selection, GetParam().memory_bytes);
    for (const reader::Thread* thread : selection->threads()) {
      selection->play(*thread, plain);
      plain.thread++;
    }
    index->await();
    ASSERT_GT(index->threads()[0].chunks.size(), 2U);
    end_ns = index->threads()[0].chunks.back().end_ns;
  }

  Lines rows_of(const view::Summary& summary) const {
    Lines lines;
    for (const view::FunctionFigures& function : summary.functions) {
      if (!function.seen) continue;
      std::string line(selection->name(function.name));
      const reader::Distribution& durations = function.durations;
      for (const uint64_t figure :
           {function.calls, function.total_ns, function.self_ns, durations.percentile(50),
            durations.percentile(99), durations.max()}) {
        line += "," + std::to_string(figure);
      }
      lines.push_back(line);
    }
    std::ranges::sort(lines);
    return lines;
  }

  std::unique_ptr<reader::Selection> selection;
  std::unique_ptr<view::Index> index;
  EveryCall plain;
  uint64_t end_ns = 0;
  std::mt19937 random{1};
};

INSTANTIATE_TEST_SUITE_P(
    , Indexed,
    testing::Values(Setting{"SmallChunks", view::Index::kDefaultMemoryBytes, nullptr, 40},
                    Setting{"LittleMemory", 30'000, nullptr, 40},
                    Setting{"CpuTime", view::Index::kDefaultMemoryBytes, nullptr, 40,
                            reader::TimeBasis::kCpu},
                    Setting{"Filtered", view::Index::kDefaultMemoryBytes, "handle", 200}),
    [](const auto& setting) { return setting.param.name; });

TEST_P(Indexed, ARangeSumsUpAsTheReportDoes) {
  view::Summaries summaries(*index, 6000);
  const auto& chunks = index->threads()[0].chunks;
  for (int i = 0; i < 24; i++) {
    // Two in three ranges have their edges exactly on events, and half of those between chunks.
    const auto edge = [&] {
      const Call& call = plain.calls[random() % plain.calls.size()];
      if (i % 3 == 0) return random() % 2 == 0 ? call.start_ns : call.end_ns;
      return i % 3 == 1 ? chunks[random() % chunks.size()].end_ns : random() % end_ns;
    };
    const auto [from, to] = std::minmax({edge(), edge()});
    if (from == to) continue;
    Arguments flags = {"--from=" + std::to_string(from) + "ns",
                       "--to=" + std::to_string(to) + "ns"};
    if (GetParam().skip != nullptr) flags.push_back(std::string("--skip=") + GetParam().skip);
    if (GetParam().basis == reader::TimeBasis::kCpu) flags.emplace_back("--time=cpu");
    EXPECT_EQ(rows_of(summaries.of({from, to})), rows(flags)) << from << " to " << to;
  }
}

TEST_P(Indexed, NoCallIsDroppedAtAnyGrainOrBudget) {
  std::map<std::pair<uint32_t, uint32_t>, std::pair<uint64_t, uint64_t>> expected;
  for (const Call& call : plain.calls) {
    expected[{call.thread, call.depth}].first++;
    expected[{call.thread, call.depth}].second += call.duration_ns();
  }
  for (const uint64_t grain : {0, 1, 64, 4096, 1 << 18, 1 << 30}) {
    for (const uint64_t budget : {uint64_t{0}, uint64_t{20'000}, UINT64_MAX}) {
      const view::Picture picture = view::find_spans(
          *index, {{{0, 0, 99}, {1, 0, 99}, {2, 0, 99}}, 0, UINT64_MAX, grain, budget});
      decltype(expected) found;
      uint64_t markers = 0;
      uint64_t blocked_ns = 0;
      for (uint32_t thread = 0; thread < 3; thread++) {
        const auto& rows = picture.lanes[thread];
        for (const view::Span& span : rows[view::kMarkerRow]) markers += span.calls;
        for (const view::Span& span : rows[view::row_of(reader::WaitKind::kBlocked)])
          blocked_ns += span.busy_ns;
        for (uint32_t row = view::kFirstCallRow; row < rows.size(); row++) {
          uint64_t last_ns = 0;
          for (const view::Span& span : rows[row]) {
            ASSERT_GE(span.start_ns, std::exchange(last_ns, span.end_ns));
            ASSERT_TRUE(span.calls == 1 || picture.is_coarse ||
                        span.end_ns - span.start_ns < 2 * grain);
            found[{thread, row - view::kFirstCallRow}].first += span.calls;
            found[{thread, row - view::kFirstCallRow}].second += span.busy_ns;
          }
        }
      }
      EXPECT_EQ(found, expected) << "grain " << grain << ", budget " << budget;
      EXPECT_EQ(markers, plain.markers.size());
      EXPECT_EQ(blocked_ns, plain.waits.waits.blocked_ns);
    }
  }
}

TEST_P(Indexed, TheActivityCountsEachCallWhereItBegan) {
  const view::Activity& activity = index->activity();
  std::vector<uint64_t> expected(view::Activity::kCells);
  for (const Call& call : plain.calls) {
    expected.at((call.start_ns - activity.from_ns()) / activity.cell_ns())++;
  }
  EXPECT_EQ(activity.calls(), expected);
}

TEST_P(Indexed, AnyCallIsFoundWithItsCallersAndItsWaits) {
  for (int i = 0; i < 300; i++) {
    auto call = plain.calls.begin() + random() % plain.calls.size();
    const view::CallDetail detail =
        view::describe_call(*index, call->thread, call->start_ns, call->depth);
    ASSERT_EQ(detail.stack.size(), call->depth + 1);
    const auto figures = [](const view::WaitTotals& sum) {
      return std::tuple(sum.waits.blocked_ns, sum.waits.preempted_ns, sum.waits.unmeasured_ns,
                        sum.waits.faults, sum.tracer_ns);
    };
    ASSERT_EQ(figures(detail.waits.value()),
              figures(plain.waits_of_calls[call - plain.calls.begin()]));
    for (const Call& found : detail.stack) {
      while (call->depth != found.depth) ++call;
      ASSERT_EQ(facts_of(found), facts_of(*call));
      ASSERT_EQ(found.flags, call->flags);
    }
  }
}

TEST_P(Indexed, EachBinOfAHistogramLeadsToItsVeryCalls) {
  const uint64_t from = end_ns / 5;
  const uint64_t to = end_ns / 2;
  const view::Summary summary = view::Summaries(*index).of({from, to});
  const reader::NameId name = *selection->trace().symbols.find("parse");
  const auto parse = std::ranges::find(summary.functions, name, &view::FunctionFigures::name);
  uint64_t binned = 0;
  for (const view::Bin& bin : view::bins_of(parse->durations)) {
    const view::CallQuery query = {name, {from, to}, bin.at_least_ns, bin.below_ns, SIZE_MAX};
    EXPECT_EQ(view::find_calls(*index, query).size(), bin.calls) << bin.at_least_ns;
    binned += bin.calls;
  }
  EXPECT_EQ(binned, parse->calls);

  std::erase_if(plain.calls, [&](const Call& call) { return call.name != name; });
  std::ranges::sort(plain.calls, std::greater(), &Call::duration_ns);
  const std::vector<view::FoundCall> slowest =
      view::find_calls(*index, {.function = name, .limit = 10});
  ASSERT_EQ(slowest.size(), 10U);
  for (size_t i = 0; i < 10; i++) EXPECT_EQ(facts_of(slowest[i]), facts_of(plain.calls[i]));
}

TEST_P(Indexed, SearchStepsThroughEveryMatchBothWays) {
  for (const char* query : {"MAI", "req*t 12"}) {
    std::vector<view::Place> expected;
    for (const Call& call : plain.calls) {
      if (query[0] == 'M' && selection->name(call.name) == "main") {
        expected.push_back({call.start_ns, call.thread, view::kFirstCallRow + call.depth});
      }
    }
    for (const auto& [place, text] : plain.markers) {
      if (query[0] == 'r' && text.starts_with("request 12")) expected.push_back(place);
    }
    std::ranges::sort(expected);
    ASSERT_GE(expected.size(), 3U);
    view::Place from;
    for (size_t i = 0; i < std::min<size_t>(expected.size(), 50); i++) {
      ASSERT_TRUE(view::search(*index, query, from, false) == expected[i]) << query << i;
      const std::optional<view::Place> before = view::search(*index, query, expected[i], true);
      ASSERT_TRUE(i == 0 ? !before : before == expected[i - 1]) << query << i;
      from = expected[i];
      from.row++;
    }
  }
  EXPECT_FALSE(view::search(*index, "nothing", {}, false));
}

TEST_P(Indexed, ASavedPageKeepsWithinItsSizeAndUsesMostOfIt) {
  const view::OneFile whole = view::make_one_file(*index);
  EXPECT_EQ(whole.grain_ns, 0U);
  const size_t limit = whole.html.size() - 40'000;
  const view::OneFile cut = view::make_one_file(*index, limit);
  EXPECT_GT(cut.grain_ns, 0U);
  EXPECT_LE(cut.html.size(), limit);
  EXPECT_GT(cut.html.size(), limit * 3 / 4);
}

using SavedValues = ViewTest;

TEST_F(SavedValues, AreThoseOfTheLongestCallsIfNotAllFit) {
  std::mt19937_64 random(1);
  Events events;
  for (uint64_t i = 0; i < 10'000; i++) {
    arguments(events.enter(kRequest, 1000 * i),
              string_datum(std::to_string(random()) + std::to_string(random())));
    events.exit(1000 * i + (i % 100 == 0 ? 900 : 100));
  }
  given(with_values(events));
  const reader::Selection selection(reader::open_trace(work.path("run")), {});
  const view::Index index(selection);
  const view::OneFile whole = view::make_one_file(index);
  EXPECT_EQ(whole.values_from_ns, 0U);
  const view::OneFile cut = view::make_one_file(index, whole.html.size() - 50'000);
  EXPECT_LE(cut.html.size(), whole.html.size() - 50'000);
  EXPECT_EQ(cut.grain_ns, 0U);
  EXPECT_EQ(cut.values_from_ns, 128U);
}

using Cache = ViewTest;

TEST_F(Cache, AWindowIsReadFromANearbyPlaceOnceTheFileWasViewed) {
  given(random_recording(3, 2000));
  const std::string window = " --from=45ms --to=+2ms ";
  const auto bytes_decoded = [&] {
    const std::string calls =
        "strace -o reads -e pread64 ftrace report run" + window + ">/dev/null";
    return std::stod(shell(calls + "; awk '{sum += $NF} END {print sum}' reads").out);
  };
  const std::string commands =
      "for filter in '' --min=1us --under=parse --skip=main; do for command "
      "in report tree log calls; do ftrace $command run $filter" +
      window + "2>&1; done; done";
  const std::string without_places = shell(commands).out;
  const double before = bytes_decoded();
  ASSERT_EQ(ftrace("view", {"-o", "page.html"}).exit_code, 0);
  // Finding the blocks reads all of this file, as its blocks are so small. That leaves the events.
  const auto blocks = static_cast<double>(std::filesystem::file_size(work.path("run")));
  EXPECT_LT(bytes_decoded() - blocks, (before - blocks) / 2);
  EXPECT_TRUE(shell(commands).out == without_places);

  shell("truncate --size=-8 cache/ftrace/*.places");
  EXPECT_TRUE(shell(commands).out == without_places);
}

TEST_F(Cache, APlaceHasTheValuesOfItsOpenCalls) {
  Events first;
  Recording recording = with_values(arguments(first.enter(kRequest, 0), string_datum("a")));
  for (uint64_t sequence = 2; sequence <= 30; sequence++) {
    Events events(sequence * 100'000);
    for (uint64_t i = 0, now = events.start(); i < 5000; i++, now += 10)
      events.call(kParse, now, now + 5);
    if (sequence == 30) result(events, 4).exit(4'000'000);
    recording.events(events, {.sequence = sequence});
  }
  given(recording);
  ASSERT_EQ(ftrace("view", {"-o", "page.html"}).exit_code, 0);
  ASSERT_FALSE(std::filesystem::is_empty(work.path("cache/ftrace")));
  EXPECT_THAT(output("tree", {"--from=3ms", "--where=request:key==a"}),
              HasSubstr("request(key=\"a\", mode=?) = 4"));
}

TEST_F(Cache, PlacesAreNotUsedForAFileThatWasRewritten) {
  given(random_recording(3, 1000));
  ASSERT_EQ(ftrace("view", {"-o", "page.html"}).exit_code, 0);
  ASSERT_FALSE(std::filesystem::is_empty(work.path("cache/ftrace")));
  given(random_recording(4, 1000));
  const Lines with_old_places = rows({"--from=30ms"});
  std::filesystem::remove_all(work.path("cache"));
  EXPECT_EQ(with_old_places, rows({"--from=30ms"}));
}

}  // namespace
}  // namespace ftrace::test
