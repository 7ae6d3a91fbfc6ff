// Builds each hazard with each toolchain, and checks that tracing leaves its behaviour as it is and
// gets its calls right.
#include <gtest/gtest.h>

#include <map>
#include <tuple>
#include <utility>

#include "test/hazards/builds.h"
#include "test/hazards/hazard.h"
#include "test/hazards/mode_checks.h"
#include "test/modes/mode.h"
#include "test/support/call_log.h"
#include "test/support/report.h"
#include "test/support/workspace.h"

namespace ftrace::test {
namespace {

struct Case {
  Hazard hazard;
  Build build;
  // Its place among all cases, which picks its share of the modes.
  size_t number;
};

void PrintTo(const Case& the, std::ostream* out) { *out << the.hazard.source; }

std::vector<Case> cases() {
  std::vector<Case> all;
  for (const Hazard& hazard : hazards()) {
    for (const Build& build : builds()) {
      if ((hazard.needs & ~build.also) != 0) continue;
      if ((hazard.unfit & (build.toolchain | build.also)) == 0)
        all.push_back({hazard, build, all.size()});
    }
  }
  return all;
}

// Every column but the time, a thread at a time.
auto columns_of(const CallLog& log) {
  std::map<uint64_t, std::vector<std::tuple<uint64_t, uint64_t, uint64_t, std::string>>> threads;
  for (const CallLine& line : log.lines()) {
    threads[line.tid].emplace_back(line.pid, line.stack_bytes, line.depth, line.text);
  }
  return threads;
}

class Hazards : public testing::TestWithParam<Case> {
 protected:
  void SetUp() override {
    const std::string source = source_path("test/hazards/programs/" + hazard_.source);
    const auto build = [&](const Arguments& with, const std::string& output) {
      return build_.compilers.empty()
                 ? space_.build(source, with, output, {.environment = build_.environment})
                 : space_.build_plainly(build_.compilers[source.ends_with(".cpp") ? 1 : 0], source,
                                        with, output);
    };
    const Arguments common = {"-pthread", "-D_GNU_SOURCE", "-iquote", source_path("")};
    Arguments flags = common;
    flags.insert(flags.end(), build_.flags.begin(), build_.flags.end());
    for (const std::string& flag : hook_flags()) flags.push_back(flag);
    if (source.ends_with(".cpp")) flags.push_back("-std=c++20");
    program_ = build(flags, "program");
    if (build_.toolchain == kUnrebuilt) {
      // The hazards mark the first two with FTRACE_NEVER, and the rest come from libgcc.a.
      unrebuilt_ = skipping(space_, program_,
                            {"on_trap", "untraced_thread", "__cpu_indicator_init",
                             "get_available_features", "set_cpu_feature", "has_cpu_feature"});
      if (hazard_.plugins != 0) unrebuilt_->push_back("--ftrace-module=program,plugin_*");
    }
    for (int i = 1; i <= hazard_.plugins; i++) {
      flags = common;
      flags.insert(flags.end(), {"-shared", "-fPIC", "-DPLUGIN=" + std::to_string(i)});
      build(flags, "plugin_" + std::to_string(i) + ".so");
    }
    untraced_ = space_.run({program_});
    ASSERT_EQ(untraced_.exit_code, 0) << untraced_.out << untraced_.err;
  }

  // Returns its stderr.
  std::string run_traced(const Arguments& flags) {
    Outcome traced =
        space_.run(traced_command({program_}, flags, unrebuilt_), {.timeout_seconds = 120});
    EXPECT_EQ(traced.exit_code, 0) << "signal " << traced.signal;
    EXPECT_EQ(traced.out, untraced_.out);
    return std::move(traced.err);
  }

  void expect_no_message(const std::string& text) {
    if (!hazard_.may_lose_calls) {
      EXPECT_EQ(text, "");
    }
  }

  CallLog read_recording() {
    const Outcome read = space_.run({built_path("bin/ftrace"), "log", "recording"});
    EXPECT_EQ(read.exit_code, 0) << read.err;
    return CallLog(read.out);
  }

  void expect_calls(const CallLog& whole, const std::string& tree) {
    expect_no_message(whole.other_text());
    // The mini libc's own functions are traced too.
    const CallLog log = build_.toolchain == kMini ? whole.only(expected_names(hazard_)) : whole;
    if (!tree.empty()) {
      EXPECT_EQ(log.tree(), tree);
    }
    const auto edges = log.edges();
    for (const Calls& calls : hazard_.calls) {
      size_t times = 0;
      for (const std::string& caller : calls.callers) {
        const auto found = edges.find({caller, calls.callee});
        if (found != edges.end()) times += found->second;
      }
      EXPECT_EQ(times, calls.times) << calls.callee << " in " << testing::PrintToString(edges);
    }
  }

