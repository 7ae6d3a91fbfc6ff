#include "test/bench/tracers/ours.h"

#include <csignal>
#include <fstream>
#include <stdexcept>

namespace ftrace::bench {
namespace {

class OurTracer : public Tracer {
 public:
  OurTracer(const Workload& workload, std::string program, Words flags)
      : Tracer(workload), program_(std::move(program)), flags_(std::move(flags)) {}

  void start_through(std::string tool) { launcher_ = std::move(tool); }

 protected:
  Words untraced(const Words& arguments) const { return Words{program_} + arguments; }
  Words traced(const Words& arguments) const {
    if (launcher_.empty()) return untraced(arguments) + flags_;
    return Words{launcher_, "run"} + flags_ + Words{"--"} + untraced(arguments);
  }

  // A warning means that something was lost, or that a flag had no effect.
  Cost trace(const Words& arguments) override {
    const Finished finished = run({traced(arguments)});
    if (finished.err.starts_with("ftrace: ")) throw std::runtime_error(finished.err);
    return finished.cost;
  }

  Tally tally_report(const std::string& report) const { return tally_table(report, "$1", "$NF"); }

 private:
  std::string program_;
  Words flags_;
  std::string launcher_;
};

class Log final : public OurTracer {
 public:
  Log(const Workload& workload, const std::string& program, Sink sink, const Words& flags)
      : OurTracer(workload, program, Words{"--ftrace"} + flags), sink_(sink) {}

 private:
  Cost trace(const Words& arguments) override {
    return run({.words = traced(arguments), .err = sink_}).cost;
  }

  Tally count(const Words& arguments) override {
    run({.words = traced(arguments), .err = Sink::kFile});
    const std::string request = " " + workload().request_function;
    Tally tally;
    std::ifstream log(kOutputFile);
    for (std::string line; std::getline(log, line);) {
      if (line.starts_with("FUN ")) tally.calls++;
      if (line.ends_with(request)) tally.requests++;
    }
    return tally;
  }

  Sink sink_;
};

class Recording final : public OurTracer {
 public:
  Recording(Plan& plan, const Workload& workload, const std::string& program, const Words& flags)
      : OurTracer(workload, program, Words{record_flag()} + flags),
        reader_(plan.product("bin/ftrace")) {}

 private:
  Tally count(const Words& arguments) override {
    trace(arguments);
    return tally_report(run({{reader_, "report", kOutputFile}}).out);
  }

  std::string reader_;
};

class Selective final : public OurTracer {
 public:
  using OurTracer::OurTracer;

 private:
  Tally count(const Words& arguments) override {
    return tally_report(run({untraced(arguments) + Words{"--ftrace-stats"}}).err);
  }
};

class Handler final : public OurTracer {
 public:
  using OurTracer::OurTracer;

 private:
  Tally count(const Words& arguments) override {
    return tally_report(run({traced(arguments), {"COUNT=" + workload().request_function}}).err);
  }
};

class TwoTraces final : public OurTracer {
 public:
  TwoTraces(Plan& plan, const Workload& workload, const std::string& program, const Words& own,
            Words attached)
      : OurTracer(workload, program, own),
        tool_(plan.product("bin/ftrace")),
        attached_(std::move(attached)) {}

 private:
  struct Result {
    Cost cost;
    std::string tools_stderr;
  };

  // The cost is the program's alone. The tool only waits, since no log passes through it.
  Result run_attached(const Words& arguments, const Words& flags) const {
    Child program({traced(arguments)});
    program.await_stop();
    Child tool({Words{tool_, "attach", std::to_string(program.pid())} + flags});
    if (!tool.await_message("attached to process")) throw std::runtime_error(tool.wait().err);
    kill(program.pid(), SIGCONT);
    const Finished finished = program.wait();
    if (!finished.err.empty()) throw std::runtime_error(finished.err);
    return {finished.cost, tool.wait().err};
  }

  Cost trace(const Words& arguments) override { return run_attached(arguments, attached_).cost; }

  Tally count(const Words& arguments) override {
    return tally_report(run_attached(arguments, {"--ftrace-stats"}).tools_stderr);
  }

  std::string tool_;
  Words attached_;
};

}  // namespace

TracerPointer trace_to_log(const Workload& workload, const std::string& program, Sink sink,
                           const Words& flags) {
  return std::make_shared<Log>(workload, program, sink, flags);
}

TracerPointer trace_to_recording(Plan& plan, const Workload& workload, const std::string& program,
                                 const Words& flags) {
  return std::make_shared<Recording>(plan, workload, program, flags);
}

TracerPointer under_ftrace_run(Plan& plan, const TracerPointer& tracer) {
  dynamic_cast<OurTracer&>(*tracer).start_through(plan.product("bin/ftrace"));
  return tracer;
}

TracerPointer trace_to_handler(const Workload& workload, const std::string& program) {
  return std::make_shared<Handler>(workload, program, Words{});
}

TracerPointer trace_twice(Plan& plan, const Workload& workload, const std::string& program,
                          const Words& own, const Words& attached) {
  return std::make_shared<TwoTraces>(plan, workload, program, own, attached);
}

TracerPointer trace_selectively(const Workload& workload, const std::string& program,
                                const Words& flags) {
  return std::make_shared<Selective>(workload, program, flags);
}

}  // namespace ftrace::bench
