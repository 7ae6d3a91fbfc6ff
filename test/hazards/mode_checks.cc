#include "test/hazards/mode_checks.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>

#include "test/modes/dropped_calls.h"
#include "test/modes/long_calls.h"
#include "test/modes/mode.h"
#include "test/support/call_log.h"
#include "test/support/report.h"

namespace ftrace::test {
namespace {

using Lines = std::vector<CallLine>;

// How many modes of each kind a build runs in.
constexpr size_t kUnfilteredModes = 2;
constexpr size_t kFilteredModes = 3;
constexpr size_t kPairedModes = 2;
constexpr size_t kBudgetModes = 1;

std::map<uint64_t, Lines> by_thread(const Lines& lines) {
  std::map<uint64_t, Lines> threads;
  for (const CallLine& line : lines) threads[line.tid].push_back(line);
  return threads;
}

std::vector<Filter> filters_for(const Hazard& hazard, const CallLog& whole) {
  std::vector<Filter> filters = {{.depth = 1}, {.depth = 2}, {.depth = 3}};
  std::set<std::string> all;
  for (const std::string& name : expected_names(hazard)) {
    if (name == "main" || !is_counted(hazard, name) || whole.count(name) == 0) continue;
    if (!hazard.never_skipped.contains(name)) filters.push_back({.skip = {name}});
    filters.push_back({.under = {name}});
    filters.push_back({.under = {name}, .depth = 1 + all.size() % 2});
    all.insert(name);
  }
  if (all.size() > 1) filters.push_back({.under = all});
  return filters;
}

// A call was surely long if one of its callees began long after it did.
std::vector<MadeCall> with_lengths(const Lines& lines) {
  std::vector<MadeCall> calls;
  std::vector<size_t> open;
  for (const CallLine& line : lines) {
    while (!open.empty() && lines[open.back()].depth >= line.depth) open.pop_back();
    // A fiber's call has no line when it is resumed.
    if (!open.empty() && lines[open.back()].depth + 1 != line.depth) open.clear();
    for (auto call = open.rbegin(); call != open.rend() && !calls[*call].is_long; call++) {
      calls[*call].is_long = line.nanoseconds - lines[*call].nanoseconds > 2 * kMinNs;
    }
    open.push_back(calls.size());
    calls.push_back({line.text, line.depth});
  }
  return calls;
}

class ModeChecks {
 public:
  explicit ModeChecks(const BuiltHazard& built)
      : built_(built),
        hazard_(built.hazard),
        names_(expected_names(hazard_)),
        whole_run_(run({{.record = true}})),
        whole_(read_as_log(whole_run_.outputs[0].recording_path)) {
    std::filesystem::rename(whole_run_.outputs[0].recording_path, whole_path());
  }

  void check(size_t turn) const {
    const std::vector<Filter> filters = filters_for(hazard_, whole_);
    std::vector<Mode> modes = share_of(unfiltered_modes(), kUnfilteredModes, turn);
    std::ranges::copy(share_of(filtered_modes(filters), kFilteredModes, turn),
                      std::back_inserter(modes));
    std::ranges::copy(share_of(paired_modes(filters), kPairedModes, turn),
                      std::back_inserter(modes));
    for (const Mode& mode : modes) {
      SCOPED_TRACE(describe(mode));
      const TracedRun traced = run(mode);
      for (const TraceOutput& output : traced.outputs) check_trace(traced, output);
    }
    for (const Mode& mode : share_of(budget_modes(), kBudgetModes, turn)) {
      SCOPED_TRACE(describe(mode));
      const TracedRun traced = run(mode);
      for (const TraceOutput& output : traced.outputs) {
        output.trace.budget ? check_budget(output) : check_trace(traced, output);
      }
    }
  }

 private:
  std::string whole_path() const { return built_.workspace.path("whole"); }

  TracedRun run(const Mode& mode) const {
    TracedRun traced = run_in_mode(built_.workspace, {built_.program}, mode, built_.unrebuilt);
    const int signal = hazard_.last_threads.empty() ? 0 : traced.fatal_signal;
    EXPECT_EQ(traced.outcome.signal, signal);
    EXPECT_EQ(traced.outcome.exit_code, signal == 0 ? 0 : -1);
    EXPECT_EQ(traced.outcome.out, built_.untraced_output);
    return traced;
  }

  // What the filter should keep of the whole recording.
  Lines model(const Filter& filter, bool is_attached = false) const {
    Lines kept;
    for (const auto& [tid, lines] : by_thread(whole_.lines())) {
      FilterModel model(filter);
      // A thread's lines have at most one set of callers that they do not show.
      const auto known = std::ranges::find_if(
          lines, [&](const CallLine& line) { return hazard_.callers.contains(line.text); });
      const std::vector<std::string> callers =
          known != lines.end() ? hazard_.callers.at(known->text) : std::vector<std::string>();
      uint64_t open_calls = 0;
      bool is_too_early = false;
      for (const CallLine& line : lines) {
        if (line.depth == 0) is_too_early = is_attached && line.text == hazard_.before_constructors;
        if (is_too_early) continue;
        for (; open_calls < std::min<uint64_t>(line.depth, callers.size()); open_calls++) {
          model.place(callers[open_calls], open_calls);
        }
        open_calls = line.depth + 1;
        if (const auto depth = model.place(line.text, line.depth))
          kept.emplace_back(line).depth = *depth;
      }
    }
    // An attach does not follow a fork.
    return is_attached ? without_forks(kept) : kept;
  }

