// Runs code of ours on a thread of the program that has stopped.
#pragma once

#include <array>
#include <functional>
#include <optional>
#include <string_view>

#include "tool/attach/seized_thread.h"

namespace ftrace::attach {

// The addresses in the runtime that a call needs.
struct CallSite {
  uint64_t function;
  uint64_t stack_top;
  uint64_t call_and_return;
};

class BorrowedThread {
 public:
  // Returns soon, or when the thread stops. It must not throw.
  using Pause = std::function<void()>;

  // The thread must be stopped (SeizedThread::has_settled), and is stopped again after each call.
  BorrowedThread(SeizedThread& thread, Pause pause) : thread_(thread), pause_(std::move(pause)) {}

  // Each of these fails if the thread ends, or its stack has no room, and throws if the code
  // crashes. If the tool is killed, the thread finishes and goes back to the program.
  bool call(const CallSite& site);
  // `code` is the address of a copy of system_call_code().
  std::optional<int64_t> system_call(uint64_t code, long number, std::array<uint64_t, 6> arguments);

  // For a runtime that has only `call_and_sleep`, from which no thread comes back by itself.
  bool call_and_sleep(uint64_t routine, const CallSite& site,
                      const std::function<bool()>& has_replied);

 private:
  void run_until(const std::function<bool()>& is_done);
  void pass_on(const SeizedThread::Stop& stop, bool until_system_call);
  void settle();

  SeizedThread& thread_;
  Pause pause_;
};

std::string_view system_call_code();

// Whether a thread that a killed tool had borrowed still runs on the stack of `site`.
bool is_in_use(const CallSite& site, pid_t process, const Memory& memory);

// Lends the thread to `wait_and_return`, so that even if the tool is killed it runs nothing of the
// program's while the word at `address` is `value`. False if its stack has no room.
bool park(SeizedThread& thread, uint64_t wait_and_return, uint64_t address, uint32_t value);

// Where a thread that is lent out has its ResumeFrame.
uint64_t resume_frame_of(const SeizedThread& thread);

}  // namespace ftrace::attach
