#include "tool/reader/print/info.h"

#include <elf.h>

#include <ctime>
#include <map>
#include <unordered_map>
#include <utility>

#include "ftrace/format/marker_text.h"
#include "tool/reader/analysis/left_out.h"
#include "tool/reader/analysis/own_share.h"
#include "tool/reader/analysis/process_tree.h"
#include "tool/reader/io/text.h"
#include "tool/reader/print/listing.h"
#include "tool/reader/print/processes.h"

namespace ftrace::reader {
namespace {

constexpr size_t kMostSignals = 4;

struct Counts final : CallSink {
  void enter(const Frame& frame) override { calls += frame.origin == Origin::kCalled ? 1 : 0; }

  void leave(const Frame& frame, uint64_t end_ns, Exit exit) override {
    last_ns = std::max(last_ns, end_ns);
    if (!is_timed(frame.origin)) return;
    if (exit == Exit::kUnfinished) unfinished++;
    if (exit == Exit::kReturned || is_imprecise(exit)) exits++;
  }

  void mark(const Marker& marker) override {
    if (!marker.is_signal) {
      markers++;
    } else if (signals.size() < kMostSignals || marker.time_ns > signals.begin()->first) {
      signals.emplace(marker.time_ns, printable(MarkerReader(marker.payload).name()));
      if (signals.size() > kMostSignals) signals.erase(signals.begin());
    }
  }

  void gap(const Gap& gap) override {
    lost_calls += gap.lost_calls;
    if (gap.cause == kLostCalls) losses++;
  }
  void wait(const Wait& wait) override {
    waits.add(wait);
    if (wait.kind == WaitKind::kTracer) tracer_ns += wait.length();
  }

  uint64_t calls = 0;
  uint64_t exits = 0;
  uint64_t markers = 0;
  uint64_t unfinished = 0;
  uint64_t lost_calls = 0;
  uint64_t losses = 0;
  uint64_t last_ns = 0;
  uint64_t tracer_ns = 0;
  Waits waits;
  std::multimap<uint64_t, std::string> signals;  // The latest, by time.
};

std::string format_text(const Trace& trace) {
  if (trace.is_call_log) return "call log (counts only)";
  const uint16_t machine = trace.header.machine;
  return fmt::format("recording, version {}, {}, {} bytes{}{}", trace.header.version,
                     machine == EM_X86_64 ? "x86-64" : fmt::format("ELF machine {}", machine),
                     trace.file->size(), trace.truncated ? ", truncated" : "",
                     trace.damaged ? ", damaged" : "");
}

std::string clock_text(const Trace& trace) {
  if (!trace.has_durations) return "none";
  if (trace.header.clock == recording::Clock::kMonotonic) return "monotonic";
  const double gigahertz = static_cast<double>(TimeBase::kNanosecondScale) /
                           static_cast<double>(trace.header.tick_scale);
  const bool is_tsc = trace.header.clock == recording::Clock::kTsc;
  return fmt::format("{}, {:.3f} GHz", is_tsc ? "tsc" : "unknown", gigahertz);
}

std::string date_text(uint64_t realtime_ns) {
  const time_t seconds = realtime_ns / 1'000'000'000;
  tm fields = {};
  char text[64];
  return {text, strftime(text, sizeof text, "%F %T UTC", gmtime_r(&seconds, &fields))};
}

class InfoWriter {
 public:
  InfoWriter(const Selection& selection, Output& out) : trace_(selection.trace()), out_(out) {
    for (const Thread* thread : selection.begin_pass()) {
      const uint64_t before = counts_.calls;
      selection.play(*thread, counts_);
      threads_of_[thread->process].push_back({thread, counts_.calls - before});
    }
    thread_count_ = selection.threads().size();
  }

  void write() {
    field("file", printable(trace_.name));
    field("format", format_text(trace_));
    if (!trace_.is_call_log) write_run();
    field("processes", std::to_string(trace_.processes.size()));
    field("threads", std::to_string(thread_count_));
    field("calls", std::to_string(counts_.calls));
    field("markers", std::to_string(counts_.markers));
    if (!trace_.is_call_log) write_events();
    OwnShare share;
    share.add(trace_);
    if (!trace_.is_call_log && !share.text().empty()) field("tracer", share.text());
    if (has_several_programs(trace_)) {
      out_.write("\n");
      write_processes(trace_, kAllLines, out_);
    }
    for (const Process& process : trace_.processes) write_process(process);
    write_modules();
  }

 private:
  struct ThreadCalls {
    const Thread* thread;
    uint64_t calls;
  };

