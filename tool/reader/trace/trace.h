// A recording or a saved call log, once opened: everything but its events, which stay on disk and
// are decoded a thread at a time.
#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "ftrace/format/budget_record.h"
#include "ftrace/format/recording.h"
#include "tool/reader/io/byte_store.h"
#include "tool/reader/trace/symbols.h"
#include "tool/reader/trace/waits.h"
#include "tool/reader/trace/yielding_calls.h"

namespace ftrace::reader {

// Turns a recording's ticks into nanoseconds since tracing began.
class TimeBase {
 public:
  static constexpr uint64_t kNanosecondScale = uint64_t{1} << recording::kTickScaleBits;
  static constexpr uint64_t kMaxScale = 1000 * kNanosecondScale;

  TimeBase() = default;
  TimeBase(uint64_t origin, uint64_t scale) : origin_(origin), scale_(scale) {}

  // These two stop at about 146 years, so that no later sum overflows.
  uint64_t elapsed(uint64_t ticks) const { return later(0, ticks - std::min(ticks, origin_)); }
  uint64_t later(uint64_t elapsed, uint64_t ticks) const {
    const uint64_t limit = kMaxNanoseconds / ((scale_ >> recording::kTickScaleBits) + 1);
    return std::max(elapsed, std::min(elapsed + std::min(ticks, limit), limit));
  }

  uint64_t nanoseconds(uint64_t elapsed) const {
    return static_cast<__uint128_t>(elapsed) * scale_ >> recording::kTickScaleBits;
  }
  uint64_t nanoseconds_at(uint64_t ticks) const { return nanoseconds(elapsed(ticks)); }

 private:
  static constexpr uint64_t kMaxNanoseconds = uint64_t{1} << 62;

  uint64_t origin_ = 0;
  uint64_t scale_ = 0;
};

// What a stretch of a thread's events says of the tracer's own cost.
struct Effort {
  void add(const Effort& more) {
    events += more.events;
    span_ns += more.span_ns;
    blocked_ns += more.blocked_ns;
    preempted_ns += more.preempted_ns;
    paused_ns += more.paused_ns;
  }

  uint64_t events = 0;  // entries and exits
  uint64_t span_ns = 0;
  // These are parts of the span. The last is the tracer's.
  uint64_t blocked_ns = 0;
  uint64_t preempted_ns = 0;
  uint64_t paused_ns = 0;
};

// The events of one EventsBlock.
struct Segment {
  const ByteStore* store = nullptr;
  uint64_t offset = 0;
  uint64_t sequence = 0;
  uint64_t start_ticks = 0;
  uint32_t bytes = 0;
  bool live = false;
  bool cut = false;  // by the end of the file, or because it was being written
  // The first Decoder that gets to its end fills these in.
  mutable bool has_effort = false;
  mutable Effort effort = {};
};

// Text is printable, here and in Thread.
struct Process {
  bool was_still_running() const {
    return ending == recording::Ending::kUnknown || ending == recording::Ending::kSnapshot;
  }
  // `ftrace run` has noted its start, and knows no more of it.
  bool is_untraced() const { return flags.empty() && ending == recording::Ending::kDetached; }
  // The id, made unique among processes that had the same one. An exec keeps it.
  uint32_t unique_id(uint32_t pid_or_tid) const { return pid_or_tid + namesakes * kIdLimit; }

  static constexpr uint32_t kIdLimit = 1 << 22;

  uint32_t pid = 0;
  uint32_t parent_pid = 0;
  bool forked = false;
  std::string flags = {};
  std::vector<std::string> command = {};
  uint64_t start_ns = 0;
  recording::Ending ending = recording::Ending::kUnknown;
  int32_t status = 0;
  bool was_paused = false;  // from end_ns until it ended
  uint64_t end_ns = 0;      // if the ending is unknown, that of its last event
  // How many earlier processes had its pid: in other namespaces, or before the pid was reused.
  uint32_t namesakes = 0;
  IdSpace functions = {};
};

struct Thread {
  Process* process = nullptr;
  uint32_t tid = 0;
  std::string name = {};
  std::vector<Segment> segments = {};  // in order; never empty
};

// A function that --ftrace-slow watched.
struct Tally {
  uint64_t threshold_ns = 0;
  uint64_t calls = 0;
};

// A function that --ftrace-budget dropped in one process.
struct Drop {
  SymbolId symbol() const { return process->functions.find(function).symbol_of(function); }

  const Process* process = nullptr;
  uint32_t function = 0;
  uint32_t times = 0;
  // From when it was first dropped until it was last given back, or else until the figures end.
  uint64_t from_ns = 0;
  uint64_t until_ns = 0;
  bool was_given_back = false;
  recording::LeftOut left_out = {};
};

struct Trace {
  ~Trace() {
    if (on_close) on_close(*this);
  }

  bool keeps_meanwhile() const { return (header.selection & recording::kSelectMeanwhile) != 0; }

  std::string name;  // of the file, for messages
  bool is_call_log = false;
  bool has_durations = false;
  bool has_waits = false;  // in every thread
  bool has_resumed_calls = false;
  bool has_values = false;
  TimeBasis basis = TimeBasis::kWall;
  bool truncated = false;
  bool damaged = false;
  recording::FileHeader header = {};  // zeros for a call log
  TimeBase time;

  Symbols symbols;
  std::deque<Process> processes;
  std::vector<Thread> threads;  // in the order in which they began
  std::map<NameId, Tally> tallies;
  std::vector<Drop> drops;
  // Of the processes that had a budget: their CPU time, and the tracer's part of it.
  uint64_t budget_cpu_ns = 0;
  uint64_t budget_cost_ns = 0;
  std::function<void(const Trace&)> on_close;

  YieldingCalls yielding_calls{*this};

  std::unique_ptr<ByteStore> file;
  Spool spool;  // copies of live blocks, or the events made from a call log
};

// Throws unless the trace has the durations that `user` needs.
void require_durations(const Trace& trace, std::string_view user);

// Which calls the runtime was told to keep: "all calls", "each thread's latest calls" and so on.
std::string kept_text(const Trace& trace);
// "exited with status 0", "killed by SIGSEGV" and so on.
std::string ending_text(const Process& process);
// The command line as a shell would take it.
std::string command_text(const Process& process);
// The program's name without its folder; empty if unknown.
std::string program_name(const Process& process);
// thread 12 "worker"
std::string thread_text(const Thread& thread);

}  // namespace ftrace::reader
