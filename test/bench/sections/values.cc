// What arguments and results cost: in each call, in the calls that have none, and at start-up.

#include <stdexcept>

#include "test/bench/harness/floors.h"
#include "test/bench/harness/trial.h"
#include "test/bench/sections/section.h"
#include "test/bench/tracers/ours.h"
#include "test/bench/tracers/peers.h"

namespace ftrace::bench {
namespace {

constexpr long kCalls = 2'000'000;
constexpr long kSlowCalls = 100'000;
constexpr char kIntegers[] = "add(a=1, b=2)";
constexpr char kString[] = "look_up(key=\"user:1042:name\")";

class ValueCosts {
 public:
  explicit ValueCosts(Plan& plan)
      : program_(plan.program("values-sleds")),
        peers_program_(plan.program("values-pg")),
        tool_(plan.product("bin/ftrace")),
        round_count_(plan.rounds()) {}

  void operator()(RatioTable& table) const {
    Rounds rounds;
    const auto add = [&](const Words& command, const Words& flags, long calls) -> const Trial& {
      const auto once = [=](long count) {
        clear_output();
        return run({command + Words{std::to_string(count)} + flags}).cost;
      };
      return rounds.add([=] { return cost_per_unit(once, calls); });
    };
    const auto ours = [&](const char* mode, const char* globs, const char* expected,
                          long calls) -> const Trial& {
      const Words flags = {record_flag(), std::string("--ftrace-args=") + globs};
      verify(Words{program_, mode, "3"} + flags, expected);
      return add({program_, mode}, flags, calls);
    };
    const auto uftrace = [&](const char* mode) -> const Trial& {
      return add({"uftrace", "record", "-a", "--no-libcall", "--no-event", "-d", kOutputFile,
                  peers_program_, mode},
                 {}, 3 * kSlowCalls);
    };
    const Trial& tsc = rounds.add(time_tsc_read);
    const Trial& off = add({program_, "integers"}, {}, kCalls);
    const Trial& plain = add({program_, "integers"}, {record_flag()}, kCalls);
    const Trial& others = ours("mixed", "jump_to_add_often", "jump_to_add_often = 3", kCalls);
    const Trial& integers = ours("integers", "add", kIntegers, kCalls);
    const Trial& in_ring = add({program_, "integers"},
                               {record_flag(), "--ftrace-args=add", "--ftrace-ring=1M"}, kCalls);
    const std::pair<std::string, const Trial&> strings[] = {
        {"a string in the program", ours("literal", "look_up", kString, kCalls / 2)},
        {"a string on the heap", ours("heap", "look_up", kString, kCalls / 2)},
        {"a string on another thread's heap", ours("thread", "look_up", kString, kCalls / 2)},
        {"a string in mapped memory, as with jemalloc",
         ours("mapped", "look_up", kString, kSlowCalls / 4)}};
    const auto starting = [&](const Words& flags) -> const Trial& {
      const auto once = [command = Words{program_, "integers", "0", record_flag()} + flags] {
        clear_output();
        return run({command}).cost;
      };
      once();
      return rounds.add(once);
    };
    const Trial& start = starting({});
    const Trial& start_with_plan = starting({"--ftrace-args=*"});
    std::string lack;
    try {
      require_programs({"uftrace"});
    } catch (const Unavailable& missing) {
      lack = missing.reason;
    }
    const Trial* their_integers = lack.empty() ? &uftrace("integers") : nullptr;
    const Trial* their_string = lack.empty() ? &uftrace("heap") : nullptr;
    rounds.run(round_count_);

    const auto added = [&](const Trial& trial) { return trial.cpu_ns - off.cpu_ns; };
    table.add("two integers and a result / one TSC read", added(integers), tsc.cpu_ns, "CPU ns",
              at_most(4));
    table.add("the same in a ring / one TSC read", added(in_ring), tsc.cpu_ns, "CPU ns",
              at_most(4));
    table.add("a function with no values, among some that have them / with no value flag",
              added(others), added(plain), "CPU ns", at_most(1.05));
    table.add("start-up takes longer, with the plan cached / 10 ms",
              (start_with_plan.wall_ns - start.wall_ns) / 1e6, 10, "wall ms", at_most(1));
    if (!lack.empty()) return table.add_skipped("`uftrace -a`", lack);
    table.add("two integers and a result / `uftrace -a`", added(integers), added(*their_integers),
              "CPU ns", {});
    for (const auto& [figure, trial] : strings) {
      table.add(figure + " / `uftrace -a`", added(trial), added(*their_string), "CPU ns",
                at_most(0.5));
    }
  }

 private:
  void verify(const Words& command, const std::string& expected) const {
    clear_output();
    run({command});
    if (run({{tool_, "log", kOutputFile}}).out.find(expected) == std::string::npos)
      throw std::runtime_error("the recording lacks " + expected);
  }

  std::string program_;
  std::string peers_program_;
  std::string tool_;
  int round_count_;
};

}  // namespace

Section plan_values(Plan& plan) {
  std::vector<Figures> figures;
  if (plan.wants({"values"})) figures.emplace_back(ValueCosts(plan));
  return ratio_section("Recording arguments and results", figures);
}

}  // namespace ftrace::bench
