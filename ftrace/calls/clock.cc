#include "ftrace/calls/clock.h"

#include <ctime>

#include "ftrace/base/bytes.h"
#include "ftrace/base/host.h"
#include "ftrace/base/system.h"
#include "ftrace/base/text.h"
#include "ftrace/calls/callers.h"
#include "ftrace/program/elf_file.h"
#include "ftrace/program/image.h"

namespace ftrace {

namespace {

constexpr uint64_t kOneToOne = uint64_t{1} << recording::kTickScaleBits;

// The kernel watches the TSC, and strikes it from this list when it drifts or differs between
// cores.
bool tsc_is_reliable() {
  char buffer[256];
  const auto read = [&](const char* name) {
    FixedText<96> path;
    path << "/sys/devices/system/clocksource/clocksource0/" << name;
    return sys::read_file(path.c_str(), buffer);
  };
  if (read("current_clocksource") == "tsc\n") return true;
  std::string_view available = read("available_clocksource");
  bool listed = available.empty();
  while (!available.empty()) listed |= take_field(available, ' ') == "tsc";
  return listed && arch::has_invariant_tsc();
}

uintptr_t find_vdso_clock(const Elf64_Ehdr* vdso) {
  if (vdso == nullptr) return 0;
  // All of its file is mapped, and that ends with the section headers.
  const ElfFile file({reinterpret_cast<const char*>(vdso),
                      vdso->e_shoff + size_t{vdso->e_shnum} * vdso->e_shentsize});
  SymbolTable symbols;
  file.read_symbols(SHT_DYNSYM, symbols);
  const std::optional<ElfSymbol> symbol = symbols.find(arch::kVdsoClock);
  return symbol ? Image(vdso).bias() + symbol->address : 0;
}

std::atomic<int (*)(int, void*)> vdso_clock;

// While the runtime is in the vDSO, a word of its frame holds this plus the word's own address.
constexpr uintptr_t kReadingMark = 0x7b1d'40c6'e952'38af;

// The vDSO is built, like the kernel, without vector instructions.
[[gnu::always_inline]] inline uint64_t read_ns(int clock) {
  timespec time = {};
  const auto read = vdso_clock.load(std::memory_order_relaxed);
  volatile uintptr_t mark = 0;
  mark = kReadingMark + reinterpret_cast<uintptr_t>(&mark);
  if (read == nullptr || read(clock, &time) != 0) sys::call(SYS_clock_gettime, clock, &time);
  mark = 0;
  return time.tv_sec * uint64_t{1'000'000'000} + time.tv_nsec;
}

}  // namespace

uint64_t ns_to_ticks(uint64_t ns, uint64_t scale) {
  return arch::shift_and_divide(ns, recording::kTickScaleBits, scale);
}

uint64_t scale_between(const Instant& early, const Instant& late) {
  return arch::shift_and_divide(late.monotonic_ns - early.monotonic_ns, recording::kTickScaleBits,
                                late.ticks - early.ticks);
}

void Clock::start(ClockChoice choice) {
  vdso_clock = reinterpret_cast<int (*)(int, void*)>(find_vdso_clock(host.vdso));
  if (choice == ClockChoice::kAuto) {
    choice = tsc_is_reliable() ? ClockChoice::kTsc : ClockChoice::kMonotonic;
  }
  kind_ = choice == ClockChoice::kTsc         ? Kind::kTsc
          : choice == ClockChoice::kMonotonic ? Kind::kMonotonic
                                              : Kind::kNone;
  adopt(kind_, now());
}

void Clock::adopt(Kind kind, const Instant& origin) {
  kind_ = kind;
  // An origin in the future is from before a reboot.
  const Instant current = now();
  const bool is_past = origin.ticks <= current.ticks && origin.monotonic_ns <= current.monotonic_ns;
  origin_ = is_past ? origin : current;
  scale_ = kOneToOne;
  measure_at_ = kind == Kind::kTsc ? 0 : UINT64_MAX;
}

uint64_t Clock::read_monotonic() { return read_ns(CLOCK_MONOTONIC); }

bool Clock::is_being_read(uintptr_t instruction, uintptr_t stack_pointer) {
  constexpr uintptr_t kVdsoBytes = 2 * arch::kPageBytes;
  return instruction - address_of(host.vdso) < kVdsoBytes &&
         find_mark_above(stack_pointer, kReadingMark) != 0;
}

uint64_t Clock::origin_realtime_ns() const {
  return read_ns(CLOCK_REALTIME) - (read_ns(CLOCK_MONOTONIC) - origin_.monotonic_ns);
}

Instant Clock::now() const {
  if (kind_ != Kind::kTsc) {
    const uint64_t ns = read_ns(CLOCK_MONOTONIC);
    return {kind_ == Kind::kMonotonic ? ns : 0, ns};
  }
  // Keeps the try whose two TSC readings are closest, as any one may meet a cache miss or an
  // interrupt.
  constexpr int kTries = 4;
  Instant best = {};
  uint64_t least = UINT64_MAX;
  for (int i = 0; i < kTries; i++) {
    const uint64_t before = arch::read_tsc();
    const uint64_t ns = read_ns(CLOCK_MONOTONIC);
    const uint64_t spread = arch::read_tsc() - before;
    if (spread >= least) continue;
    least = spread;
    best = {before + spread / 2, ns};
  }
  return best;
}

uint64_t Clock::time_reads(uint64_t (*reader)(Kind)) const {
  constexpr int kTries = 3;
  uint64_t least = UINT64_MAX;
  for (int i = 0; i < kTries; i++) {
    const uint64_t start = reader(kind_);
    for (uint64_t j = 1; j < kTimedReads; j++) reader(kind_);
    least = std::min(least, reader(kind_) - start);
  }
  return least;
}

void Clock::measure() {
  // Readings are good to some 10 ns, so this gives 0.02%. Start-up has usually taken longer.
  constexpr uint64_t kShortestBaselineNs = 50'000;
  Instant current = now();
  while (current.monotonic_ns - origin_.monotonic_ns < kShortestBaselineNs) current = now();
  scale_ = std::max<uint64_t>(scale_between(origin_, current), 1);
  measure_at_ = current.ticks + (current.ticks - origin_.ticks);
}

}  // namespace ftrace
