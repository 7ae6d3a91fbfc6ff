// Stops every thread of a process, and keeps them stopped while it lives.
#pragma once

#include <functional>
#include <list>

#include "tool/attach/seized_thread.h"

namespace ftrace::attach {

// Some thread would not stop in time. A later try may succeed.
class WillNotStop : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class HeldThreads {
 public:
  // `borrowed`, if given, is seized already. It is stopped too, but is not among all(). `pause`
  // returns soon, or when a thread stops. Throws WillNotStop, or that the rights are lacking.
  HeldThreads(pid_t process, const Memory& memory, uint64_t finish_call, SeizedThread* borrowed,
              const std::function<void()>& pause);

  std::list<SeizedThread>& all() { return threads_; }

 private:
  std::list<SeizedThread> threads_;
};

}  // namespace ftrace::attach
