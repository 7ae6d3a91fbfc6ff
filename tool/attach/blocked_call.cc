#include "tool/attach/blocked_call.h"

#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <sstream>

namespace ftrace::attach {
namespace {

enum class Trouble {
  kNone,         // blocked in a call that the kernel resumes
  kRunning,      // may be inside the runtime, or about to make any call
  kRestartable,  // blocked in a call that may have to be made again
  kWontStop,     // in the kernel until something else happens, as the parent in vfork is
};

std::optional<long> current_call(const Task& thread) {
  long call = 0;
  if (std::istringstream(thread.read("syscall")) >> call) return call;
  return std::nullopt;
}

Trouble trouble_of(const Task& thread) {
  if (thread.state() == 'D') return Trouble::kWontStop;
  const std::optional<long> call = current_call(thread);
  if (!call) return Trouble::kRunning;
  switch (*call) {
    case SYS_futex:
    case SYS_nanosleep:
    case SYS_clock_nanosleep:
    case SYS_restart_syscall:
    case SYS_poll:
    case SYS_ppoll:
    case SYS_select:
    case SYS_pselect6:
    case SYS_pause:
    case SYS_rt_sigsuspend:
    case SYS_wait4:
    case SYS_waitid:
      return Trouble::kNone;
    default:
      return Trouble::kRestartable;
  }
}

uint64_t sleeps_of(const Task& thread) { return thread.status_number("voluntary_ctxt_switches"); }

// When the thread last ran, in milliseconds by the scheduler's clock for its CPU; 0 if unknown.
double last_ran(const Task& thread) {
  return strtod(thread.field("sched", "se.exec_start").c_str(), nullptr);
}

// Each CPU has a scheduler clock of its own, which can be read only by running there.
double scheduler_clock(int cpu) {
  cpu_set_t usual;
  cpu_set_t only;
  CPU_ZERO(&only);
  CPU_SET(cpu, &only);
  if (sched_getaffinity(0, sizeof usual, &usual) != 0) return 0;
  if (sched_setaffinity(0, sizeof only, &only) != 0) return 0;
  const double now = last_ran(Task(static_cast<pid_t>(syscall(SYS_gettid))));
  sched_setaffinity(0, sizeof usual, &usual);
  return now;
}

struct Reading {
  double scheduler_ms;
  std::chrono::steady_clock::time_point at;
};

// Moving to another CPU takes long, so one reading serves the threads that are stopped together.
Reading recent_reading(int cpu) {
  constexpr std::chrono::milliseconds kLife(50);
  static std::map<int, Reading> readings;
  Reading& reading = readings[cpu];
  if (std::chrono::steady_clock::now() - reading.at > kLife) {
    reading.scheduler_ms = scheduler_clock(cpu);
    reading.at = std::chrono::steady_clock::now();
  }
  return reading;
}

}  // namespace

Timeout timeout_of(long call) {
  switch (call) {
    case SYS_epoll_wait:
    case SYS_epoll_pwait:
      return Timeout::kMillisecondsInR10;
    case SYS_epoll_pwait2:
    case SYS_semtimedop:
      return Timeout::kTimespecInR10;
    case SYS_rt_sigtimedwait:
      return Timeout::kTimespecInRdx;
    default:
      return Timeout::kNone;
  }
}

std::vector<Task> easiest_to_borrow(const std::vector<Task>& threads) {
  constexpr int kEnough = 4;
  int untroubled = 0;
  std::vector<std::pair<Trouble, pid_t>> ranked;
  for (const Task& thread : threads) {
    ranked.emplace_back(trouble_of(thread), thread.id());
    if (ranked.back().first == Trouble::kNone && ++untroubled == kEnough) break;
  }
  std::sort(ranked.begin(), ranked.end());
  std::vector<Task> best;
  for (const auto& [trouble, id] : ranked) {
    if (trouble != Trouble::kWontStop || best.empty()) best.emplace_back(id);
  }
  return best;
}

WaitClock::WaitClock(const Task& thread) : thread_(thread), sleeps_before_(sleeps_of(thread)) {
  const std::optional<long> call = current_call(thread);
  if (!call || timeout_of(*call) == Timeout::kNone) return;
  const Reading reading = recent_reading(thread.last_cpu());
  const double then = last_ran(thread);
  if (then == 0 || thread.state() != 'S') return;
  const std::chrono::duration<double, std::milli> waited(reading.scheduler_ms - then);
  blocked_since_ = waited.count() > 0
                       ? reading.at - std::chrono::duration_cast<std::chrono::nanoseconds>(waited)
                       : std::chrono::steady_clock::now();
}

void WaitClock::stopped() {
  // The stop counts as one voluntary context switch. If there has been another since the
  // constructor, the thread is in a later call.
  if (!blocked_since_ || sleeps_of(thread_) != sleeps_before_ + 1) {
    blocked_since_ = std::chrono::steady_clock::now();
  }
}

std::chrono::nanoseconds WaitClock::waited() const {
  if (!blocked_since_) return {};
  return std::chrono::steady_clock::now() - *blocked_since_;
}

}  // namespace ftrace::attach
