// One process with a runtime in it, which takes the tool's commands.
#pragma once

#include <memory>
#include <optional>

#include "ftrace/abi/control.h"
#include "tool/attach/calls_under_way.h"
#include "tool/attach/errands.h"
#include "tool/attach/find_control_block.h"

namespace ftrace::attach {

class Tracee {
 public:
  // Null if the process has no runtime that has started. Throws if the rights are lacking.
  static std::unique_ptr<Tracee> find(pid_t pid, Waiter& waiter);
  // Gives the process a runtime if it has none. Null if another try is needed. It also throws
  // Unfit.
  static std::unique_ptr<Tracee> reach(pid_t pid, Waiter& waiter);

  Tracee(const Task& thread, Memory memory, const FoundRuntime& runtime, Waiter& waiter);
  Tracee(const Tracee&) = delete;
  Tracee& operator=(const Tracee&) = delete;

  pid_t pid() const { return pid_; }
  const Task& thread() const { return thread_; }
  // False once the process has ended or started another program.
  bool lives() const { return memory_.lives(); }

  // Once it is closed, the runtime has ended the trace by itself.
  Sandbox sandbox() const;

  // Whether a tool has put the runtime there.
  bool is_joined() const { return block_.join != 0; }
  bool can_follow_forks() const { return block_.call_and_return != 0; }
  bool may_have_errands() const { return block_.errand != 0; }
  // The file names of the executable and of the libraries that the drivers have built, if such a
  // library cannot find the runtime.
  std::vector<std::string> unannounced_modules() const;

  // Empty if the program has gone.
  std::optional<Reply> send(ControlRequest& request);
  // Puts the calls that are still blocked into the trace, or else names them in a message.
  void show(const CallsUnderWay& calls);
  void run_errand();
  // Makes plans ahead of time, so that no thread has to wait for them. `is_wanted` takes a module's
  // path, and whether it is the executable.
  void prepare_plans(const std::function<bool(const std::string&, bool)>& is_wanted);

 private:
  Reply send_through(const Task& thread, ControlRequest& request, Patience& patience);
  Reply call_runtime(SeizedThread& thread, ControlRequest& request);
  bool show(const Task& thread, const CallUnderWay& earlier);

  const pid_t pid_;
  const Task thread_;
  const Memory memory_;
  const ControlBlock block_;
  const uint64_t block_address_;
  Waiter& waiter_;
  system::Descriptor lock_;
  Errands errands_;
};

}  // namespace ftrace::attach
