// Scheduling policies, and the choice of processors.

#include <sched.h>
#include <string.h>

#include "libc/base/syscall.h"

using namespace libc;

int sched_get_priority_max(int policy) { return checked(SYS_sched_get_priority_max, policy); }
int sched_get_priority_min(int policy) { return checked(SYS_sched_get_priority_min, policy); }
int sched_getparam(pid_t pid, sched_param* rank) { return checked(SYS_sched_getparam, pid, rank); }
int sched_getscheduler(pid_t pid) { return checked(SYS_sched_getscheduler, pid); }

int sched_setparam(pid_t pid, const sched_param* rank) {
  return checked(SYS_sched_setparam, pid, rank);
}

int sched_setscheduler(pid_t pid, int policy, const sched_param* rank) {
  return checked(SYS_sched_setscheduler, pid, policy, rank);
}

int sched_rr_get_interval(pid_t pid, timespec* slice) {
  return checked(SYS_sched_rr_get_interval, pid, slice);
}

int sched_getcpu() {
  unsigned processor = 0;
  return checked(SYS_getcpu, &processor, nullptr, nullptr) == 0 ? static_cast<int>(processor) : -1;
}

int sched_yield() { return checked(SYS_sched_yield); }

int sched_getaffinity(pid_t pid, size_t size, cpu_set_t* set) {
  const long filled = checked(SYS_sched_getaffinity, pid, size, set);
  if (filled < 0) return -1;
  memset(reinterpret_cast<char*>(set) + filled, 0, size - filled);
  return 0;
}

int sched_setaffinity(pid_t pid, size_t size, const cpu_set_t* set) {
  return checked(SYS_sched_setaffinity, pid, size, set);
}

void __cpu_put(size_t cpu, size_t size, cpu_set_t* set, int member) {
  auto* bytes = reinterpret_cast<unsigned char*>(set);
  if (cpu / 8 < size) bytes[cpu / 8] = (bytes[cpu / 8] & ~(1 << cpu % 8)) | member << cpu % 8;
}

int __cpu_has(size_t cpu, size_t size, const cpu_set_t* set) {
  return cpu / 8 < size && reinterpret_cast<const unsigned char*>(set)[cpu / 8] >> cpu % 8 & 1;
}

// glibc's CPU_COUNT calls this too.
int __sched_cpucount(size_t size, const cpu_set_t* set) {
  const auto* words = reinterpret_cast<const unsigned long*>(set);
  int count = 0;
  for (size_t i = 0; i < size / sizeof *words; i++) count += __builtin_popcountl(words[i]);
  return count;
}

int __cpu_count(const cpu_set_t* set) { return __sched_cpucount(sizeof *set, set); }
