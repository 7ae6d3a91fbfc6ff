// What each tracer adds to a call, beside the floors.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <climits>
#include <cmath>
#include <map>

#include "test/bench/harness/floors.h"
#include "test/bench/harness/trial.h"
#include "test/bench/sections/call_rows.h"
#include "test/bench/sections/section.h"

namespace ftrace::bench {
namespace {

constexpr double kBaselineCalls = 5e6;
// A floor is the cheapest of these sizes of write. Which that is depends on the kernel.
constexpr long kWriteBytes[] = {PIPE_BUF, 32 << 10, 256 << 10};

// A trial whose unit is a request or a byte, and how to turn it into nanoseconds a call.
struct PerCall {
  const Trial* trial;
  const Trial* baseline;  // or null
  double calls_per_unit;

  Samples of(Samples Trial::*time) const {
    return (trial->*time - (baseline != nullptr ? baseline->*time : 0.0)) / calls_per_unit;
  }
  Samples cpu_ns() const { return of(&Trial::cpu_ns); }
  Samples wall_ns() const { return of(&Trial::wall_ns); }
};

struct Line {
  CallRow row;
  std::optional<PerCall> cost = {};
  Tally request = {};
  std::optional<PerCall> released_cost = {};
};

struct Floors {
  const Trial& tsc;
  const Trial& vdso;
  const Trial& cycle;
};

// One workload's rows, from verifying them to their tables.
class Sheet {
 public:
  Sheet(Plan& plan, const Workload& workload)
      : workload_(workload),
        rows_(plan_call_rows(plan, workload)),
        plain_write_(plan.program("plain_write")),
        release_(plan.release()) {}

  bool empty() const { return rows_.empty(); }

  void enter(Rounds& rounds) {
    for (const CallRow& row : rows_) {
      show_progress(fmt::format("counting the calls of {}: {}", workload_.title, row.label));
      const Line line = lines_.emplace_back(enter_row(row, rounds));
      if (row.name() == "file" || row.name() == "record") {
        enter_write(line, Sink::kFile, rounds);
      } else if (row.name() == "pipe") {
        enter_write(line, Sink::kPipe, rounds);
      } else if (row.name().starts_with("sync")) {
        enter_write(line, Sink::kNull, rounds);
      }
    }
  }

  std::string cost_table(const Floors& floors) const {
    const Trial& tsc = floors.tsc;
    Table table(
        "Time added to each call: " + workload_.title,
        {"Tracer", "CPU ns:", "Wall ns:", "Bytes:", "Calls a request:", "TSC reads:", "Target"});
    table.add(
        {"floor: one TSC read", samples_text(tsc.cpu_ns), samples_text(tsc.wall_ns), "", "", "1"});
    table.add({"floor: one vDSO read", samples_text(floors.vdso.cpu_ns),
               samples_text(floors.vdso.wall_ns), "", "",
               samples_text(floors.vdso.cpu_ns / tsc.cpu_ns)});
    for (const auto& [row, cost, request, released_cost] : lines_) {
      if (!cost) {
        table.add({row.label, "", "", "", "", "", skipped_text(row.skipped)});
        continue;
      }
      const Samples reads = cost->cpu_ns() / tsc.cpu_ns;
      Words verdicts;
      for (const double most : row.most_tsc_reads) {
        verdicts.push_back(verdict_text(reads, at_most(most)));
      }
      table.add({row.label, samples_text(cost->cpu_ns()), samples_text(cost->wall_ns()),
                 request.bytes > 0 ? fmt::format("{:.0f}", request.bytes / request.calls) : "",
                 request.calls > 0 ? number_text(request.calls) : "", samples_text(reads),
                 fmt::format("{}", fmt::join(verdicts, "; "))});
    }
    return table.markdown();
  }

  std::string ratio_table(const Floors& floors) const {
    RatioTable table("CPU time a call, compared: " + workload_.title);
    // `against` names rows to add up. A figure is left out unless all of its rows were measured.
    const auto compare = [&](const std::string& figure, const std::string& name,
                             const Words& against, std::optional<Target> target) {
      const std::optional<Samples> measured = cpu_of({name});
      const std::optional<Samples> sum = cpu_of(against);
      if (measured && sum) table.add(figure, *measured, *sum, "ns", target);
    };
    compare("log: two threads / one", "threads", {"null"}, at_most(1));
    compare("`--ftrace-sync`, mini libc / a bare write", "sync-mini", {"sync-mini-write"},
            at_most(1.5));
    compare("`--ftrace-sync`, glibc / a bare write", "sync", {"sync-write"}, at_most(2.5));
    compare("the same with `--ftrace-out`", "sync-out", {"sync-out-write"}, at_most(2.5));
    compare("log: file / (/dev/null + plain write)", "file", {"null", "file-write"}, at_most(1.25));
    compare("log: pipe / (/dev/null + plain write)", "pipe", {"null", "pipe-write"}, at_most(1.25));
    if (const std::optional<Samples> record = cpu_of({"record"})) {
      table.add("recording / one cycle of the core", *record, floors.cycle.cpu_ns, "ns",
                at_most(100));
    }
    if (const std::optional<Samples> log = cpu_of({"vdso"})) {
      table.add("(log on the vDSO clock - one vDSO read) / one TSC read", *log - floors.vdso.cpu_ns,
                floors.tsc.cpu_ns, "ns", at_most(1.5));
    }
    if (const std::optional<Samples> record = cpu_of({"record-vdso"})) {
      table.add("(recording on the vDSO clock - two vDSO reads) / one TSC read",
                *record - floors.vdso.cpu_ns * 2.0, floors.tsc.cpu_ns, "ns", {});
    }
    for (const CallRow& row : rows_) {
      if (!row.is_peer() || row.name() == "uprobes") continue;
      compare(row.label + " / our recording", row.name(), {"record"}, at_least(5));
    }
    return table.markdown();
  }

