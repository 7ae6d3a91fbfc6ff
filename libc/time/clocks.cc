// Clocks, sleeps and timers.

#include <string.h>
#include <sys/auxv.h>
#include <sys/time.h>
#include <unistd.h>

#include "libc/base/elf.h"
#include "libc/base/lock.h"
#include "libc/base/program.h"
#include "libc/base/syscall.h"
#include "libc/thread/cancel.h"

using namespace libc;

namespace {

using ReadClock = int (*)(clockid_t, timespec*);

// The vDSO is a small shared library that the kernel maps into every process.
uintptr_t find_in_vdso(const char* name) {
  const uintptr_t base = auxiliary_value(AT_SYSINFO_EHDR);
  if (base == 0) return 0;
  const auto& header = *reinterpret_cast<const elf::Header*>(base);
  const auto* segments = reinterpret_cast<const elf::Segment*>(base + header.segments_offset);
  uintptr_t bias = 0;
  const elf::Dynamic* entry = nullptr;
  for (int i = 0; i < header.segment_count; i++) {
    const uintptr_t start = base + segments[i].offset;
    if (segments[i].type == elf::kLoad) bias = start - segments[i].address;
    if (segments[i].type == elf::kDynamic) entry = reinterpret_cast<const elf::Dynamic*>(start);
  }
  const char* strings = nullptr;
  const elf::Symbol* symbols = nullptr;
  uint32_t count = 0;
  for (; entry && entry->tag != elf::kEnd; entry++) {
    const uintptr_t address = bias + entry->value;
    if (entry->tag == elf::kStrings) strings = reinterpret_cast<const char*>(address);
    if (entry->tag == elf::kSymbols) symbols = reinterpret_cast<const elf::Symbol*>(address);
    if (entry->tag == elf::kHash) count = reinterpret_cast<const uint32_t*>(address)[1];
  }
  for (uint32_t i = 0; strings && symbols && i < count; i++) {
    if (symbols[i].section != 0 && strcmp(strings + symbols[i].name, name) == 0)
      return bias + symbols[i].value;
  }
  return 0;
}

int ask_kernel(clockid_t clock, timespec* time) { return sys(SYS_clock_gettime, clock, time); }

int find_clock(clockid_t clock, timespec* time);
ReadClock read_clock = find_clock;

int find_clock(clockid_t clock, timespec* time) {
  const auto found = reinterpret_cast<ReadClock>(find_in_vdso("__vdso_clock_gettime"));
  atomic_exchange(read_clock, found ? found : ask_kernel);
  return read_clock(clock, time);
}

}  // namespace

int clock_gettime(clockid_t clock, timespec* time) {
  // For CPU-time clocks the vDSO would make a system call that the tracer does not see.
  const bool counts_work =
      clock < 0 || clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID;
  return to_errno(counts_work ? ask_kernel(clock, time) : atomic_load(read_clock)(clock, time));
}

int clock_getres(clockid_t clock, timespec* step) { return checked(SYS_clock_getres, clock, step); }

int clock_getcpuclockid(pid_t pid, clockid_t* clock) {
  constexpr unsigned kRunningTime = 2;
  const clockid_t wanted = ~static_cast<unsigned>(pid) << 3 | kRunningTime;
  if (failed(sys(SYS_clock_getres, wanted, nullptr))) return ESRCH;
  *clock = wanted;
  return 0;
}

int clock_settime(clockid_t clock, const timespec* time) {
  return checked(SYS_clock_settime, clock, time);
}
int settimeofday(const timeval* time, const struct timezone* zone) {
  return checked(SYS_settimeofday, time, zone);
}

time_t time(time_t* result) {
  timespec now = {};
  clock_gettime(CLOCK_REALTIME, &now);
  if (result) *result = now.tv_sec;
  return now.tv_sec;
}

int gettimeofday(timeval* result, void* zone) {
  timespec now = {};
  clock_gettime(CLOCK_REALTIME, &now);
  if (result) *result = {now.tv_sec, now.tv_nsec / 1000};
  if (zone) *static_cast<struct timezone*>(zone) = {};
  return 0;
}

int timespec_get(timespec* result, int base) {
  return base == TIME_UTC && clock_gettime(CLOCK_REALTIME, result) == 0 ? base : 0;
}

clock_t clock() {
  timespec used = {};
  if (clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used) != 0) return -1;
  return used.tv_sec * CLOCKS_PER_SEC + used.tv_nsec / 1000;
}

double difftime(time_t end, time_t start) { return static_cast<long double>(end) - start; }

int nanosleep(const timespec* duration, timespec* left) {
  return checked_cancellable(SYS_nanosleep, duration, left);
}

int clock_nanosleep(clockid_t clock, int flags, const timespec* time, timespec* left) {
  if (clock == CLOCK_THREAD_CPUTIME_ID) return EINVAL;
  return -cancellable(SYS_clock_nanosleep, clock, flags, time, left);
}

unsigned sleep(unsigned seconds) {
  timespec left = {seconds, 0};
  const timespec duration = left;
  return nanosleep(&duration, &left) == 0 ? 0 : left.tv_sec;
}

int usleep(useconds_t microseconds) {
  const timespec duration = {microseconds / 1'000'000, microseconds % 1'000'000 * 1000L};
  return nanosleep(&duration, nullptr);
}

unsigned alarm(unsigned seconds) { return sys(SYS_alarm, seconds); }
int getitimer(int which, itimerval* value) { return checked(SYS_getitimer, which, value); }

int setitimer(int which, const itimerval* value, itimerval* old) {
  return checked(SYS_setitimer, which, value, old);
}
