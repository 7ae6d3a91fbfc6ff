// What tracing every function costs a whole program, with and without --ftrace-budget, and how true
// the budget's profile is.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <map>
#include <set>
#include <sstream>
#include <utility>

#include "test/bench/harness/trial.h"
#include "test/bench/sections/section.h"
#include "test/bench/tracers/ours.h"
#include "test/support/workspace.h"

namespace ftrace::bench {
namespace {

// A run that records every call is this much shorter, which still makes it last about a second.
constexpr long kRecordedPart = 8;
constexpr long kUftracePart = 50;
constexpr size_t kLongestFunctions = 10;
constexpr size_t kMostCalledFunctions = 20;

struct Program {
  std::string title;
  Words tool;  // What goes before the flags. If it is empty, they follow the arguments.
  std::string path;
  std::function<Words(long requests)> arguments;
  long requests;       // For somewhat more than a second.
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

// With the estimates in place of what was seen. No name here has a comma.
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
std::vector<std::pair<double, std::string>> longest_by_perf(const Program& program) {
  clear_output();
  run({Words{"perf", "record", "-q", "-e", "cpu-clock", "-F", "997", "--call-graph", "dwarf,32768",
             "--no-buildid-cache", "-o", kOutputFile, "--"} +
       program.untraced(program.requests)});
  std::istringstream lines(
      run({{"perf", "script", "--no-inline", "-F", "ip,sym,dso", "-i", kOutputFile}}).out + "\n");
  std::map<std::string, double> counts;
  std::set<std::string> on_stack;
  double samples = 0;
  bool is_in_sample = false;
  for (std::string line; std::getline(lines, line);) {
    std::string address, symbol, module;
    if (std::istringstream(line) >> address >> symbol >> module) {
      is_in_sample = true;
      if (symbol[0] != '[' && symbol != "_start" &&
          module.find("/" + program.module) != module.npos)
        on_stack.insert(symbol.substr(0, symbol.find_first_of(".@")));
    } else if (std::exchange(is_in_sample, false)) {
      samples++;
      for (const std::string& name : std::exchange(on_stack, {})) counts[name]++;
    }
  }
  std::vector<std::pair<double, std::string>> longest;
  longest.reserve(counts.size());
  for (const auto& [name, count] : counts) longest.emplace_back(count / samples, name);
  std::ranges::sort(longest, std::greater());
  return longest;
}

// The worst of some errors, and whose it is.
struct Worst {
  void add(double error, const std::string& function) {
    if (std::abs(error) < value) return;
    value = std::abs(error);
    name = function;
  }