  const std::string& recorded_tree() const {
    return hazard_.recorded_tree.empty() ? hazard_.tree : hazard_.recorded_tree;
  }

  void check_logs() {
    {
      SCOPED_TRACE("--ftrace");
      expect_calls(CallLog(run_traced({"--ftrace"})), hazard_.tree);
    }
    SCOPED_TRACE("--ftrace-out, with no clock");
    expect_no_message(run_traced({"--ftrace-out=log", "--ftrace-clock=none"}));
    expect_calls(CallLog(space_.read("log")), hazard_.tree);
  }

  CallLog check_recording() {
    SCOPED_TRACE("--ftrace-record");
    expect_no_message(run_traced({"--ftrace-record=recording"}));
    CallLog recorded = read_recording();
    expect_calls(recorded, recorded_tree());
    return recorded;
  }

  void check_both_at_once() {
    SCOPED_TRACE("--ftrace-out with --ftrace-record");
    expect_no_message(run_traced({"--ftrace-out=log", "--ftrace-record=recording"}));
    const CallLog live(space_.read("log"));
    expect_calls(live, hazard_.tree);
    if (hazard_.may_lose_calls || hazard_.cuts_calls_short || !hazard_.recorded_tree.empty())
      return;
    EXPECT_TRUE(columns_of(read_recording()) == columns_of(live));
  }

  // Each of the outputs from here on has stubs of its own.
  void check_last() {
    SCOPED_TRACE("--ftrace-last");
    run_traced({"--ftrace-last=5"});
    run_traced({"--ftrace-record=recording", "--ftrace-last=5"});
    expect_calls(read_recording(), recorded_tree());
  }

  void check_slow() {
    SCOPED_TRACE("--ftrace-slow");
    expect_no_message(run_traced({"--ftrace-record=recording", "--ftrace-slow=*:0"}));
    // A forked child's slow calls come with their callers, which a whole recording has only in the
    // parent. So a tree with "?(" in it is not compared.
    expect_calls(read_recording(),
                 recorded_tree().find("?(") == std::string::npos ? recorded_tree() : "");
  }

  void check_selections(const CallLog& whole) {
    for (const char* flag : {"--ftrace-ring=64K", "--ftrace-min=1ns"}) {
      SCOPED_TRACE(flag);
      expect_no_message(run_traced({"--ftrace-record=recording", flag}));
      const CallLog part = read_recording();
      EXPECT_FALSE(part.lines().empty());
      for (const std::string& name : expected_names(hazard_)) {
        if (is_counted(hazard_, name)) {
          EXPECT_LE(part.count(name), whole.count(name)) << name;
        }
      }
    }
  }

  void check_stats(const CallLog& whole) {
    SCOPED_TRACE("--ftrace-stats");
    const Report stats(run_traced({"--ftrace-stats"}));
    // A process that execs or is killed prints no table.
    if (whole.pids().size() > 1) return;
    for (const std::string& name : expected_names(hazard_)) {
      if (is_counted(hazard_, name)) {
        EXPECT_EQ(stats.calls_of_all(name), whole.count(name)) << name;
      }
    }
  }

  const Hazard& hazard_ = GetParam().hazard;
  const Build& build_ = GetParam().build;
  Workspace space_;
  std::string program_;
  Unrebuilt unrebuilt_;
  Outcome untraced_;
};

TEST_P(Hazards, RunAsUntracedAndShowTheirCalls) {
  check_logs();
  const CallLog whole = check_recording();
  if (build_.is_brief) return;
  check_both_at_once();
  check_modes({hazard_, space_, program_, untraced_.out, build_.toolchain == kMini, unrebuilt_},
              GetParam().number);
  if (build_.toolchain != kPie) return;
  check_last();
  check_slow();
  check_selections(whole);
  check_stats(whole);
}

INSTANTIATE_TEST_SUITE_P(, Hazards, testing::ValuesIn(cases()), [](const auto& each) {
  const std::string& source = each.param.hazard.source;
  return source.substr(0, source.find('.')) + "_" + each.param.build.name;
});

}  // namespace
}  // namespace ftrace::test
