#include "test/bench/tracers/ours.h"

#include <fstream>
#include <stdexcept>

namespace ftrace::bench {
namespace {

class OurTracer : public Tracer {
 public:
  OurTracer(const Workload& workload, std::string program, Words flags)
      : Tracer(workload), program_(std::move(program)), flags_(std::move(flags)) {}

 protected:
  Words untraced(const Words& arguments) const { return Words{program_} + arguments; }
  Words traced(const Words& arguments) const { return untraced(arguments) + flags_; }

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

}  // namespace

TracerPointer trace_to_log(const Workload& workload, const std::string& program, Sink sink,
                           const Words& flags) {
  return std::make_shared<Log>(workload, program, sink, flags);
}

TracerPointer trace_to_recording(Plan& plan, const Workload& workload, const std::string& program,
                                 const Words& flags) {
  return std::make_shared<Recording>(plan, workload, program, flags);
}

TracerPointer trace_to_handler(const Workload& workload, const std::string& program) {
  return std::make_shared<Handler>(workload, program, Words{});
}

TracerPointer trace_selectively(const Workload& workload, const std::string& program,
                                const Words& flags) {
  return std::make_shared<Selective>(workload, program, flags);
}

}  // namespace ftrace::bench