  void field(std::string_view name, std::string_view value) {
    out_.print("{} {}\n",
               out_.styled(Style::kBold, fmt::format("{:<11}", fmt::format("{}:", name))), value);
  }

  void write_run() {
    if (!trace_.processes.empty()) {
      const Process& first = trace_.processes.front();
      field("command", command_text(first));
      field("flags", first.flags);
      field("ended", ending_text(last_image_of(first)));
    }
    for (const auto& [time_ns, text] : counts_.signals) field("signal", text);
    field("started", date_text(trace_.header.origin_realtime_ns));
    if (trace_.has_durations) {
      uint64_t last_ns = counts_.last_ns;
      for (const Process& process : trace_.processes) last_ns = std::max(last_ns, process.end_ns);
      field("duration", duration_text(last_ns));
    }
    field("clock", clock_text(trace_));
    field("kept", kept_text(trace_));
  }

  // After exec, how the run ended is how the new program did.
  const Process& last_image_of(const Process& first) const {
    const Process* image = &first;
    for (const Process& process : trace_.processes) {
      if (image->ending == recording::Ending::kExec && process.pid == first.pid &&
          process.namesakes == first.namesakes)
        image = &process;
    }
    return *image;
  }

  void write_events() {
    field("events", std::to_string(counts_.calls + counts_.exits + counts_.markers));
    field("unfinished", counted(counts_.unfinished, "call"));
    const uint64_t lost = std::max(trace_.header.lost_calls, counts_.lost_calls);
    field("lost", counted(lost, "call") +
                      (counts_.losses != 0 ? ", in " + counted(counts_.losses, "gap") : ""));
    if (trace_.has_waits) {
      const Waits& waits = counts_.waits;
      field("waits",
            fmt::format("blocked {}, preempted {}, not measured {}, in the tracer {}; {}",
                        duration_text(waits.blocked_ns), duration_text(waits.preempted_ns),
                        duration_text(waits.unmeasured_ns), duration_text(counts_.tracer_ns),
                        counted(waits.faults, "page fault")));
    }
    for (const auto& [name, tally] : trace_.tallies) {
      if (tally.calls == 0) continue;
      field("watched",
            fmt::format("{}: {}, kept from {}", trace_.symbols.name(name),
                        counted(tally.calls, "call"), duration_text(tally.threshold_ns)));
    }
  }

  void write_process(const Process& process) {
    out_.print("\n{}", out_.styled(Style::kBold, fmt::format("process {}", process.pid)));
    if (!trace_.is_call_log) {
      out_.print(" ({} {}): {}\n  {}", process.forked ? "forked from" : "child of",
                 process.parent_pid, command_text(process), ending_text(process));
    }
    out_.write("\n");
    for (const auto& [thread, calls] : threads_of_[&process]) {
      out_.print("  {}: {}\n", thread_text(*thread), counted(calls, "call"));
    }
    for (size_t i = trace_.drops.size(); i-- > 0;) {
      if (trace_.drops[i].process == &process) write_drop(trace_.drops[i]);
    }
  }

  void write_drop(const Drop& drop) {
    const std::string estimate = left_out_text(drop.left_out);
    out_.print("  {}: dropped {}from {} {}{}{}\n",
               trace_.symbols.name(trace_.symbols.symbol(drop.symbol()).name),
               drop.times > 1 ? counted(drop.times, "time") + " " : "", duration_text(drop.from_ns),
               drop.was_given_back ? "to " + duration_text(drop.until_ns) : "on",
               estimate.empty() ? "" : "; left out ", estimate);
  }

  void write_modules() {
    std::string_view separator = "\n";
    const std::vector<bool> lacks_names = trace_.symbols.modules_lacking_names();
    for (const Module& module : trace_.symbols.modules()) {
      if (module.path.empty()) continue;
      out_.print("{}module {}{}\n", std::exchange(separator, ""), printable(module.path),
                 module.build_id.empty() ? "" : ", build id " + hex_text(module.build_id));
      if (!lacks_names[&module - trace_.symbols.modules().data()]) continue;
      out_.write("  some functions have no name: install its debug file, or set DEBUGINFOD_URLS\n");
    }
  }

  const Trace& trace_;
  Output& out_;
  Counts counts_;
  size_t thread_count_ = 0;
  std::unordered_map<const Process*, std::vector<ThreadCalls>> threads_of_;
};

}  // namespace

void write_info(const Selection& selection, Output& out) { InfoWriter(selection, out).write(); }

}  // namespace ftrace::reader
