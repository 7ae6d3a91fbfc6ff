// What tracing every function costs a whole program, with and without --ftrace-budget, and how true
// the budget's profile is.

#include <fmt/format.h>
#include <sched.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <filesystem>
#include <map>
#include <set>
#include <span>
#include <sstream>
#include <utility>

#include "test/bench/harness/trial.h"
#include "test/bench/sections/section.h"
#include "test/bench/tracers/ours.h"
#include "test/support/workspace.h"

namespace ftrace::bench {
namespace {

// A run that records every call is this much shorter, which still makes it last about a second.
constexpr long kRecordedPart = 10;
constexpr long kUftracePart = 100;
constexpr size_t kLongestFunctions = 10;
constexpr size_t kMostCalledFunctions = 20;

struct Program {
  std::string title;
  Words tool;  // What goes before the flags. If it is empty, they follow the arguments.
  std::string path;
  std::function<Words(long requests)> arguments;
  long requests;       // For one to two seconds, or a little more.
  std::string module;  // The file name of the one that is traced.
  Words uftrace;       // Its flags and its program.

  Words untraced(long size) const { return Words{path} + arguments(size); }
  Words traced(long size, const Words& flags) const {
    return tool.empty() ? untraced(size) + flags : tool + flags + Words{"--"} + untraced(size);
  }
};

struct Row {
  double calls = 0;
  double total_ns = 0;
  bool is_partial = false;
};
using Profile = std::map<std::string, Row>;
// Functions with a figure of each, the largest first.
using Ranking = std::vector<std::pair<double, std::string>>;

// Reads the report, with the estimates in place of the recorded figures where it has them. The
// parsing assumes that no function's name has a comma.
Profile read_profile(const std::string& tool) {
  std::istringstream lines(run({{tool, "report", kOutputFile, "--format=csv", "--time=cpu",
                                 "--fields=partial,estimated_calls,estimated_total_ns"}})
                               .out);
  Profile profile;
  std::string line;
  for (std::getline(lines, line); std::getline(lines, line);) {
    Words cells;
    std::istringstream row(line + ",");
    for (std::string cell; std::getline(row, cell, ',');) cells.push_back(cell);
    Row& sum = profile[cells.at(0)];
    sum.calls += std::stod(cells.at(8).empty() ? cells[1] : cells[8]);
    sum.total_ns += std::stod(cells.at(9).empty() ? cells[2] : cells[9]);
    sum.is_partial |= cells[7] == "true";
  }
  return profile;
}

// The functions of the traced module that are on the stack most often, each with its share.
// perf cannot follow every stack to its end, so the shares are of the outermost function's samples.
Ranking longest_by_perf(const Program& program) {
  clear_output();
  run({Words{"perf", "record", "-q", "-e", "cpu-clock", "-F", "997", "--call-graph", "dwarf,32768",
             "--no-buildid-cache", "-o", kOutputFile, "--"} +
       program.untraced(program.requests)});
  std::istringstream lines(
      run({{"perf", "script", "--no-inline", "-F", "ip,sym,dso", "-i", kOutputFile}}).out + "\n");
  std::map<std::string, double> counts;
  std::set<std::string> on_stack;
  bool is_in_sample = false;
  for (std::string line; std::getline(lines, line);) {
    std::string address, symbol, module;
    if (std::istringstream(line) >> address >> symbol >> module) {
      is_in_sample = true;
      // The code that starts a program runs before tracing does.
      if (symbol[0] != '[' && symbol != "_start" && symbol != "__start_program" &&
          module.find("/" + program.module) != module.npos)
        on_stack.insert(symbol.substr(0, symbol.find_first_of(".@")));
    } else if (std::exchange(is_in_sample, false)) {
      for (const std::string& name : std::exchange(on_stack, {})) counts[name]++;
    }
  }
  Ranking longest;
  longest.reserve(counts.size());
  for (const auto& [name, count] : counts) longest.emplace_back(count, name);
  std::ranges::sort(longest, std::greater());
  for (auto each = longest.rbegin(); each != longest.rend(); ++each)
    each->first /= longest.front().first;
  return longest;
}

// The worst error of each run, and the function that has the worst of all.
struct Errors {
  void add(const Ranking& errors) {
    const auto worst = std::ranges::max(errors);
    each_run.add(worst.first);
    worst_ever = std::max(worst_ever, worst);
  }