  std::string release_table() const {
    RatioTable table("CPU time a call, today against the latest release: " + workload_.title);
    for (const auto& [row, cost, request, released_cost] : lines_) {
      if (cost && released_cost) {
        table.add(row.label + " / " + release_, cost->cpu_ns(), released_cost->cpu_ns(), "ns",
                  at_most(1.05));
      } else if (row.tracer && row.is_single_output()) {
        table.add_skipped(row.label, "this checkout's history lacks the release");
      }
    }
    return table.markdown();
  }

  Panel panel(const Trial& tsc) const {
    Panel panel = {workload_.title, {{"floor: one TSC read", Bar::Kind::kFloor, tsc.cpu_ns}}};
    for (const Line& line : lines_) {
      if (!line.cost || !line.row.charted) continue;
      const bool is_peer = line.row.is_peer();
      panel.bars.push_back({(is_peer ? "" : "ftrace: ") + line.row.label,
                            is_peer ? Bar::Kind::kPeer : Bar::Kind::kOurs, line.cost->cpu_ns()});
    }
    return panel;
  }

 private:
  // A peer that fails is skipped. A failure of ours ends the run.
  Line enter_row(const CallRow& row, Rounds& rounds) {
    Line line = {row};
    if (!row.tracer) return line;
    const long requests = workload_.requests_for(row.calls);
    try {
      line.request = row.tracer->verify(requests);
    } catch (const std::runtime_error& error) {
      if (!row.is_peer()) throw std::runtime_error(row.label + ": " + error.what());
      line.row.skipped = error.what();
      return line;
    }
    const auto timing = [requests](const TracerPointer& tracer) {
      return [=] { return cost_per_unit([&](long size) { return tracer->time(size); }, requests); };
    };
    const Trial* baseline = &baseline_of(row.baseline, rounds);
    line.cost = {&rounds.add(timing(row.tracer)), baseline, line.request.calls};
    if (row.released) {
      const double calls = row.released->verify(requests).calls;
      line.released_cost = {&rounds.add_beside(timing(row.released)), baseline, calls};
    }
    return line;
  }

  const Trial& baseline_of(const std::string& program, Rounds& rounds) {
    const Trial*& trial = baselines_[program];
    if (trial == nullptr) {
      trial = &rounds.add([this, program] {
        const auto time = [&](long size) {
          return run({Words{program} + workload_.arguments(size)}).cost;
        };
        return cost_per_unit(time, workload_.requests_for(kBaselineCalls));
      });
    }
    return *trial;
  }

  // The floor under `line`: a program that only writes as many bytes, to /dev/null a line at a
  // time.
  void enter_write(const Line& line, Sink sink, Rounds& rounds) {
    const double bytes_per_call = line.request.bytes / line.request.calls;
    std::vector<long> chunks(std::begin(kWriteBytes), std::end(kWriteBytes));
    if (sink == Sink::kNull) chunks = {std::lround(bytes_per_call)};
    const auto time = [this, sink, chunks](long bytes) {
      std::vector<Cost> costs;
      for (const long chunk : chunks) {
        clear_output();
        const Words words = {plain_write_, std::to_string(bytes), std::to_string(chunk)};
        costs.push_back(run({.words = words, .err = sink}).cost);
      }
      return std::ranges::min(costs, {}, &Cost::cpu_ns);
    };
    const long bytes = bytes_per_call * line.row.calls;
    const Trial& trial = rounds.add([=] { return cost_per_unit(time, bytes); });
    lines_.push_back({{{line.row.name() + "-write"}, "floor: a plain write of that"},
                      PerCall{&trial, nullptr, 1 / bytes_per_call}});
  }

  std::optional<Samples> cpu_of(const Words& names) const {
    Samples sum = 0.0;
    for (const std::string& name : names) {
      const auto line = std::find_if(lines_.begin(), lines_.end(),
                                     [&](const Line& each) { return each.row.name() == name; });
      if (line == lines_.end()) return {};
      const std::optional<PerCall>& cost = line->cost;
      if (!cost) return {};
      sum = sum + cost->cpu_ns();
    }
    return sum;
  }

  const Workload& workload_;
  std::vector<CallRow> rows_;
  std::string plain_write_;
  std::string release_;
  std::vector<Line> lines_;
  std::map<std::string, const Trial*> baselines_;
};

Results measure(Sheet& sheet, int round_count) {
  Rounds rounds;
  const Floors floors = {rounds.add(time_tsc_read), rounds.add_beside(time_vdso_read),
                         rounds.add(time_cycle)};
  sheet.enter(rounds);
  rounds.run(round_count);
  return {sheet.cost_table(floors) + sheet.ratio_table(floors) + sheet.release_table(),
          {sheet.panel(floors.tsc)}};
}

}  // namespace

Section plan_call_cost(Plan& plan, const Workload& workload) {
  return [sheet = Sheet(plan, workload), rounds = plan.rounds()]() mutable {
    return sheet.empty() ? Results() : measure(sheet, rounds);
  };
}

}  // namespace ftrace::bench