  Lines without_forks(Lines lines) const {
    std::set<uint64_t> pids = {static_cast<uint64_t>(whole_run_.pid)};
    for (const CallLine& line : whole_.lines()) {
      if (line.text == hazard_.in_vfork_child) pids.insert(line.pid);
    }
    std::erase_if(lines, [&](const CallLine& line) { return !pids.contains(line.pid); });
    return lines;
  }

  // The calls that are the same in every run, at their depths. A function that varies does so only
  // in where it is called, so it is steady where a filter shows it with no caller.
  Lines steady(Lines lines, const Filter& filter) const {
    const bool is_steady_alone =
        !filter.under.empty() && std::ranges::includes(hazard_.varying, filter.under);
    const bool has_others = built_.has_traced_libc || hazard_.tree.empty();
    std::erase_if(lines, [&](const CallLine& line) {
      return (has_others && !names_.contains(line.text)) ||
             (hazard_.varying.contains(line.text) && !is_steady_alone);
    });
    return lines;
  }

  std::string tree(const Lines& lines, const Filter& filter) const {
    const CallLog log = CallLog::of(steady(lines, filter));
    // Its callers' lines may be lost, but not that of the call that comes after the loss.
    return hazard_.may_lose_calls ? std::to_string(log.count("afterwards")) : log.tree();
  }

  void take_survived_signal(Lines& lines, const Filter& filter) const {
    const size_t count = std::erase_if(lines, [&](const CallLine& line) {
      return line.kind == "MRK" && line.text.starts_with(hazard_.survived_signal);
    });
    EXPECT_LE(count, 1);
    EXPECT_GE(count, filter.keeps_all() ? 1 : 0);
  }

  void check_trace(const TracedRun& traced, const TraceOutput& output) const {
    const Trace& trace = output.trace;
    const Filter& filter = trace.filter;
    const Lines expected = model(filter, trace.is_attached);
    if (!filter.keeps_all()) {
      const CallLog read(read_as_log(whole_path(), filter.flags("--")));
      EXPECT_EQ(tree(read.lines(), filter), tree(model(filter), filter))
          << "by the reader's filters";
    }

    if (trace.log) {
      const bool loses_child = !hazard_.recorded_tree.empty() && !trace.sync;
      const CallLog log(read_file(output.log_path));
      EXPECT_EQ(tree(log.lines(), filter),
                tree(loses_child ? without_forks(expected) : expected, filter))
          << "in the log";
    }
    if (trace.record && !trace.min) {
      Lines recorded = CallLog(read_as_log(output.recording_path)).lines();
      if (trace.ring && !hazard_.survived_signal.empty()) take_survived_signal(recorded, filter);
      EXPECT_EQ(tree(recorded, filter), tree(expected, filter)) << "in the recording";
    }
    if (trace.min && !hazard_.may_lose_calls) check_long_calls(traced, output, expected);
    if (trace.stats) check_stats(output, expected);
    if (trace.last != 0) check_last_calls(output, expected);
    // An attach warns at once of a name that no function has, though a plugin may bring it later.
    const bool may_warn = hazard_.may_lose_calls || (hazard_.plugins != 0 && trace.is_attached);
    if (!trace.stats && trace.last == 0 && !may_warn) {
      EXPECT_EQ(output.console, "");
    }
  }

  // Each thread's calls must be some thread's whole ones, less those of the dropped functions.
  void check_budget(const TraceOutput& output) const {
    if (hazard_.may_lose_calls || (output.trace.log && !hazard_.recorded_tree.empty())) return;
    EXPECT_EQ(output.console, "");
    const std::string text =
        output.trace.log ? read_file(output.log_path) : read_as_log(output.recording_path);
    const std::set<std::string> dropped = dropped_in(text);
    std::set<std::string> names;
    for (const std::string& name : names_) {
      if (!hazard_.varying.contains(name)) names.insert(name);
    }
    const auto nested = [](const Lines& lines) {
      std::vector<NestedCall> calls;
      bool is_guess = false;
      for (const CallLine& line : lines) {
        // The budget's sums stand at the margin, also before an exec that then fails.
        if (line.text.starts_with("ftrace: budget left out")) continue;
        calls.push_back({line.text, line.depth, false, is_guess});
        is_guess = line.text == "ftrace: these callers are uncertain";
      }
      return calls;
    };
    const auto made = by_thread(model({}, output.trace.is_attached));
    const CallLog kept(text);
    for (const auto& [tid, lines] : by_thread(kept.lines())) {
      // A child of the mini libc's posix_spawn calls only the libc.
      const auto matters = [&](const CallLine& line) { return names.contains(line.text); };
      if (std::ranges::none_of(lines, matters)) continue;
      std::string reasons;
      const bool fits = std::ranges::any_of(made, [&, &lines = lines](const auto& thread) -> bool {
        const auto result =
            lacks_only_dropped_calls(nested(thread.second), nested(lines), names, dropped);
        reasons += result.message() + std::string("\n");
        return result;
      });
      EXPECT_TRUE(fits) << reasons;
    }
    for (const std::string& name : names) {
      if (dropped.contains(name) || output.trace.is_attached) continue;
      EXPECT_EQ(kept.count(name), whole_.count(name)) << name;
    }
  }

