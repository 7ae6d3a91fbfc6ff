// How quickly `ftrace view` answers the questions that its page asks, and in how much memory. The
// times are those of the server and of curl, without a browser's drawing.

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <bit>
#include <csignal>
#include <filesystem>
#include <random>

#include "test/bench/harness/trial.h"
#include "test/bench/sections/section.h"
#include "test/bench/tracers/ours.h"
#include "tool/system/files.h"

namespace ftrace::bench {
namespace {

constexpr double kMillisecond = 1e6;
// The timeline of a large window has this many cells across and rows down.
constexpr uint64_t kCells = 1000;
constexpr int kRows = 48;

// The viewer and the readers keep their cache in the benchmark's own folder.
Words own_cache() { return {"XDG_CACHE_HOME=" + std::filesystem::absolute("cache").string()}; }

class Viewer {
 public:
  explicit Viewer(const std::string& reader) : start_ns_(read_clock_ns(CLOCK_MONOTONIC)) {
    system::write_file("url", "");
    server_.emplace(Command{
        {"sh", "-c", R"(exec "$0" view "$1" --no-open >url)", reader, kOutputFile}, own_cache()});
    for (; !url_.ends_with('\n'); url_ = system::read_file("url")) {
      if (server_->has_ended()) throw std::runtime_error(server_->wait().err);
      usleep(1000);
    }
    url_.pop_back();
  }

  double elapsed_ms() const { return (read_clock_ns(CLOCK_MONOTONIC) - start_ns_) / kMillisecond; }

  // Returns the milliseconds that the answer took, and leaves it in the file "answer".
  double ask(const std::string& question) const {
    const Words curl = {"curl", "-fsS", "--noproxy", "*", "-o", "answer", "-w", "%{time_total}"};
    return 1000 * std::stod(run({curl + Words{url_ + question}}).out);
  }

  double ask_picture(uint64_t from, uint64_t width, const std::string& lanes) const {
    return ask(fmt::format("spans?from={}&to={}&grain={}&lanes={}", from, from + width,
                           std::bit_ceil(width / kCells + 1), lanes));
  }

  uint64_t ask_number(const std::string& question, const std::string& path) const {
    ask(question);
    return std::stoull(run({{"jq", path, "answer"}}).out);
  }

  // Asks as the page does, until the timeline has calls to draw.
  void await_first_picture(const std::string& lanes) const {
    const uint64_t end_ns = ask_number("overview", ".processes[0].end");
    do {
      ask("status");
      ask_picture(0, end_ns, lanes);
    } while (system::read_file("answer").find_first_of("123456789") == std::string::npos);
  }

  double stop_and_give_peak_mib() {
    kill(server_->pid(), SIGTERM);
    return server_->wait().peak_kib / 1024;
  }

