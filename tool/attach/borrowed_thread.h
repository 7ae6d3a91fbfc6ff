// Holds one thread of the program under ptrace for long enough to call the runtime on it, and gives
// it back as it was.
#pragma once

#include <sys/user.h>

#include <functional>
#include <optional>

#include "ftrace/abi/control.h"
#include "tool/attach/blocked_call.h"
#include "tool/attach/target.h"

namespace ftrace::attach {

class BorrowedThread {
 public:
  // Returns soon, or when the thread stops. It may throw only while the thread has not
  // stopped yet; the kernel lets go of the thread when the tool exits.
  using Pause = std::function<void(bool may_give_up)>;

  // Throws if the rights are lacking.
  BorrowedThread(const Task& thread, const Memory& memory, const ControlBlock& block, Pause pause);
  BorrowedThread(const BorrowedThread&) = delete;
  BorrowedThread& operator=(const BorrowedThread&) = delete;
  ~BorrowedThread();

  // False if the thread has ended.
  bool held() const { return held_; }

  // Calls the control block's `control`, until the request has a reply. False if the thread ended
  // first; throws if the call crashed.
  bool call_control();

 private:
  struct Stop {
    int signal;
    int event;
  };

  std::optional<Stop> next_stop(const std::function<bool()>& is_done);
  std::optional<Stop> interrupt();
  bool run_until_reply();
  void leave_restartable_sequence();

  Task thread_;
  const Memory& memory_;
  const ControlBlock& block_;
  Pause pause_;
  WaitClock wait_clock_;
  bool held_ = false;
  bool stopped_by_us_ = false;  // and not by SIGSTOP or its kin
  user_regs_struct registers_ = {};
  uint64_t signal_mask_ = 0;
};

}  // namespace ftrace::attach
