// The speed and memory of the `ftrace` tool, beside uftrace's commands for the same jobs.

#include <fmt/format.h>

#include <filesystem>

#include "test/bench/harness/table.h"
#include "test/bench/harness/trial.h"
#include "test/bench/sections/section.h"
#include "test/bench/tracers/ours.h"
#include "test/bench/tracers/peers.h"

namespace ftrace::bench {
namespace {

// Chosen so that a reader's start-up is a small part of its time.
constexpr double kOurCalls = 1e7;
constexpr double kPeerCalls = 1e6;

// A trace, moved out of the way of the next run.
struct SavedTrace {
  SavedTrace(Tracer& tracer, long requests, const std::string& name)
      : path(name), calls(tracer.verify(requests).calls * requests) {
    std::filesystem::remove_all(path);
    std::filesystem::rename(kOutputFile, path);
  }

  const Trial& read_with(Rounds& rounds, const Words& command) const {
    return rounds.add({.words = command + Words{path}, .out = Sink::kNull});
  }
  Samples millions_a_second(const Trial& trial) const { return calls * 1e3 / trial.wall_ns; }

  std::string path;
  double calls;
};

class Race {
 public:
  Race(Plan& plan, const Workload& workload)
      : workload_(workload),
        reader_(plan.product("bin/ftrace")),
        ours_(trace_to_recording(plan, workload, plan.program(workload.name + "-sleds"))),
        round_count_((plan.rounds() + 1) / 2) {
    try {
      uftrace_ = trace_with_uftrace(plan, workload);
    } catch (const Unavailable& missing) {
      skipped_ = missing.reason;
    }
  }

  void operator()(RatioTable& table) {
    const SavedTrace ours(*ours_, workload_.requests_for(kOurCalls), "our-trace");
    const std::optional<SavedTrace> theirs = record_with_uftrace();
    for (const auto& [command, their_command] :
         {std::pair{"report", "report"}, {"log", "replay"}}) {
      Rounds rounds;
      const Trial& our_trial = ours.read_with(rounds, {reader_, command});
      const Trial* their_trial =
          theirs ? &theirs->read_with(rounds, {"uftrace", their_command, "--no-pager", "-d"})
                 : nullptr;
      rounds.run(round_count_);

      const char* unit = "million calls/s";
      const Samples speed = ours.millions_a_second(our_trial);
      const std::string subject = fmt::format("{}: `ftrace {}`", workload_.title, command);
      if (command == std::string("report")) {
        table.add(subject + " / 80 million a second", speed, 80, unit, at_least(1));
      }
      const std::string figure = fmt::format("{} / `uftrace {}`", subject, their_command);
      if (theirs) {
        table.add(figure, speed, theirs->millions_a_second(*their_trial), unit, at_least(10));
      } else {
        table.add_skipped(figure, skipped_);
      }
    }
  }

 private:
  std::optional<SavedTrace> record_with_uftrace() {
    try {
      if (uftrace_) return SavedTrace(*uftrace_, workload_.requests_for(kPeerCalls), "their-trace");
    } catch (const std::runtime_error& error) {
      skipped_ = error.what();
    }
    return {};
  }

  const Workload& workload_;
  std::string reader_;
  TracerPointer ours_;
  TracerPointer uftrace_;
  std::string skipped_;
  int round_count_;
};

Figures plan_memory(Plan& plan) {
  return [reader = plan.product("bin/ftrace"),
          tracer = trace_to_recording(plan, kDuktape, plan.program("duktape-sleds"))](
             RatioTable& table) {
    const auto peak_kib = [&](double calls) {
      tracer->time(kDuktape.requests_for(calls));
      return run({.words = {reader, "report", kOutputFile}, .out = Sink::kNull}).peak_kib;
    };
    table.add("memory of `ftrace report`: 100 million calls / 10 million", peak_kib(1e8),
              peak_kib(1e7), "KiB", kFlat);
  };
}

}  // namespace

Section plan_reading(Plan& plan) {
  std::vector<Figures> figures;
  for (const Workload* workload : {&kRecursion, &kDuktape}) {
    if (plan.wants({"reader", "speed", workload->name}))
      figures.emplace_back(Race(plan, *workload));
  }
  if (plan.wants({"reader", "memory"})) figures.push_back(plan_memory(plan));
  return ratio_section("Reading a recording", figures);
}

}  // namespace ftrace::bench
