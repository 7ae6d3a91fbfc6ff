// Programs that were not rebuilt: how much of them is traced, and at what cost.

#include <fmt/format.h>

#include <filesystem>
#include <regex>

#include "test/bench/harness/trial.h"
#include "test/bench/sections/section.h"
#include "test/bench/tracers/ours.h"
#include "test/bench/tracers/peers.h"

namespace ftrace::bench {
namespace {

struct DebianBinary {
  std::string name;
  std::string path;
  Words brief_run;  // A command that loads it and does little, unless it is a library.
};

const DebianBinary kBinaries[] = {
    {"python3", "/usr/bin/python3", {"/usr/bin/python3", "-V"}},
    {"git", "/usr/bin/git", {"/usr/bin/git", "--version"}},
    {"bash", "/usr/bin/bash", {"/usr/bin/bash", "-c", ":"}},
    {"libstdc++", "/usr/lib/x86_64-linux-gnu/libstdc++.so.6", {}},
};

double count_of(const std::string& text, std::string_view part) {
  double count = 0;
  for (size_t at = 0; (at = text.find(part, at)) != std::string::npos; at++) count++;
  return count;
}

double number_after(const std::string& text, const std::string& pattern) {
  std::smatch match;
  return std::regex_search(text, match, std::regex(pattern + " *([0-9]+)")) ? std::stod(match[1])
                                                                            : 0;
}

// uftrace fails if it has patched nothing, so its exit status is ignored.
double patched_by_uftrace(const DebianBinary& binary) {
  const Words record = {"uftrace", "record", "-v", "-P", ".", "--no-libcall", "-d", kOutputFile};
  const Words quietly = {"sh", "-c", "\"$@\" 2>&1 || :", "sh"};
  return number_after(run({quietly + record + binary.brief_run}).out, "patched:");
}

void add_shares(const std::string& tool, const DebianBinary& binary, RatioTable& table) {
  const std::string list = run({{tool, "functions", binary.path, "--format=json"}}).out;
  const double all = count_of(list, "\"traced\":");
  const auto add = [&](const std::string& what, double count, std::optional<Target> target) {
    table.add(fmt::format("{}: {} / all", binary.name, what), count, all, "functions", target);
  };
  add("ftrace, entry and every exit", count_of(list, R"("traced": "full")"), at_least(0.995));
  if (system::find_programs("uftrace").empty()) {
    table.add_skipped(binary.name + ": `uftrace -P .`", "uftrace is not installed");
  } else {
    add("`uftrace -P .`", patched_by_uftrace(binary), {});
  }
  add("uprobes, by name", all - count_of(list, R"("symbol": null)"), {});
}

void add_planning(const std::string& tool, const DebianBinary& binary, int round_count,
                  RatioTable& table) {
  const double megabytes = number_after(run({{"size", "-A", binary.path}}).out, "\n\\.text") / 1e6;
  Rounds rounds;
  const Trial& planning = rounds.add([&] {
    clear_output();
    return run({{tool, "plan", binary.path,
                 "--cache=" + std::filesystem::absolute(kOutputFile).string()}})
        .cost;
  });
  rounds.run((round_count + 2) / 3);
  table.add(fmt::format("planning {}, for each MB of text / 100 ms", binary.name),
            planning.cpu_ns / (1e6 * megabytes), 100, "CPU ms", at_most(1));
}

void add_start(const std::string& tool, const DebianBinary& binary, int round_count,
               RatioTable& table) {
  const Words traced = Words{tool, "run", record_flag(), "--"} + binary.brief_run;
  clear_output();
  run({traced});
  if (run({{tool, "report", kOutputFile, "--format=csv"}}).out.size() < 200) {
    throw std::runtime_error(binary.name + " was not traced");
  }
  Rounds rounds;
  const Trial& on = rounds.add([&] {
    clear_output();
    return run({traced}).cost;
  });
  const Trial& off = rounds.add(Command{binary.brief_run});
  rounds.run(3 * round_count);
  table.add(fmt::format("`ftrace run` delays {}, with its plan cached / 10 ms", binary.name),
            (on.wall_ns - off.wall_ns) / 1e6, 10, "wall ms", at_most(1));
}

Figures plan_binaries(Plan& plan, const std::string& tag) {
  return [tag, tool = plan.product("bin/ftrace"), rounds = plan.rounds()](RatioTable& table) {
    for (const DebianBinary& binary : kBinaries) {
      if (binary.brief_run.empty() && tag != "planning") continue;
      if (!std::filesystem::exists(binary.path)) {
        table.add_skipped(binary.name, "it is not installed");
      } else if (tag == "share") {
        add_shares(tool, binary, table);
      } else {
        (tag == "planning" ? add_planning : add_start)(tool, binary, rounds, table);
      }
    }
  };
}

// Each figure is what a tracer adds to a call of the plain program.
class CallCosts {
 public:
  CallCosts(Plan& plan, const Workload& workload)
      : workload_(workload), plain_(plan.program(workload.name + "-plain")) {
    const std::string rebuilt = plan.program(workload.name + "-sleds");
    const auto log = [&](auto& program) { return trace_to_log(workload, program, Sink::kNull); };
    const auto record = [&](auto& program) { return trace_to_recording(plan, workload, program); };
    pairs_ = {{"log to /dev/null", log(rebuilt), under_ftrace_run(plan, log(plain_))},
              {"recording", record(rebuilt), under_ftrace_run(plan, record(plain_))}};
    add_peer(plan, "`uftrace -P .`", trace_with_uftrace_patching);
    add_peer(plan, "uprobes, counting entries", trace_with_uprobes);
  }

