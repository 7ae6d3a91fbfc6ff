// The time that --ftrace-syscalls adds to a system call on glibc, against what strace adds.

#include "test/bench/harness/trial.h"
#include "test/bench/sections/section.h"
#include "test/bench/tracers/ours.h"
#include "test/bench/tracers/peers.h"
#include "test/bench/tracers/tracer.h"

namespace ftrace::bench {
namespace {

constexpr long kCalls = 50'000;
constexpr long kCallsUnderStrace = 5'000;

Figures plan_call(Plan& plan, const std::string& call) {
  return [call, program = plan.program("system_calls"),
          round_count = plan.rounds()](RatioTable& table) {
    try {
      require_programs({"strace"});
    } catch (const Unavailable& missing) {
      return table.add_skipped(call, missing.reason);
    }
    Rounds rounds;
    const auto add = [&](const Words& tracer, const Words& flags, long calls) -> const Trial& {
      const auto once = [=](long count) {
        clear_output();
        return run({tracer + Words{program, call, std::to_string(count)} + flags}).cost;
      };
      return rounds.add([=] { return cost_per_unit(once, calls); });
    };
    const Trial& plain = add({}, {}, kCalls);
    const Trial& strace = add({"strace", "-y", "-T", "-o", kOutputFile}, {}, kCallsUnderStrace);
    const Trial& recorded = add({}, {"--ftrace-syscalls", record_flag()}, kCalls);
    const Trial& logged =
        add({}, {"--ftrace-syscalls", std::string("--ftrace-out=") + kOutputFile}, kCalls);
    rounds.run(round_count);
    const Samples straces_ns = strace.cpu_ns - plain.cpu_ns;
    table.add(call + ": recording", recorded.cpu_ns - plain.cpu_ns, straces_ns, "CPU ns", {});
    table.add(call + ": log", logged.cpu_ns - plain.cpu_ns, straces_ns, "CPU ns", {});
  };
}

}  // namespace

Section plan_system_calls(Plan& plan) {
  std::vector<Figures> figures;
  for (const char* call : {"getppid", "access", "write"}) {
    if (plan.wants({"strace", call})) figures.push_back(plan_call(plan, call));
  }
  return ratio_section("Time added to a system call: `--ftrace-syscalls` / `strace -y -T`",
                       figures);
}

}  // namespace ftrace::bench
