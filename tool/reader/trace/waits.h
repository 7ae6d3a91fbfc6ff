// The time in which a thread did not run its own code, and its page faults.
#pragma once

#include <algorithm>
#include <cstdint>

namespace ftrace::reader {

// What --time asks for. Neither counts the tracer's own pauses.
enum class TimeBasis : uint8_t { kWall, kCpu };

enum class WaitKind : uint8_t {
  kFaults,      // It has no length.
  kUnmeasured,  // The thread may have been running or not.
  kBlocked,
  kPreempted,  // It could have run, but had no processor.
  kTracer,
};

// A wait lies between two of its thread's events, and so in the innermost open call. Where in that
// stretch it lies is not recorded. The waits are put at the stretch's end, in the order above.
struct Wait {
  uint64_t start_ns;
  uint64_t end_ns;
  uint64_t faults;
  WaitKind kind;
  bool is_left_out;  // of every duration
  uint64_t stretch_start_ns = start_ns;
  uint64_t stretch_end_ns = end_ns;

  uint64_t length() const { return end_ns - start_ns; }
  uint64_t left_out_ns() const { return is_left_out ? length() : 0; }
};

// A sum of waits.
struct Waits {
  uint64_t blocked_ns = 0;
  uint64_t preempted_ns = 0;
  uint64_t unmeasured_ns = 0;
  uint64_t faults = 0;

  void add(const Wait& wait) {
    if (wait.kind == WaitKind::kBlocked) blocked_ns += wait.length();
    if (wait.kind == WaitKind::kPreempted) preempted_ns += wait.length();
    if (wait.kind == WaitKind::kUnmeasured) unmeasured_ns += wait.length();
    faults += wait.faults;
  }
  void add(const Waits& more) {
    blocked_ns += more.blocked_ns;
    preempted_ns += more.preempted_ns;
    unmeasured_ns += more.unmeasured_ns;
    faults += more.faults;
  }
  Waits since(const Waits& earlier) const {
    return {blocked_ns - earlier.blocked_ns, preempted_ns - earlier.preempted_ns,
            unmeasured_ns - earlier.unmeasured_ns, faults - earlier.faults};
  }

  uint64_t total_ns() const { return blocked_ns + preempted_ns + unmeasured_ns; }
  // The time on the processor, in a duration that these waits belong to.
  uint64_t cpu_ns(uint64_t duration_ns, TimeBasis basis = TimeBasis::kWall) const {
    return duration_ns - (basis == TimeBasis::kWall ? std::min(duration_ns, total_ns()) : 0);
  }
};

}  // namespace ftrace::reader
