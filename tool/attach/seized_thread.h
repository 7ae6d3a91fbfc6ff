// One thread of the program under ptrace. It is let go as it was, and a system call that the stop
// interrupted is restarted.
//
// Whenever the thread is stopped and not lent out, the kernel has the registers that it should go
// on with, and no signal has been taken from it. So the tool may be killed meanwhile.
#pragma once

#include <sys/user.h>

#include <chrono>
#include <optional>

#include "tool/attach/blocked_call.h"
#include "tool/attach/target.h"

namespace ftrace::attach {

class SeizedThread {
 public:
  struct Stop {
    int signal;
    int event;

    bool is_system_call() const;
    // The signal that is about to be delivered, or 0.
    int delivers() const { return event == 0 && !is_system_call() ? signal : 0; }
  };

  // The thread runs on. `finish_call` is the runtime's, or 0. Throws if the rights are lacking.
  SeizedThread(const Task& thread, const Memory& memory, uint64_t finish_call);
  SeizedThread(const SeizedThread&) = delete;
  SeizedThread& operator=(const SeizedThread&) = delete;
  ~SeizedThread();

  // Lets go of the threads that had not stopped yet when their SeizedThread ended.
  static void release_stragglers();

  const Task& task() const { return thread_; }
  const Memory& memory() const { return memory_; }
  bool has_ended() const { return has_ended_; }

  // Asks it to stop. Then has_settled() is to be polled, until it has stopped or ended.
  void interrupt();
  bool has_settled();

  // What the program will go on with. These need a thread that has settled.
  const user_regs_struct& registers() const { return registers_; }
  uint64_t signal_mask() const { return signal_mask_; }
  void set_registers(const user_regs_struct& registers);
  void set_finish_call(uint64_t finish_call);

  // Gives it other registers, and blocks its signals. It stays stopped.
  void lend(const user_regs_struct& registers);
  // The thread must have settled. If it has gone back to the program by itself, use forget_loan().
  void take_back();
  void forget_loan();

  // For a thread that is lent out: lets it run, and says where it has stopped, if it has.
  void resume(int signal = 0, bool until_system_call = false);
  std::optional<Stop> look();

 private:
  static void release_dying(int /*signal*/);
  bool seize();
  void save(const Stop& stop);
  void restart_blocked_call();
  void leave_restartable_sequence();

  Task thread_;
  pid_t process_;
  const Memory& memory_;
  uint64_t finish_call_;
  WaitClock wait_clock_;
  std::chrono::nanoseconds deducted_ = {};  // from the timeout of its system call
  bool has_ended_ = false;
  bool is_saved_ = false;
  bool is_lent_ = false;
  bool stopped_by_us_ = false;  // and not by SIGSTOP or its kin
  user_regs_struct registers_ = {};
  uint64_t shadow_stack_pointer_ = 0;  // 0 if the thread has no shadow stack
  uint64_t signal_mask_ = 0;
};

}  // namespace ftrace::attach
