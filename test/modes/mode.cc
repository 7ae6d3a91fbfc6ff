#include "test/modes/mode.h"

#include <gtest/gtest.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <list>
#include <numeric>
#include <regex>
#include <sstream>
#include <stdexcept>

#include "test/modes/dropped_calls.h"
#include "test/support/call_log.h"

namespace ftrace::test {
namespace {

// Values for --ftrace-last: more calls than any of the programs makes, and few enough that the ring
// wraps.
constexpr size_t kAllCalls = 1'000'000;
constexpr size_t kFewCalls = 37;

std::string log_name(size_t index) { return "log" + std::to_string(index); }
std::string recording_name(size_t index) { return "recording" + std::to_string(index); }

Arguments flags_of(const Trace& trace, size_t index) {
  Arguments flags = trace.filter.flags("--ftrace-");
  if (trace.log) flags.push_back("--ftrace-out=" + log_name(index));
  if (trace.sync) flags.push_back("--ftrace-sync");
  if (trace.record) flags.push_back("--ftrace-record=" + recording_name(index));
  if (trace.ring) flags.push_back("--ftrace-ring=16M");
  if (trace.min) flags.push_back("--ftrace-min=" + std::to_string(kMinNs) + "ns");
  if (trace.stats) flags.push_back("--ftrace-stats");
  if (trace.budget) flags.emplace_back(kTinyBudget);
  if (trace.last != 0) flags.push_back("--ftrace-last=" + std::to_string(trace.last));
  return flags;
}

void await_stop(pid_t pid) {
  siginfo_t info{};
  if (waitid(P_PID, pid, &info, WSTOPPED | WEXITED | WNOWAIT) != 0 || info.si_code != CLD_STOPPED) {
    throw std::runtime_error("the program ended before it could be attached to");
  }
}

// Leaves out the lines in which the tool says that it has attached, that a child was not traced,
// and that the program has ended.
std::string without_progress(const std::string& text) {
  std::istringstream lines(text);
  std::string rest;
  for (std::string line; std::getline(lines, line);) {
    if (line.find("attached to process") == line.npos && line.find(" has ended") == line.npos &&
        line.find("--follow-forks traces children") == line.npos) {
      rest += line + "\n";
    }
  }
  return rest;
}

}  // namespace

std::vector<Mode> unfiltered_modes() {
  return {
      {{.record = true, .min = true}},
      {{.last = kAllCalls}},
      {{.record = true, .ring = true, .stats = true}},
      {{.is_attached = true, .log = true}},
      {{.log = true, .record = true, .min = true}},
      {{.last = kFewCalls}},
      {{.log = true, .last = kFewCalls}},
      {{.is_attached = true, .record = true, .stats = true}},
      {{.record = true, .last = kAllCalls}},
      {{.log = true, .stats = true}},
      {{.log = true, .sync = true}},
      {{.stats = true}},
  };
}

std::vector<Mode> filtered_modes(const std::vector<Filter>& filters) {
  std::vector<Mode> modes;
  for (const Filter& filter : filters) {
    modes.push_back({{.log = true, .filter = filter}});
    modes.push_back({{.record = true, .filter = filter}});
    modes.push_back({{.stats = true, .last = kAllCalls, .filter = filter}});
    modes.push_back({{.record = true, .ring = true, .stats = true, .filter = filter}});
    modes.push_back({{.is_attached = true, .log = true, .record = true, .filter = filter}});
  }
  return modes;
}

std::vector<Mode> paired_modes(const std::vector<Filter>& filters) {
  const Trace ring = {.record = true, .ring = true};
  std::vector<Mode> modes = {
      {ring, {.is_attached = true, .log = true}},
      {{.log = true}, {.is_attached = true, .record = true, .min = true}},
      {{.record = true, .min = true}, {.is_attached = true, .record = true, .stats = true}},
      {{.last = kFewCalls}, {.is_attached = true, .record = true, .ring = true}},
      {{.stats = true}, {.is_attached = true, .last = kAllCalls}},
  };
  for (size_t i = 0; i < filters.size(); i++) {
    const Filter& one = filters[i];
    const Filter& other = filters[(i + 1) % filters.size()];
    modes.push_back({ring, {.is_attached = true, .log = true, .stats = true, .filter = one}});
    modes.push_back(
        {{.log = true, .filter = one}, {.is_attached = true, .record = true, .filter = other}});
  }
  return modes;
}

std::vector<Mode> budget_modes() {
  return {
      {{.record = true, .budget = true}},
      {{.log = true, .budget = true}},
      {{.is_attached = true, .record = true, .budget = true}},
      {{.record = true, .budget = true}, {.is_attached = true, .record = true}},
      {{.log = true}, {.is_attached = true, .log = true, .budget = true}},
  };
}

std::vector<Mode> share_of(const std::vector<Mode>& modes, size_t count, size_t turn) {
  if (getenv("EVERY_MODE") != nullptr || modes.size() <= count) return modes;
  // A step that shares no factor with the size visits every mode before it repeats one.
  size_t step = modes.size() / count + 1;
  while (std::gcd(step, modes.size()) != 1) step++;
  std::vector<Mode> share;
  for (size_t i = turn * count; i < (turn + 1) * count; i++) {
    share.push_back(modes[i * step % modes.size()]);
  }
  return share;
}

std::string describe(const Mode& mode) {
  std::string text;
  for (size_t i = 0; i < mode.size(); i++) {
    text += i != 0 ? ", and " : "";
    text += mode[i].is_attached ? "attached with" : "run with";
    for (const std::string& flag : flags_of(mode[i], i)) text += " " + flag;
  }
  return text;
}

Arguments hook_flags() { return {"-include", source_path("test/modes/program_hooks.h")}; }

Arguments skipping(const Workspace& workspace, const std::string& program,
                   const Arguments& functions) {
  const std::string symbols = workspace.run({"nm", "--demangle", program}).out;
  std::string flag = "--ftrace-skip=hooks_begin,hooks_end";
  for (const std::string& name : functions) {
    if (std::regex_search(symbols, std::regex(" [tTW] " + name + "[(.\\n]"))) flag += "," + name;
  }
  return {flag};
}

Arguments traced_command(const Arguments& command, const Arguments& flags,
                         const Unrebuilt& unrebuilt) {
  if (!unrebuilt) return command + flags;
  return Arguments{built_path("bin/ftrace"), "run"} + flags + *unrebuilt + Arguments{"--"} +
         command;
}

TracedRun run_in_mode(const Workspace& workspace, const Arguments& command, const Mode& mode,
                      const Unrebuilt& unrebuilt) {
  TracedRun run;
  for (size_t i = 0; i < mode.size(); i++) {
    const TraceOutput& output = run.outputs.emplace_back(
        TraceOutput{mode[i], workspace.path(log_name(i)), workspace.path(recording_name(i)), ""});
    std::filesystem::remove(output.log_path);
    std::filesystem::remove(output.recording_path);
    if (mode[i].last != 0) run.fatal_signal = SIGHUP;
  }
  if (run.fatal_signal != 0) workspace.write("die-at-exit", "");
  if (mode.back().is_attached) workspace.write("stop-at-start", "");

  const Launch launch = {.directory = workspace.directory(), .timeout_seconds = 120};
  Process program(
      mode[0].is_attached ? command : traced_command(command, flags_of(mode[0], 0), unrebuilt),
      launch);
  run.pid = program.pid();
  if (mode.back().is_attached) await_stop(run.pid);
  std::list<Process> tools;
  for (size_t i = 0; i < mode.size(); i++) {
    if (!mode[i].is_attached) continue;
    // The tool's stderr goes where await_output can see it.
    const Arguments attach = {"sh",
                              "-c",
                              "exec \"$0\" \"$@\" 2>&1",
                              built_path("bin/ftrace"),
                              "attach",
                              std::to_string(run.pid)};
    Process& tool =
        tools.emplace_back(attach + flags_of(mode[i], i) + unrebuilt.value_or(Arguments()), launch);
    if (!tool.await_output("attached to process")) {
      throw std::runtime_error("cannot attach: " + tool.wait().out);
    }
  }
  if (!tools.empty()) kill(run.pid, SIGCONT);
  run.outcome = program.wait();

  if (mode[0].is_attached) {
    EXPECT_EQ(run.outcome.err, "");
  }
  auto tool = tools.begin();
  for (TraceOutput& output : run.outputs) {
    output.console = run.outcome.err;
    if (!output.trace.is_attached) continue;
    const Outcome outcome = tool++->wait();
    EXPECT_EQ(outcome.exit_code, 0) << outcome.out;
    output.console = without_progress(outcome.out);
  }
  return run;
}

std::string read_as_log(const std::string& recording_path, const Arguments& flags) {
  Arguments command = {built_path("bin/ftrace"), "log", recording_path};
  command.insert(command.end(), flags.begin(), flags.end());
  Outcome outcome = run(command);
  EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
  return std::move(outcome.out);
}

// A short call stays if it never ends, or if it is open when a block fills, which is rare.
bool has_few_short_calls(const std::string& recording_path, size_t calls_made, size_t must_stay) {
  const CallLog kept(read_as_log(recording_path));
  const CallLog not_short(
      read_as_log(recording_path, {"--min=" + std::to_string(kMinNs / 2) + "ns"}));
  std::map<uint64_t, size_t> open_at_end;
  for (const CallLine& line : kept.lines()) open_at_end[line.tid] = line.depth + 1;
  size_t allowed = must_stay + calls_made / 10;
  for (const auto& [tid, calls] : open_at_end) allowed += calls;
  return kept.lines().size() - not_short.lines().size() <= allowed;
}

}  // namespace ftrace::test
