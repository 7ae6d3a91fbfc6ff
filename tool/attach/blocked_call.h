// What a ptrace stop does to each kind of system call, and which thread a stop disturbs least.
#pragma once

#include <chrono>
#include <optional>
#include <vector>

#include "tool/attach/task.h"

namespace ftrace::attach {

// Where a call that the kernel does not resume has its timeout.
enum class Timeout { kNone, kMillisecondsInR10, kTimespecInR10, kTimespecInRdx };
Timeout timeout_of(long call);

// Best first. Looks no further than the first few threads that a stop cannot disturb at all.
std::vector<Task> easiest_to_borrow(const std::vector<Task>& threads);

// Measures how long a thread has been in a call with a Timeout. Made before the thread is stopped.
class WaitClock {
 public:
  explicit WaitClock(const Task& thread);

  // To be called when the thread has stopped, before it runs anything.
  void stopped();
  // Errs on the short side.
  std::chrono::nanoseconds waited() const;

 private:
  Task thread_;
  uint64_t sleeps_before_;
  std::optional<std::chrono::steady_clock::time_point> blocked_since_;
};

}  // namespace ftrace::attach
