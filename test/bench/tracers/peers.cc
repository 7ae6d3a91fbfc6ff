// The peers that need no daemon.
#include "test/bench/tracers/peers.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <filesystem>
#include <stdexcept>

namespace ftrace::bench {
namespace {

namespace fs = std::filesystem;

class Uftrace final : public Tracer {
 public:
  Uftrace(Plan& plan, const Workload& workload, const std::string& kind, Words options)
      : Tracer(workload),
        program_(plan.program(workload.name + "-" + kind)),
        options_(std::move(options)) {}

 private:
  // Its recorder is the program's parent, so the cost includes both.
  Cost trace(const Words& arguments) override {
    const Words record = {"uftrace", "record", "--no-libcall", "--no-event", "-d", kOutputFile};
    return run({record + options_ + Words{program_} + arguments}).cost;
  }

  Tally count(const Words& arguments) override {
    trace(arguments);
    const Words report = {"uftrace", "report", "--no-pager", "-f", "call", "-d", kOutputFile};
    return tally_table(run({report}).out, "$1", "$2");
  }

  std::string program_;
  Words options_;
};

class Xray final : public Tracer {
 public:
  // The environments of a run that is timed, and of one that is counted.
  Xray(Plan& plan, const Workload& workload, Words timed, Words counted)
      : Tracer(workload),
        program_(plan.program(workload.name + "-xray")),
        timed_(std::move(timed)),
        counted_(std::move(counted)) {}

 private:
  Cost trace(const Words& arguments) override {
    return run({Words{program_} + arguments, timed_}).cost;
  }

  Tally count(const Words& arguments) override {
    run({Words{program_} + arguments, counted_});
    if (fs::is_empty(kOutputFolder)) throw std::runtime_error("XRay wrote no log");
    // `llvm-xray account` loses calls that span two of the flight recorder's buffers.
    constexpr char kTable[] = R"sh(
      llvm-xray convert --output-format=yaml --symbolize --instr_map="$1" "$2" | awk -F '[ ,]+' '
        /kind: function-enter/ { calls[$9]++ }
        END { for (name in calls) print calls[name], name }')sh";
    const std::string log = fs::directory_iterator(kOutputFolder)->path();
    return tally_table(run({{"sh", "-c", kTable, "sh", program_, log}}).out, "$1", "$2");
  }

  std::string program_;
  Words timed_;
  Words counted_;
};

void require_xray() {
  require_programs({"clang", "llvm-xray"});
  require_library("clang", "libclang_rt.xray-x86_64.a");
}

std::string xray_options(const std::string& more = "") {
  return fmt::format("XRAY_OPTIONS=xray_logfile_base={} {}", kOutputFile, more);
}

// Counts entries and records nothing, which is the least that a uprobe can cost.
class Uprobes final : public Tracer {
 public:
  Uprobes(Plan& plan, const Workload& workload)
      : Tracer(workload), program_(plan.program(workload.name + "-plain")) {}

 private:
  // A uprobe belongs to a file, so the probes go on a copy that no other process runs.
  Finished probe(const Words& arguments) const {
    const std::string copy = fs::absolute("probed");
    fs::copy_file(program_, copy, fs::copy_options::skip_existing);
    const std::string script = fmt::format(
        "uprobe:{0}:fibonacci /pid == cpid/ {{ @fibonacci = count(); }}"
        "uprobe:{0}:request /pid == cpid/ {{ @request = count(); }}"
        "uprobe:{0}:main /pid == cpid/ {{ @start = nsecs; }}"
        "uretprobe:{0}:main /pid == cpid/ {{ @wall = nsecs - @start; }}",
        copy);
    const std::string command = fmt::format("{} {}", copy, fmt::join(arguments, " "));
    return run({{"bpftrace", "-e", script, "-c", command}});
  }

  static double map_value(const Finished& finished, const std::string& name) {
    const std::string label = "@" + name + ": ";
    const size_t at = finished.out.find(label);
    return at == std::string::npos ? 0 : std::stod(finished.out.substr(at + label.size()));
  }

  // Wall time is main's, since removing the probes takes long and varies much.
  Cost trace(const Words& arguments) override {
    const Finished finished = probe(arguments);
    return {finished.cost.cpu_ns, map_value(finished, "wall")};
  }

  Tally count(const Words& arguments) override {
    const Finished finished = probe(arguments);
    const double requests = map_value(finished, "request");
    return {map_value(finished, "fibonacci") + requests, requests};
  }

  std::string program_;
};

}  // namespace

TracerPointer trace_with_uftrace(Plan& plan, const Workload& workload) {
  require_programs({"uftrace"});
  return std::make_shared<Uftrace>(plan, workload, "pg", Words{});
}

TracerPointer trace_with_uftrace_patching(Plan& plan, const Workload& workload) {
  require_programs({"uftrace"});
  return std::make_shared<Uftrace>(plan, workload, "plain", Words{"-P", "."});
}

TracerPointer trace_with_xray_basic(Plan& plan, const Workload& workload) {
  require_xray();
  const Words environment = {xray_options("patch_premain=true xray_mode=xray-basic"),
                             "XRAY_BASIC_OPTIONS=func_duration_threshold_us=0"};
  return std::make_shared<Xray>(plan, workload, environment, environment);
}

// Timed with a ring as large as ours, and counted with one that holds the whole run.
TracerPointer trace_with_xray_flight_recorder(Plan& plan, const Workload& workload) {
  require_xray();
  const auto ring_of = [](int buffers) {
    return Words{xray_options(), fmt::format("XRAY_FLIGHT_RECORDER=func_duration_threshold_us=0 "
                                             "buffer_size=65536 buffer_max={}",
                                             buffers)};
  };
  return std::make_shared<Xray>(plan, workload, ring_of(16), ring_of(1024));
}

TracerPointer trace_with_uprobes(Plan& plan, const Workload& workload) {
  require_programs({"bpftrace"});
  if (&workload != &kRecursion) throw Unavailable{"more functions than bpftrace's 512 probes"};
  return std::make_shared<Uprobes>(plan, workload);
}

void require_programs(const Words& names) {
  for (const std::string& name : names) {
    if (system::find_programs(name).empty()) throw Unavailable{name + " is not installed"};
  }
}

void require_library(const std::string& compiler, const std::string& name) {
  if (!run({{compiler, "-print-file-name=" + name}}).out.starts_with('/')) {
    throw Unavailable{name + " is not installed"};
  }
}

}  // namespace ftrace::bench