 private:
  double start_ns_;
  std::optional<Child> server_;
  std::string url_;
};

// Zooms from the whole run down to 20 ns at three places, and pans at each step.
double slowest_zoom_ms(const Viewer& viewer, const std::string& lanes) {
  const uint64_t end_ns = viewer.ask_number("overview", ".processes[0].end");
  std::mt19937_64 random(1);
  double slowest = 0;
  for (uint64_t width = end_ns; width >= 20; width /= 2) {
    for (int place = 0; place < 3; place++) {
      slowest =
          std::max(slowest, viewer.ask_picture(random() % (end_ns - width + 1), width, lanes));
    }
  }
  return slowest;
}

std::string lanes_of(int first_thread, int threads, int first_row) {
  // The four rows of waits share one strip.
  const int rows = kRows / threads + (first_row == 0 ? 4 : 0);
  Words lanes;
  for (int i = 0; i < threads; i++) {
    lanes.push_back(fmt::format("{},{},{}", first_thread + i, first_row, rows));
  }
  return fmt::format("{}", fmt::join(lanes, ","));
}

void add_small(RatioTable& table, const std::string& reader, Tracer& tracer, int rounds) {
  tracer.time(kDuktape.requests_for(1e7));
  Samples opened_ms;
  for (int round = 0; round < rounds; round++) {
    const Viewer viewer(reader);
    viewer.await_first_picture(lanes_of(0, 1, 0));
    viewer.ask("summary");
    opened_ms.add(viewer.elapsed_ms());
  }
  table.add("10 million calls: index and table of functions / 0.5 s", opened_ms, 500, "ms",
            at_most(1));
}

void add_billion(RatioTable& table, const std::string& reader, Tracer& tracer) {
  if (std::filesystem::space(".").available < 10e9) {
    return table.add_skipped("a billion calls", "it needs 10 GB in TMPDIR");
  }
  tracer.time(kDuktape.requests_for(1e9));
  const std::string lanes = lanes_of(0, 1, 0);
  Viewer viewer(reader);
  viewer.await_first_picture(lanes);
  table.add("a billion calls: first picture / 2 s", viewer.elapsed_ms(), 2000, "ms", at_most(1));
  // This question waits for the index, and does nothing else.
  viewer.ask("calls?limit=0");
  table.add("a billion calls: index / 30 s", viewer.elapsed_ms() / 1000, 30, "s", at_most(1));
  viewer.ask("summary");
  table.add("a billion calls: index and table of functions / 30 s", viewer.elapsed_ms() / 1000, 30,
            "s", at_most(1));
  table.add("a billion calls: slowest zoom or pan / 100 ms", slowest_zoom_ms(viewer, lanes), 100,
            "ms", at_most(1));
  const uint64_t end_ns = viewer.ask_number("overview", ".processes[0].end");
  table.add("a billion calls: figures of the middle half / 1 s",
            viewer.ask(fmt::format("summary?from={}&to={}", end_ns / 4, end_ns / 4 * 3)), 1000,
            "ms", {});
  const uint64_t busiest = viewer.ask_number("summary", ".functions | max_by(.calls) | .name");
  table.add("a billion calls: slowest 100 calls of the busiest function / 1 s",
            viewer.ask(fmt::format("calls?function={}&limit=100", busiest)), 1000, "ms", {});
  table.add("a billion calls: memory / 1 GiB", viewer.stop_and_give_peak_mib(), 1024, "MiB",
            at_most(1));

  const auto report_ms = [&](const Words& flags) {
    const Command report = {Words{reader, "report", kOutputFile} + flags, own_cache(), Sink::kNull};
    return run(report).cost.wall_ns / kMillisecond;
  };
  table.add("a billion calls, once viewed: `ftrace report` of the last 1% / of all",
            report_ms({fmt::format("--from={}ns", end_ns / 100 * 99)}), report_ms({}), "ms",
            at_most(0.1));
}

void add_crowd(RatioTable& table, const std::string& reader, const std::string& figure,
               const Words& program, const std::string& lanes) {
  clear_output();
  run({program + Words{fmt::format("--ftrace-record={}", kOutputFile)}});
  const Viewer viewer(reader);
  viewer.ask("summary");
  table.add(figure + ": slowest zoom or pan / 100 ms", slowest_zoom_ms(viewer, lanes), 100, "ms",
            at_most(1));
}

}  // namespace

Section plan_viewing(Plan& plan) {
  std::vector<Figures> figures;
  const auto duktape = [&] {
    return trace_to_recording(plan, kDuktape, plan.program("duktape-sleds"));
  };
  if (plan.wants({"view", "small"})) {
    figures.emplace_back(
        [reader = plan.product("bin/ftrace"), tracer = duktape(),
         rounds = plan.rounds()](RatioTable& table) { add_small(table, reader, *tracer, rounds); });
  }
  if (plan.wants({"view", "billion"})) {
    figures.emplace_back([reader = plan.product("bin/ftrace"), tracer = duktape()](
                             RatioTable& table) { add_billion(table, reader, *tracer); });
  }
  if (plan.wants({"view", "crowd"})) {
    figures.emplace_back(
        [reader = plan.product("bin/ftrace"), crowd = plan.program("crowd")](RatioTable& table) {
          add_crowd(table, reader, "100 million calls in 1,000 threads",
                    {crowd, "1000", "10", "10000"}, lanes_of(500, 8, 0));
          add_crowd(table, reader, "100 million calls, 10,000 deep", {crowd, "1", "10000", "10000"},
                    lanes_of(0, 1, 9950));
        });
  }
  return ratio_section("Viewing a recording", figures);
}

}  // namespace ftrace::bench