  void measure(int round_count, RatioTable& table) const {
    Rounds rounds;
    const Trial& baseline = rounds.add([&] {
      const auto time = [&](long size) {
        return run({Words{plain_} + workload_.arguments(size)}).cost;
      };
      return cost_per_unit(time, workload_.requests_for(kOurCalls));
    });
    const auto enter = [&](const TracerPointer& tracer, double calls, bool is_beside) {
      const long requests = workload_.requests_for(calls);
      const double calls_per_request = tracer->verify(requests).calls;
      const auto time = [=] {
        return cost_per_unit([&](long size) { return tracer->time(size); }, requests);
      };
      const Trial& trial = is_beside ? rounds.add_beside(time) : rounds.add(time);
      return
          [=, &trial, &baseline] { return (trial.cpu_ns - baseline.cpu_ns) / calls_per_request; };
    };
    std::vector<std::function<Samples()>> ours;
    for (const Pair& pair : pairs_) {
      ours.emplace_back(enter(pair.rebuilt, kOurCalls, false));
      ours.emplace_back(enter(pair.planned, kOurCalls, true));
    }
    std::vector<std::pair<std::string, std::function<Samples()>>> theirs;
    for (const Peer& peer : peers_) {
      const std::string figure = fmt::format("{}: {} / our recording", workload_.title, peer.label);
      try {
        if (peer.tracer == nullptr) throw std::runtime_error(peer.absence);
        theirs.emplace_back(figure, enter(peer.tracer, kPeersCalls, false));
      } catch (const std::runtime_error& error) {
        table.add_skipped(figure, error.what());
      }
    }
    rounds.run(round_count);
    for (size_t i = 0; i < pairs_.size(); i++) {
      table.add(
          fmt::format("{}, {}: not rebuilt / (rebuilt + 3 ns)", workload_.title, pairs_[i].label),
          ours[2 * i + 1](), ours[2 * i]() + 3.0, "ns a call", at_most(1));
    }
    for (const auto& [figure, cost] : theirs)
      table.add(figure, cost(), ours.back()(), "ns a call", {});
  }

 private:
  static constexpr double kOurCalls = 3e6;
  static constexpr double kPeersCalls = 3e5;

  struct Pair {
    std::string label;
    TracerPointer rebuilt;
    TracerPointer planned;
  };
  struct Peer {
    std::string label;
    TracerPointer tracer;
    std::string absence;
  };

  void add_peer(Plan& plan, const std::string& label,
                TracerPointer (*make)(Plan&, const Workload&)) {
    try {
      peers_.push_back({label, make(plan, workload_), ""});
    } catch (const Unavailable& missing) {
      peers_.push_back({label, nullptr, missing.reason});
    }
  }

  const Workload& workload_;
  std::string plain_;
  std::vector<Pair> pairs_;
  std::vector<Peer> peers_;
};

}  // namespace

Section plan_unrebuilt(Plan& plan) {
  std::vector<Figures> figures;
  for (const char* tag : {"share", "planning", "cached"}) {
    if (plan.wants({"unrebuilt", tag})) figures.push_back(plan_binaries(plan, tag));
  }
  for (const Workload* workload : {&kRecursion, &kDuktape}) {
    if (!plan.wants({"unrebuilt", "cost", workload->name})) continue;
    figures.emplace_back([costs = CallCosts(plan, *workload), rounds = plan.rounds()](
                             RatioTable& table) { costs.measure(rounds, table); });
  }
  if (!figures.empty()) plan.product("lib/ftrace/libftrace.so");
  return ratio_section("Programs that were not rebuilt", figures);
}

}  // namespace ftrace::bench
