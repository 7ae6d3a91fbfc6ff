#include "test/bench/harness/floors.h"

namespace ftrace::bench {
namespace {

constexpr int kStepsPerPass = 16;

template <typename Pass>
Cost time_step(int passes, Pass pass) {
  const double cpu_ns = read_clock_ns(CLOCK_THREAD_CPUTIME_ID);
  const double wall_ns = read_clock_ns(CLOCK_MONOTONIC);
  for (int i = 0; i < passes; i++) pass();
  const double steps = 1.0 * passes * kStepsPerPass;
  return {(read_clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns) / steps,
          (read_clock_ns(CLOCK_MONOTONIC) - wall_ns) / steps};
}

}  // namespace

Cost time_tsc_read() {
  return time_step(100'000, [] {
    asm volatile(".rept %c0; rdtsc; .endr" : : "i"(kStepsPerPass) : "rax", "rdx");
  });
}

Cost time_vdso_read() {
  return time_step(40'000, [] {
    timespec now;
    for (int i = 0; i < kStepsPerPass; i++) clock_gettime(CLOCK_MONOTONIC, &now);
  });
}

// Each addition waits one cycle for the one before it.
Cost time_cycle() {
  long value = 1;
  return time_step(2'000'000, [&value] {
    asm volatile(".rept %c1; add %0, %0; .endr" : "+r"(value) : "i"(kStepsPerPass));
  });
}

}  // namespace ftrace::bench