  double value = 0;
  std::string name = "none";
};

Worst compare_totals(const Profile& profile,
                     const std::vector<std::pair<double, std::string>>& perf) {
  double whole_ns = 0;
  for (const auto& [name, row] : profile)
    whole_ns = std::max(whole_ns, row.is_partial ? 0 : row.total_ns);
  Worst worst;
  size_t compared = 0;
  for (const auto& [share, name] : perf) {
    // The code that starts a program runs before tracing does.
    if (name.find("start") != name.npos && !profile.contains(name)) continue;
    const double total_ns = profile.contains(name) ? profile.at(name).total_ns : 0;
    worst.add(100 * (total_ns / whole_ns - share), name);
    if (++compared == kLongestFunctions) return worst;
  }
  throw std::runtime_error("perf has found too few functions");
}

// Each request makes the same calls, so the true counts follow from two short recordings.
Worst compare_counts(Profile profile, Profile idle, const Profile& brief, double factor) {
  std::vector<std::pair<double, std::string>> truths;
  for (const auto& [name, row] : brief) {
    const double calls = idle[name].calls + (row.calls - idle[name].calls) * factor;
    truths.emplace_back(calls, name);
  }
  std::ranges::sort(truths, std::greater());
  truths.resize(std::min(truths.size(), kMostCalledFunctions));
  Worst worst;
  for (const auto& [calls, name] : truths) worst.add(100 * (profile[name].calls / calls - 1), name);
  return worst;
}

Cost time_of(const Words& words) {
  clear_output();
  return run({words}).cost;
}

void add_times(const Program& program, int round_count, RatioTable& table) {
  const auto budget = [&](const char* flag) {
    return [&, flag] { return time_of(program.traced(program.requests, {record_flag(), flag})); };
  };
  Rounds rounds;
  const Trial& ten = rounds.add(budget("--ftrace-budget=10%"));
  const Trial& untraced =
      rounds.add_beside([&] { return time_of(program.untraced(program.requests)); });
  const Trial& two = rounds.add_beside(budget("--ftrace-budget=2%"));
  rounds.run(round_count);

  // These two leave out the start, which would weigh more in their shorter runs.
  const auto add_scaled = [&](const std::string& label, long part, const auto& command) {
    const Cost each =
        cost_per_unit([&](long size) { return time_of(command(size)); }, program.requests / part);
    table.add(fmt::format("{}: {} / untraced", program.title, label),
              each.cpu_ns * static_cast<double>(program.requests) / 1e9,
              untraced.cpu_ns.median() / 1e9, "CPU s", {});
  };
  add_scaled("recorded", kRecordedPart,
             [&](long size) { return program.traced(size, {record_flag()}); });
  table.add(program.title + ": recorded with a budget of 10% / untraced", ten.cpu_ns / 1e9,
            untraced.cpu_ns / 1e9, "CPU s", at_most(1.15));
  table.add(program.title + ": recorded with a budget of 2% / untraced", two.cpu_ns / 1e9,
            untraced.cpu_ns / 1e9, "CPU s", at_most(1.05));
  try {
    if (system::find_programs("uftrace").empty()) throw std::runtime_error("it is not installed");
    const Words record = {"uftrace", "record", "--no-libcall", "--no-event", "-d", kOutputFile};
    add_scaled(
        program.uftrace.size() > 1 ? "`uftrace -P`, which patches only some functions" : "uftrace",
        kUftracePart,
        [&](long size) { return record + program.uftrace + program.arguments(size); });
  } catch (const std::runtime_error& error) {
    table.add_skipped(program.title + ": uftrace", error.what());
  }
}

void add_accuracy(const std::string& tool, const Program& program, RatioTable& table) {
  const auto profile_of = [&](long size, const Words& flags) {
    time_of(program.traced(size, Words{record_flag()} + flags));
    return read_profile(tool);
  };
  const long brief_size = program.requests / kUftracePart;
  const Profile idle = profile_of(0, {});
  const Profile brief = profile_of(brief_size, {});
  const bool has_perf = !system::find_programs("perf").empty();
  const auto perf = has_perf ? longest_by_perf(program) : decltype(longest_by_perf(program))();
  if (!has_perf) table.add_skipped(program.title + ": against perf", "perf is not installed");
  for (const std::string percent : {"10%", "2%"}) {
    const Profile profile = profile_of(program.requests, {"--ftrace-budget=" + percent});
    if (has_perf) {
      const Worst total = compare_totals(profile, perf);
      table.add(
          fmt::format("{} at {}: the top ten's total times off from perf's, at worst (`{}`) / 5",
                      program.title, percent, total.name),
          total.value, 5, "points", at_most(1));
    }
    const Worst count =
        compare_counts(profile, idle, brief,
                       static_cast<double>(program.requests) / static_cast<double>(brief_size));
    table.add(fmt::format("{} at {}: the 20 largest counts off, at worst (`{}`) / 20",
                          program.title, percent, count.name),
              count.value, 20, "%", at_most(1));
  }
}

std::function<Words(long)> script(const std::string& name) {
  return [path = test::source_path("test/bench/programs/" + name)](long requests) {
    return Words{path, std::to_string(requests)};
  };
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
            15'000,
            "duktape-sleds",
            {plan.program("duktape-pg")}};
  }
  if (tag == "lua") {
    return {"Lua",  {},          plan.program("lua-sleds"), script("requests.lua"),
            50'000, "lua-sleds", {plan.program("lua-pg")}};
  }
  if (tag == "python") {
    return {"CPython",
            {},
            plan.product("bench/sources/python3.11/python"),
            script("requests.py"),
            20'000,
            "python",
            {"-P", ".", "/usr/bin/python3"}};
  }
  plan.product("lib/ftrace/libftrace.so");
  return {"SQLite, not rebuilt",
          {tool, "run", "--ftrace-module=libsqlite3*"},
          "/usr/bin/sqlite3",
          sqlite_arguments,
          200'000,
          "libsqlite3",
          {"-P", ".@libsqlite3", "/usr/bin/sqlite3"}};
}

}  // namespace

Section plan_whole_programs(Plan& plan) {
  std::vector<Figures> figures;
  const int rounds = (plan.rounds() + 2) / 3;
  for (const char* tag : {"duktape", "lua", "sqlite", "python"}) {
    const bool wants_times = plan.wants({"whole", "time", tag});
    const bool wants_accuracy = plan.wants({"whole", "accuracy", tag});
    if (!wants_times && !wants_accuracy) continue;
    const std::string tool = plan.product("bin/ftrace");
    figures.emplace_back([=, program = make_program(plan, tag, tool)](RatioTable& table) {
      if (!std::filesystem::exists(program.path))
        return table.add_skipped(program.title, "it is not installed");
      // This makes its plan, if it needs one.
      time_of(program.traced(0, {record_flag()}));
      if (wants_times) add_times(program, rounds, table);
      if (wants_accuracy) add_accuracy(tool, program, table);
    });
  }
  return ratio_section("Whole programs", figures);
}

}  // namespace ftrace::bench
