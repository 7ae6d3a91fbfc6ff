#include "test/bench/sections/call_rows.h"

#include <functional>

#include "test/bench/tracers/ours.h"
#include "test/bench/tracers/peers.h"

namespace ftrace::bench {
namespace {

class RowList {
 public:
  RowList(Plan& plan, const Workload& workload) : plan_(plan), workload_(workload) {}

  std::vector<CallRow> take() {
    add_logs();
    add_recordings();
    add_handler();
    add_combinations();
    add_peers();
    return std::move(rows_);
  }

 private:
  std::string build(const std::string& kind) { return plan_.program(workload_.name + "-" + kind); }

  bool wants(const CallRow& row) {
    Words tags = row.tags + Words{"calls", workload_.name};
    if (row.is_single_output()) tags.push_back("release");
    return plan_.wants(tags);
  }

  // `make` takes a program. `kind` and `baseline` are kinds of build.
  void add_ours(CallRow row, const std::function<TracerPointer(const std::string&)>& make,
                const std::string& kind = "sleds", const std::string& baseline = "plain") {
    if (!wants(row)) return;
    row.baseline = build(baseline);
    row.tracer = make(build(kind));
    if (row.is_single_output() && !plan_.release().empty()) {
      row.released = make(build("released-" + kind));
    }
    rows_.push_back(std::move(row));
  }

  void add_log(CallRow row, Sink sink, const Words& flags = {}) {
    add_ours(std::move(row),
             [&](auto& program) { return trace_to_log(workload_, program, sink, flags); });
  }

  void add_recording(CallRow row, const Words& flags = {}) {
    add_ours(std::move(row),
             [&](auto& program) { return trace_to_recording(plan_, workload_, program, flags); });
  }

  void add_selective(CallRow row, const Words& flags) {
    add_ours(std::move(row),
             [&](auto& program) { return trace_selectively(workload_, program, flags); });
  }

  void add_peer(const Words& tags, const std::string& label, double calls,
                TracerPointer (*make)(Plan&, const Workload&),
                const std::string& baseline = "plain") {
    CallRow row = {Words{"peers"} + tags, label, {}, true, calls};
    if (!wants(row)) return;
    try {
      row.tracer = make(plan_, workload_);
      row.baseline = build(baseline);
    } catch (const Unavailable& missing) {
      row.skipped = missing.reason;
    }
    rows_.push_back(std::move(row));
  }

  void add_logs() {
    add_log({{"log", "null"}, "log to /dev/null", {2, 1.25}, true}, Sink::kNull);
    add_ours(
        {{"log", "mini"}, "log to /dev/null, mini libc", {2, 1.25}},
        [&](auto& program) { return trace_to_log(workload_, program, Sink::kNull); }, "mini",
        "mini");
    if (&workload_ == &kRecursion) {
      add_ours({{"log", "threads"}, "log to /dev/null, two threads", {2}}, [](auto& program) {
        return trace_to_log(kRecursionInTwoThreads, program, Sink::kNull);
      });
    }
    add_log({{"log", "untimed"}, "log to /dev/null, `--ftrace-clock=none`", {0.6}}, Sink::kNull,
            {"--ftrace-clock=none"});
    add_log({{"log", "vdso"}, "log to /dev/null, `--ftrace-clock=monotonic`", {}, false, 1e6},
            Sink::kNull, {"--ftrace-clock=monotonic"});
    add_log({{"log", "sync"}, "log to /dev/null, `--ftrace-sync`", {}, false, 3e5}, Sink::kNull,
            {"--ftrace-sync"});
    add_ours(
        {{"log", "sync-mini"}, "log to /dev/null, `--ftrace-sync`, mini libc", {}, false, 3e5},
        [&](auto& program) {
          return trace_to_log(workload_, program, Sink::kNull, {"--ftrace-sync"});
        },
        "mini", "mini");
    add_log({{"log", "sync-out"}, "`--ftrace-out=/dev/null --ftrace-sync`", {}, false, 3e5},
            Sink::kNull, {"--ftrace-sync", "--ftrace-out=/dev/fd/2"});
    add_log({{"log", "file"}, "log to a file", {}, true, 1e6}, Sink::kFile);
    add_log({{"log", "pipe"}, "log to a pipe", {4}, false, 1e6}, Sink::kPipe);
  }

  void add_recordings() {
    add_recording({{"timed", "record"}, "recording to a file", {3, 2.1}, true});
    add_recording({{"timed", "record-vdso"},
                   "recording to a file, `--ftrace-clock=monotonic`",
                   {},
                   false,
                   1e6},
                  {"--ftrace-clock=monotonic"});
    add_selective({{"timed", "ring"}, "`--ftrace-ring=1M`", {2.2}, true},
                  {record_flag(), "--ftrace-ring=1M"});
    add_selective({{"timed", "slow"}, "`--ftrace-slow`, no request slow", {2.2}},
                  {record_flag(), "--ftrace-slow=" + workload_.request_function + ":1s"});
    add_selective({{"timed", "min"}, "`--ftrace-min=5us`", {3}},
                  {record_flag(), "--ftrace-min=5us"});
    add_selective({{"timed", "stats"}, "`--ftrace-stats`", {3}, true}, {"--ftrace-stats"});
    add_selective({{"last"}, "`--ftrace-last=100`"}, {"--ftrace-last=100"});
  }

  void add_handler() {
    add_ours(
        {{"handler"}, "a handler that does nothing", {4}, false, 1e6},
        [&](auto& program) { return trace_to_handler(workload_, program); }, "sleds-handler");
  }

  void add_combinations() {
    add_selective({{"combined", "ring-stats"}, "`--ftrace-ring=1M` with `--ftrace-stats`", {3.5}},
                  {record_flag(), "--ftrace-ring=1M", "--ftrace-stats"});
    add_log({{"combined", "log-last"}, "log to /dev/null with `--ftrace-last=100`", {2.5}},
            Sink::kNull, {"--ftrace-last=100"});
    add_recording({{"combined", "log-record"}, "log to /dev/null with a recording"},
                  {"--ftrace-out=/dev/null"});
    add_beside_ring(
        {{"combined", "two", "two-stats"}, "two traces: a ring, and `--ftrace-stats` attached"},
        "--ftrace-stats");
    add_beside_ring(
        {{"combined", "two", "two-log"}, "two traces: a ring, and a log to /dev/null attached"},
        "--ftrace-out=/dev/null");
  }

  void add_beside_ring(CallRow row, const std::string& attached) {
    const auto make = [&](auto& program) {
      return trace_twice(plan_, workload_, program, {record_flag(), "--ftrace-ring=1M"},
                         {attached});
    };
    add_ours(std::move(row), make, "sleds-stopped");
  }

  // XRay needs clang, so its baseline is its own build, unpatched.
  void add_peers() {
    add_peer({"uftrace"}, "uftrace", 1e6, trace_with_uftrace);
    add_peer({"lttng"}, "LTTng-UST", 5e5, trace_with_lttng);
    add_peer({"xray", "flight"}, "XRay, flight recorder", 5e5, trace_with_xray_flight_recorder,
             "xray");
    add_peer({"xray", "basic"}, "XRay, basic", 2e5, trace_with_xray_basic, "xray");
    add_peer({"uprobes"}, "uprobes, counting entries", 3e5, trace_with_uprobes);
  }

  Plan& plan_;
  const Workload& workload_;
  std::vector<CallRow> rows_;
};

}  // namespace

std::vector<CallRow> plan_call_rows(Plan& plan, const Workload& workload) {
  return RowList(plan, workload).take();
}

}  // namespace ftrace::bench
