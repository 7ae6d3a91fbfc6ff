#include "tool/attach/borrowed_thread.h"

#include <fmt/core.h>
#include <linux/rseq.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include <cerrno>
#include <csignal>
#include <cstring>

#include "tool/attach/restart_syscall.h"

namespace ftrace::attach {
namespace {

constexpr uint64_t kDirectionFlag = 0x400;

}  // namespace

BorrowedThread::BorrowedThread(const Task& thread, const Memory& memory, const ControlBlock& block,
                               Pause pause)
    : thread_(thread),
      memory_(memory),
      block_(block),
      pause_(std::move(pause)),
      wait_clock_(thread) {
  if (ptrace(PTRACE_SEIZE, thread_.id(), 0, PTRACE_O_TRACEEXIT) != 0) {
    if (errno == ESRCH || !thread_.runs_user_code()) return;
    throw lack_of_rights(thread_);
  }
  const std::optional<Stop> stop = interrupt();
  if (!stop) return;
  held_ = ptrace(PTRACE_GETREGS, thread_.id(), 0, &registers_) == 0 &&
          ptrace(PTRACE_GETSIGMASK, thread_.id(), sizeof signal_mask_, &signal_mask_) == 0;
  if (!held_) ptrace(PTRACE_DETACH, thread_.id(), 0, 0);
  stopped_by_us_ = stop->signal == SIGTRAP;
  wait_clock_.stopped();
  leave_restartable_sequence();
}

BorrowedThread::~BorrowedThread() {
  if (!held_) return;
  if (stopped_by_us_ && memory_.read<char>(block_.request)) {
    registers_ = restart_syscall(thread_, memory_, block_, registers_, wait_clock_.waited());
  }
  ptrace(PTRACE_SETREGS, thread_.id(), 0, &registers_);
  ptrace(PTRACE_SETSIGMASK, thread_.id(), sizeof signal_mask_, &signal_mask_);
  ptrace(PTRACE_DETACH, thread_.id(), 0, 0);
}

bool BorrowedThread::call_control() {
  // Signals that come meanwhile stay pending, and meet the thread where the program left it.
  const uint64_t all_signals = ~uint64_t{0};
  user_regs_struct call = registers_;
  call.rip = block_.call_and_sleep;
  call.rax = block_.control;
  call.rsp = block_.stack_top & ~uint64_t{15};
  call.orig_rax = -1;  // there is no system call to resume
  call.eflags &= ~kDirectionFlag;
  if (ptrace(PTRACE_SETSIGMASK, thread_.id(), sizeof all_signals, &all_signals) != 0 ||
      ptrace(PTRACE_SETREGS, thread_.id(), 0, &call) != 0) {
    return false;
  }
  // The kernel resumes a system call only on its way out of a stop like the first one.
  return run_until_reply() && interrupt();
}

bool BorrowedThread::run_until_reply() {
  const auto has_replied = [this] {
    return memory_.read<Reply>(block_.request + offsetof(ControlRequest, reply))
               .value_or(Reply::kNone) != Reply::kNone;
  };
  for (int passed_on = 0;;) {
    ptrace(PTRACE_CONT, thread_.id(), 0, passed_on);
    const std::optional<Stop> stop = next_stop(has_replied);
    if (!stop) return held_;
    // After SIGSTOP, the thread joins the stop once we let go of it.
    passed_on = stop->event == 0 ? stop->signal : 0;
    if (passed_on == 0 || passed_on == SIGSTOP) continue;
    // Only a fault gets past the mask. It is ours, so the program never sees it.
    throw std::runtime_error(
        fmt::format("the runtime was stopped by a signal: {}", strsignal(stop->signal)));
  }
}

// Brings the running thread to a stop at which no signal is being delivered.
std::optional<BorrowedThread::Stop> BorrowedThread::interrupt() {
  ptrace(PTRACE_INTERRUPT, thread_.id(), 0, 0);
  while (true) {
    const std::optional<Stop> stop = next_stop([] { return false; });
    if (!stop || stop->event == PTRACE_EVENT_STOP) return stop;
    ptrace(PTRACE_INTERRUPT, thread_.id(), 0, 0);
    ptrace(PTRACE_CONT, thread_.id(), 0, stop->signal);
  }
}

// Empty if the thread has ended, or runs on and `is_done`.
std::optional<BorrowedThread::Stop> BorrowedThread::next_stop(
    const std::function<bool()>& is_done) {
  int status = 0;
  pid_t id = 0;
  // A thread that execs takes the process's id, so its news may come under another.
  while ((id = waitpid(-1, &status, WNOHANG | __WALL)) >= 0) {
    if (id == 0) {
      if (is_done()) return std::nullopt;
      pause_(/*may_give_up=*/!held_);
    } else if (id == thread_.id() || WIFSTOPPED(status)) {
      break;
    }
  }
  if (id > 0 && WIFSTOPPED(status)) {
    const Stop stop = {WSTOPSIG(status), status >> 16};
    if (id == thread_.id() && stop.event != PTRACE_EVENT_EXIT) return stop;
    ptrace(PTRACE_DETACH, id, 0, stop.event == 0 ? stop.signal : 0);
  }
  held_ = false;
  return std::nullopt;
}

// The kernel aborts an rseq critical section that is interrupted, but not one that we moved the
// thread out of and back into.
void BorrowedThread::leave_restartable_sequence() {
  __ptrace_rseq_configuration area = {};
  if (ptrace(PTRACE_GET_RSEQ_CONFIGURATION, thread_.id(), sizeof area, &area) <= 0) return;
  const auto current = memory_.read<uint64_t>(area.rseq_abi_pointer + offsetof(rseq, rseq_cs));
  const auto section = memory_.read<rseq_cs>(current.value_or(0));
  if (section && registers_.rip - section->start_ip < section->post_commit_offset) {
    registers_.rip = section->abort_ip;
  }
}

}  // namespace ftrace::attach
