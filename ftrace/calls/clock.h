// Time since tracing began. Events carry ticks: the TSC's, or nanoseconds of CLOCK_MONOTONIC where
// the TSC is not reliable.
//
// There is no calibration delay at start-up. The TSC's rate is the ratio of the two clocks'
// progress since the origin, which is good enough after the start-up work and improves for as long
// as the program runs.
#pragma once

#include <atomic>
#include <cstdint>

#include "ftrace/arch/cpu.h"
#include "ftrace/format/recording.h"

namespace ftrace {

enum class ClockChoice : uint8_t { kAuto, kTsc, kMonotonic, kNone };

// One moment on both clocks.
struct Instant {
  uint64_t ticks;
  uint64_t monotonic_ns;
};

// `scale` is nanoseconds a tick, with recording::kTickScaleBits fraction bits.
inline uint64_t ticks_to_ns(uint64_t ticks, uint64_t scale) {
  return static_cast<unsigned __int128>(ticks) * scale >> recording::kTickScaleBits;
}

uint64_t ns_to_ticks(uint64_t ns, uint64_t scale);
uint64_t scale_between(const Instant& early, const Instant& late);

class Clock {
 public:
  using Kind = recording::Clock;

  static constexpr uint64_t kTimedReads = 16;

  void start(ClockChoice choice);
  // Moves to another process's time line.
  void adopt(Kind kind, const Instant& origin);

  Kind kind() const { return kind_; }
  const Instant& origin() const { return origin_; }
  uint64_t origin_realtime_ns() const;

  static uint64_t read(Kind kind) {
    return kind == Kind::kTsc ? arch::read_tsc() : kind == Kind::kMonotonic ? read_monotonic() : 0;
  }
  // The processor works on a hundred or more instructions at once. So a short function's work may
  // lie mostly after a plain reading at its exit, or before one at its entry.
  static uint64_t read_in_order(Kind kind) {
    arch::await_results();
    const uint64_t ticks = read(kind);
    arch::await_results();
    return ticks;
  }
  // read() as a function, which is null if there is no clock.
  static auto reader_of(Kind kind) -> uint64_t (*)() {
    return kind == Kind::kTsc         ? arch::read_tsc
           : kind == Kind::kMonotonic ? read_monotonic
                                      : nullptr;
  }
  uint64_t ticks() const { return read(kind_); }
  Instant now() const;
  // Whether a thread that was interrupted here is in the vDSO for the runtime, not for the program.
  static bool is_being_read(uintptr_t instruction, uintptr_t stack_pointer);
  // The ticks that kTimedReads readings take.
  uint64_t time_reads(uint64_t (*reader)(Kind) = Clock::read) const;

  // Returns the scale. It is measured again whenever the trace's age has doubled.
  uint64_t scale(uint64_t ticks) {
    if (ticks >= measure_at_.load(std::memory_order_acquire)) measure();
    return scale_.load(std::memory_order_relaxed);
  }
  uint64_t since_origin_ns(uint64_t ticks) {
    return ticks > origin_.ticks ? ticks_to_ns(ticks - origin_.ticks, scale(ticks)) : 0;
  }

 private:
  static uint64_t read_monotonic();
  void measure();

  Kind kind_ = {};
  Instant origin_ = {};
  std::atomic<uint64_t> scale_;
  std::atomic<uint64_t> measure_at_;
};

}  // namespace ftrace
