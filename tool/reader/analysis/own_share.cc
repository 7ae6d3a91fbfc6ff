#include "tool/reader/analysis/own_share.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "tool/reader/io/messages.h"
#include "tool/reader/io/text.h"

namespace ftrace::reader {
namespace {

constexpr uint64_t kEventsWorthALine = 20'000;
constexpr double kTellingShare = 0.25;
// With less overhead than this, --ftrace-budget would drop nothing, so it is not suggested.
constexpr double kLeastNsToSave = 1e6;
// No estimate leaves the program with less than this.
constexpr double kLeastProgramShare = 0.05;

// The cost of an event, as `make bench` measures it for a log that goes to a file or a pipe. A line
// is imported as two events.
constexpr double kLogEventNs = 20;
// The cost of an event in units of one clock read: for a recording, and for each other output
// beside it.
constexpr double kReadsAnEvent = 1.3;
constexpr double kMoreReadsAnEvent = 0.5;

double event_ns(const Trace& trace, const Process& process) {
  if (trace.is_call_log) return kLogEventNs;
  double reads = kReadsAnEvent;
  const std::string flags = " " + process.flags + " ";
  for (const char* flag : {" --ftrace ", " --ftrace-out=", " --ftrace-stats ", " --ftrace-last="}) {
    if (flags.find(flag) != std::string::npos) reads += kMoreReadsAnEvent;
  }
  const uint64_t sixteen_ns = trace.time.nanoseconds(trace.time.later(0, trace.header.clock_cost));
  return reads * static_cast<double>(sixteen_ns) / 16;
}

}  // namespace

// The run is the time that the threads spent running, or the longest thread's span if that is more.
// So neither a pool of idle threads nor a busy machine makes the share seem small.
void OwnShare::add(const Trace& trace) {
  std::set<NameId> dropped;
  for (const Drop& drop : trace.drops) dropped.insert(trace.symbols.symbol(drop.symbol()).name);
  dropped_ = std::max(dropped_, dropped.size());
  has_budget_ |= trace.budget_cpu_ns != 0 || !dropped.empty();
  if (trace.budget_cpu_ns != 0) {
    own_ns_ += static_cast<double>(std::min(trace.budget_cost_ns, trace.budget_cpu_ns));
    run_ns_ += static_cast<double>(trace.budget_cpu_ns);
    return;
  }
  if (!trace.is_call_log && (trace.header.clock_cost == 0 || !trace.has_durations)) return;
  double running_ns = 0;
  double longest_ns = 0;
  for (const Thread& thread : trace.threads) {
    Effort sum;
    for (const Segment& segment : thread.segments) sum.add(segment.effort);
    const auto span_ns = static_cast<double>(sum.span_ns - std::min(sum.span_ns, sum.preempted_ns));
    const double busy_ns = std::max(span_ns - static_cast<double>(sum.blocked_ns), 0.0);
    const double own_ns = static_cast<double>(sum.events) * event_ns(trace, *thread.process) +
                          static_cast<double>(sum.paused_ns);
    own_ns_ += std::min(own_ns, busy_ns * (1 - kLeastProgramShare));
    running_ns += busy_ns;
    longest_ns = std::max(longest_ns, span_ns);
    events_ += sum.events;
  }
  run_ns_ += std::max(running_ns, longest_ns);
  is_rough_ |= trace.is_call_log;
  is_at_least_ |= (trace.header.selection & recording::kSelectMin) != 0;
}

std::string OwnShare::text() const {
  if (run_ns_ == 0) return {};
  const double percent = 100 * own_ns_ / run_ns_;
  const char* how = is_at_least_ ? "at least" : is_rough_ ? "very roughly" : "about";
  return fmt::format("{} {:.{}f}% of the run ({} of {})", how, percent, percent < 10 ? 1 : 0,
                     duration_text(static_cast<uint64_t>(own_ns_)),
                     duration_text(static_cast<uint64_t>(run_ns_)));
}

void OwnShare::say() const {
  if (run_ns_ == 0 ||
      (events_ < kEventsWorthALine && dropped_ == 0 && !has_budget_ && isatty(STDERR_FILENO) == 0))
    return;
  std::string line = "the tracer took " + text();
  if (dropped_ != 0) {
    line += fmt::format("; --ftrace-budget dropped {}, whose time shows as their callers'",
                        counted(dropped_, "function"));
  } else if (!has_budget_ && own_ns_ > kTellingShare * run_ns_ && own_ns_ >= kLeastNsToSave) {
    line += "; --ftrace-budget=10% would drop the hottest short functions, and make it less";
  }
  reader::say(line);
}

}  // namespace ftrace::reader
