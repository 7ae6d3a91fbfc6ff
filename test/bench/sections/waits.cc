// What it costs to tell running from waiting: each output against itself with --ftrace-waits=off.

#include "test/bench/harness/trial.h"
#include "test/bench/sections/section.h"
#include "test/bench/tracers/ours.h"
#include "test/bench/tracers/tracer.h"

namespace ftrace::bench {
namespace {

constexpr double kCalls = 3e6;
constexpr char kSleeps[] = "1000";

struct Output {
  std::string label;
  Words flags;
};

// `command` is the program with its arguments. A program that `sleeps` uses little CPU time, so its
// wall time is compared.
Figures plan_waits(const Plan& plan, const std::string& title, const Words& command, bool sleeps) {
  return [=, round_count = plan.rounds()](RatioTable& table) {
    for (const auto& [label, flags] :
         {Output{"recording", {record_flag()}}, Output{"ring", {record_flag(), "--ftrace-ring=1M"}},
          Output{"stats", {"--ftrace-stats"}}}) {
      const auto timing = [words = command + flags](const char* waits) {
        return [=] {
          clear_output();
          return run({words + Words{waits}}).cost;
        };
      };
      Rounds rounds;
      const Trial& on = rounds.add(timing("--ftrace-waits=on"));
      const Trial& off = rounds.add_beside(timing("--ftrace-waits=off"));
      rounds.run(3 * round_count);
      const auto time = sleeps ? &Trial::wall_ns : &Trial::cpu_ns;
      table.add(title + ": " + label, on.*time / 1e6, off.*time / 1e6,
                sleeps ? "wall ms" : "CPU ms", at_most(sleeps ? 1.05 : 1.03));
    }
  };
}

}  // namespace

Section plan_waits(Plan& plan) {
  std::vector<Figures> figures;
  for (const Workload* workload : {&kRecursion, &kDuktape}) {
    if (!plan.wants({"waits", workload->name})) continue;
    const Words command = Words{plan.program(workload->name + "-sleds")} +
                          workload->arguments(workload->requests_for(kCalls));
    figures.push_back(plan_waits(plan, workload->title, command, false));
  }
  if (plan.wants({"waits", "sleeper"})) {
    figures.push_back(
        plan_waits(plan, "20 us of sleep between calls", {plan.program("sleeper"), kSleeps}, true));
  }
  return ratio_section("Running or waiting: a run's time / the same with `--ftrace-waits=off`",
                       figures);
}

}  // namespace ftrace::bench