  Samples each_run;
  Ranking::value_type worst_ever;
};

// In points, for perf's top ten. A function that the profile lacks has no time.
Ranking errors_of_totals(Profile profile, const Ranking& perf) {
  if (perf.size() < kLongestFunctions) throw std::runtime_error("perf has found too few functions");
  double whole_ns = 0;
  for (const auto& [name, row] : profile)
    whole_ns = std::max(whole_ns, row.is_partial ? 0 : row.total_ns);
  Ranking errors;
  for (const auto& [share, name] : std::span(perf).first(kLongestFunctions))
    errors.emplace_back(100 * std::abs(profile[name].total_ns / whole_ns - share), name);
  return errors;
}

// In percent. A function that has no estimate counts with the calls that were seen.
Ranking errors_of_counts(Profile profile, const Ranking& truths) {
  Ranking errors;
  for (const auto& [calls, name] : truths)
    errors.emplace_back(100 * std::abs(profile[name].calls / calls - 1), name);
  return errors;
}

Cost time_of(const Words& words) {
  clear_output();
  return run({words}).cost;
}

// A machine's speed may drift by more than a budget from one second to the next. So these run at
// once and take turns on one CPU, and all meet the same drift. Returns each one's CPU seconds.
std::vector<double> time_together(const std::vector<Words>& commands) {
  clear_output();
  const Words on_one_cpu = {"taskset", "--cpu-list", std::to_string(sched_getcpu())};
  std::deque<Child> children;
  for (const Words& words : commands) children.emplace_back(Command{on_one_cpu + words});
  std::vector<double> seconds;
  seconds.reserve(children.size());
  for (Child& child : children) seconds.push_back(child.wait().cost.cpu_ns / 1e9);
  return seconds;
}

// Each request makes the same calls, so the true counts follow from two short recordings.
Ranking most_called(const std::string& tool, const Program& program) {
  const auto profile_of = [&](long size) {
    time_of(program.traced(size, {record_flag()}));
    return read_profile(tool);
  };
  const long size = program.requests / kUftracePart;
  Profile idle = profile_of(0);
  Ranking truths;
  for (const auto& [name, row] : profile_of(size))
    truths.emplace_back(idle[name].calls + (row.calls - idle[name].calls) * kUftracePart, name);
  std::ranges::sort(truths, std::greater());
  truths.resize(std::min(truths.size(), kMostCalledFunctions));
  return truths;
}

// These two leave out the start, which would weigh more in their shorter runs.
void add_full_tracers(const Program& program, RatioTable& table) {
  const double untraced_s = time_of(program.untraced(program.requests)).cpu_ns / 1e9;
  const auto add = [&](const std::string& label, long part, const auto& command) {
    const Cost each =
        cost_per_unit([&](long size) { return time_of(command(size)); }, program.requests / part);
    table.add(fmt::format("{}: {} / untraced", program.title, label),
              each.cpu_ns * static_cast<double>(program.requests) / 1e9, untraced_s, "CPU s", {});
  };
  add("recorded", kRecordedPart, [&](long size) { return program.traced(size, {record_flag()}); });
  try {
    if (system::find_programs("uftrace").empty()) throw std::runtime_error("it is not installed");
    const Words record = {"uftrace", "record", "--no-libcall", "--no-event", "-d", kOutputFile};
    add(program.uftrace.size() > 1 ? "`uftrace -P`, which patches only some functions" : "uftrace",
        kUftracePart,
        [&](long size) { return record + program.uftrace + program.arguments(size); });
  } catch (const std::runtime_error& error) {
    table.add_skipped(program.title + ": uftrace", error.what());
  }
}

// The runs with one budget. In each round one is timed, and the profile of another is checked.
struct BudgetedRuns {
  std::string percent;
  double most_times_untraced;
  Samples seconds = {};
  Errors totals = {};
  Errors counts = {};
};

void add_rows(const std::string& tool, const Program& program, int round_count, RatioTable& table) {
  const Ranking truths = most_called(tool, program);
  const bool has_perf = !system::find_programs("perf").empty();
  const Ranking perf = has_perf ? longest_by_perf(program) : Ranking();
  BudgetedRuns budgets[] = {{"10%", 1.15}, {"2%", 1.05}};
  Samples untraced;
  for (int round = 0; round < round_count; round++) {
    std::vector<Words> timed = {program.untraced(program.requests)};
    for (BudgetedRuns& runs : budgets) {
      const std::string budget = "--ftrace-budget=" + runs.percent;
      time_of(program.traced(program.requests, {record_flag(), budget}));
      const Profile profile = read_profile(tool);
      if (has_perf) runs.totals.add(errors_of_totals(profile, perf));
      runs.counts.add(errors_of_counts(profile, truths));
      timed.push_back(
          program.traced(program.requests, {record_flag() + std::to_string(timed.size()), budget}));
    }
    const std::vector<double> seconds = time_together(timed);
    untraced.add(seconds[0]);
    for (size_t i = 0; i < std::size(budgets); i++) budgets[i].seconds.add(seconds[i + 1]);
  }

  add_full_tracers(program, table);
  for (const BudgetedRuns& runs : budgets) {
    table.add(
        fmt::format("{}: recorded with a budget of {} / untraced", program.title, runs.percent),
        runs.seconds, untraced, "CPU s", at_most(runs.most_times_untraced));
  }
  for (const BudgetedRuns& runs : budgets) {
    const std::string title = fmt::format("{} at {}: ", program.title, runs.percent);
    if (has_perf) {
      table.add(fmt::format("{}the worst total time of perf's top ten (`{}`) / 5", title,
                            runs.totals.worst_ever.second),
                runs.totals.each_run, 5, "points off", at_most(1));
    } else {
      table.add_skipped(title + "against perf", "perf is not installed");
    }
    table.add(fmt::format("{}the worst of the 20 largest counts (`{}`) / 20", title,
                          runs.counts.worst_ever.second),
              runs.counts.each_run, 20, "% off", at_most(1));
  }
}

Words lua_arguments(long requests) {
  return {test::source_path("test/bench/programs/requests.lua"), std::to_string(requests)};
}

Words python_arguments(long requests) {
  return {test::source_path("test/bench/programs/requests.py"), std::to_string(requests)};
}

Words sqlite_arguments(long requests) {
  return {":memory:", fmt::format(".parameter set @requests {}", requests),
          ".read " + test::source_path("test/bench/programs/requests.sql")};
}

Program make_program(Plan& plan, const std::string& tag, const std::string& tool) {
  if (tag == "duktape") {
    return {"Duktape",
            {},
            plan.program("duktape-sleds"),
            kDuktape.arguments,
            22'000,
            "duktape-sleds",
            {plan.program("duktape-pg")}};
  }
  if (tag == "lua") {
    return {"Lua",  {},          plan.program("lua-sleds"), lua_arguments,
            70'000, "lua-sleds", {plan.program("lua-pg")}};
  }
  if (tag == "python") {
    return {"CPython",
            {},
            plan.product("bench/sources/python3.11/python"),
            python_arguments,
            35'000,
            "python",
            {"-P", ".", "/usr/bin/python3"}};
  }
  plan.product("lib/ftrace/libftrace.so");
  return {"SQLite, not rebuilt",
          {tool, "run", "--ftrace-module=libsqlite3*"},
          "/usr/bin/sqlite3",
          sqlite_arguments,
          150'000,
          "libsqlite3",
          {"-P", ".@libsqlite3", "/usr/bin/sqlite3"}};
}

}  // namespace

Section plan_whole_programs(Plan& plan) {
  std::vector<Figures> figures;
  const int rounds = (plan.rounds() + 2) / 3;
  for (const char* tag : {"duktape", "lua", "sqlite", "python"}) {
    if (!plan.wants({"whole", tag})) continue;
    const std::string tool = plan.product("bin/ftrace");
    figures.emplace_back([=, program = make_program(plan, tag, tool)](RatioTable& table) {
      if (!std::filesystem::exists(program.path))
        return table.add_skipped(program.title, "it is not installed");
      // This makes its plan, if it needs one.
      time_of(program.traced(0, {record_flag()}));
      add_rows(tool, program, rounds, table);
    });
  }
  return ratio_section("Whole programs", figures);
}

}  // namespace ftrace::bench