  // Here the callees of a call that is left out move up, so that each still follows its caller.
  std::map<uint64_t, Lines> steady_threads(const Lines& lines) const {
    std::set<std::string> names = names_;
    for (const std::string& name : hazard_.varying) names.erase(name);
    return by_thread(CallLog::of(lines).only(names).lines());
  }

  // A whole log of the same run tells which calls were long. Without one, each thread's kept calls
  // must still be among those that some thread made.
  void check_long_calls(const TracedRun& traced, const TraceOutput& output,
                        const Lines& expected) const {
    EXPECT_TRUE(
        has_few_short_calls(output.recording_path, expected.size(), hazard_.open_at_yields));
    const CallLog recorded(read_as_log(output.recording_path));
    auto kept = steady_threads(recorded.lines());
    const auto calls_of = [](const Lines& lines) {
      std::vector<MadeCall> calls;
      for (const CallLine& line : lines) calls.push_back({line.text, line.depth});
      return calls;
    };
    const auto made = steady_threads(expected);
    for (const auto& [tid, lines] : kept) {
      const std::vector<MadeCall> calls = calls_of(lines);
      EXPECT_TRUE(std::ranges::any_of(made, [&](const auto& thread) -> bool {
        return lacks_only_short_calls(calls_of(thread.second), calls);
      })) << CallLog::of(lines).tree();
    }
    for (const TraceOutput& other : traced.outputs) {
      if (!other.trace.log || !other.trace.filter.keeps_all()) continue;
      const CallLog log(read_file(other.log_path));
      for (const auto& [tid, lines] : steady_threads(log.lines())) {
        if (output.trace.is_attached && lines.front().pid != uint64_t(traced.pid)) continue;
        EXPECT_TRUE(lacks_only_short_calls(with_lengths(lines), calls_of(kept[tid])));
      }
    }
  }

  void check_stats(const TraceOutput& output, const Lines& expected) const {
    const Filter& filter = output.trace.filter;
    // A process that execs or is killed prints no table, and a child of vfork has none of its own.
    if (whole_.pids().size() > 1 || hazard_.may_lose_calls) return;
    const Report stats(output.console);
    const CallLog made = CallLog::of(expected);
    for (const std::string& name : names_) {
      const bool may_vary =
          hazard_.varying.contains(name) && !filter.keeps_all() && !filter.under.contains(name);
      if (!is_counted(hazard_, name) || may_vary) continue;
      EXPECT_EQ(stats.calls_of_all(name), made.count(name)) << name << " in the statistics";
    }
  }

  void check_last_calls(const TraceOutput& output, const Lines& expected) const {
    const Trace& trace = output.trace;
    const CallLog log(output.console);
    EXPECT_EQ(output.console.find(" dies of signal "), output.console.rfind(" dies of signal "));
    const auto printed = by_thread(log.lines());
    auto made = by_thread(steady(expected, trace.filter));
    std::vector<Lines> living;
    for (const std::string& name : hazard_.last_threads)
      living.push_back(made[whole_.first(name).tid]);

    // Each printed thread must be a living one: whole, or its end if there was no room for more.
    for (const auto& [tid, lines] : printed) {
      EXPECT_LE(lines.size(), trace.last);
      const bool is_full = lines.size() == trace.last;
      const Lines last = steady(lines, trace.filter);
      const auto thread = std::ranges::find_if(living, [&](const Lines& all) {
        const size_t shown = is_full ? std::min(last.size(), all.size()) : all.size();
        return tree(last, trace.filter) == tree({all.end() - shown, all.end()}, trace.filter);
      });
      if (thread == living.end()) {
        ADD_FAILURE() << "no thread ended with " << tree(last, trace.filter);
      } else if (!last.empty() || printed.size() == living.size()) {
        living.erase(thread);
      }
    }
    for (const Lines& thread : living)
      EXPECT_EQ(CallLog::of(thread).tree(), "") << "is not in the last calls";
  }

  const BuiltHazard& built_;
  const Hazard& hazard_;
  const std::set<std::string> names_;
  const TracedRun whole_run_;
  const CallLog whole_;
};

}  // namespace

void check_modes(const BuiltHazard& built, size_t turn) { ModeChecks(built).check(turn); }

}  // namespace ftrace::test
