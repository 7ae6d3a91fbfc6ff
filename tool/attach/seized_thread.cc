#include "tool/attach/seized_thread.h"

#include <linux/rseq.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <set>

#include "tool/attach/restart_syscall.h"

namespace ftrace::attach {
namespace {

std::set<SeizedThread*> seized;
// A thread can be let go only while it is stopped.
std::set<pid_t> stragglers;

enum class News { kRunning, kStopped, kGone };

// This leaves a stop unreaped. The kernel then still delivers its signal if the tool is killed.
News news_of(pid_t id, SeizedThread::Stop& stop) {
  siginfo_t info = {};
  if (waitid(P_PID, id, &info, WEXITED | WNOHANG | WNOWAIT | __WALL) != 0) return News::kGone;
  if (info.si_pid == 0) return News::kRunning;
  if (info.si_code != CLD_TRAPPED) {
    waitid(P_PID, id, &info, WEXITED | WNOHANG | __WALL);
    return News::kGone;
  }
  stop = {info.si_status & 0xff, info.si_status >> 8};
  if (stop.event != PTRACE_EVENT_EXIT) return News::kStopped;
  ptrace(PTRACE_DETACH, id, 0, 0);
  return News::kGone;
}

// Returns whether the thread is no longer under our ptrace.
bool try_to_release(pid_t id) {
  SeizedThread::Stop stop = {};
  const News news = news_of(id, stop);
  if (news == News::kRunning) return ptrace(PTRACE_INTERRUPT, id, 0, 0) != 0;
  if (news == News::kGone) return true;
  user_regs_struct registers;
  if (stop.event == PTRACE_EVENT_STOP && stop.signal == SIGTRAP &&
      ptrace(PTRACE_GETREGS, id, 0, &registers) == 0) {
    undo_interruption(registers);
    ptrace(PTRACE_SETREGS, id, 0, &registers);
  }
  return ptrace(PTRACE_DETACH, id, 0, stop.delivers()) == 0;
}

// Reads or writes it. The kernel refuses both if the thread has no shadow stack.
void move_shadow_stack_pointer(__ptrace_request request, pid_t id, uint64_t& pointer) {
  constexpr long kShadowStackRegisters = 0x204;  // NT_X86_SHSTK
  iovec place = {&pointer, sizeof pointer};
  ptrace(request, id, kShadowStackRegisters, &place);
}

}  // namespace

bool SeizedThread::Stop::is_system_call() const { return signal == (SIGTRAP | 0x80); }

SeizedThread::SeizedThread(const Task& thread, const Memory& memory, uint64_t finish_call)
    : thread_(thread),
      process_(thread.status_number("Tgid")),
      memory_(memory),
      finish_call_(finish_call),
      wait_clock_(thread) {
  if (stragglers.erase(thread_.id()) == 0 && !seize()) {
    // After an exec, the id may be that of a thread which we hold already.
    if (errno != ESRCH && thread_.runs_user_code() && memory_.lives())
      throw lack_of_rights(thread_);
    has_ended_ = true;
  }
  seized.insert(this);
}

// Seizing waits for an exec in another thread, and that waits for us to let the dying threads go.
bool SeizedThread::seize() {
  sigset_t child_signal;
  sigemptyset(&child_signal);
  sigaddset(&child_signal, SIGCHLD);
  signal(SIGCHLD, release_dying);
  sigprocmask(SIG_UNBLOCK, &child_signal, nullptr);
  const long result =
      ptrace(PTRACE_SEIZE, thread_.id(), 0, PTRACE_O_TRACEEXIT | PTRACE_O_TRACESYSGOOD);
  sigprocmask(SIG_BLOCK, &child_signal, nullptr);
  return result == 0;
}

// NOLINTBEGIN(bugprone-signal-handler): the signal is open only around one system call
void SeizedThread::release_dying(int /*signal*/) {
  const int saved_errno = errno;
  for (SeizedThread* each : seized) each->look();
  errno = saved_errno;
}
// NOLINTEND(bugprone-signal-handler)

SeizedThread::~SeizedThread() {
  seized.erase(this);
  const bool is_stopped = look().has_value();
  if (is_stopped && is_saved_ && !is_lent_ && memory_.lives()) {
    restart_blocked_call();
    if (ptrace(PTRACE_DETACH, thread_.id(), 0, 0) == 0) return;
  }
  // A thread that execs takes the process's id.
  if (has_ended_ && memory_.lives()) return;
  const pid_t id = has_ended_ ? process_ : thread_.id();
  if (!try_to_release(id)) stragglers.insert(id);
}

void SeizedThread::release_stragglers() { std::erase_if(stragglers, try_to_release); }

std::optional<SeizedThread::Stop> SeizedThread::look() {
  Stop stop = {};
  const News news = has_ended_ ? News::kGone : news_of(thread_.id(), stop);
  has_ended_ = news == News::kGone;
  return news == News::kStopped ? std::optional(stop) : std::nullopt;
}

void SeizedThread::interrupt() { ptrace(PTRACE_INTERRUPT, thread_.id(), 0, 0); }

void SeizedThread::resume(int signal, bool until_system_call) {
  ptrace(until_system_call ? PTRACE_SYSCALL : PTRACE_CONT, thread_.id(), 0, signal);
}

// The kernel resumes a system call only on its way out of a stop at which no signal is delivered.
bool SeizedThread::has_settled() {
  const std::optional<Stop> stop = look();
  if (!stop) return has_ended_;
  if (stop->event != PTRACE_EVENT_STOP) {
    interrupt();
    resume(stop->delivers());
    return false;
  }
  if (!is_saved_) save(*stop);
  return is_saved_;
}

void SeizedThread::save(const Stop& stop) {
  is_saved_ = ptrace(PTRACE_GETREGS, thread_.id(), 0, &registers_) == 0 &&
              ptrace(PTRACE_GETSIGMASK, thread_.id(), sizeof signal_mask_, &signal_mask_) == 0;
  if (!is_saved_ || !memory_.lives()) return;
  stopped_by_us_ = stop.signal == SIGTRAP;
  if (stopped_by_us_) undo_interruption(registers_);
  leave_restartable_sequence();
  set_registers(registers_);
  wait_clock_.stopped();
  restart_blocked_call();
}

void SeizedThread::restart_blocked_call() {
  if (!stopped_by_us_ || finish_call_ == 0) return;
  const std::chrono::nanoseconds waited = wait_clock_.waited() - deducted_;
  deducted_ += waited;
  set_registers(restart_syscall(thread_, memory_, finish_call_, registers_, waited));
}

void SeizedThread::set_registers(const user_regs_struct& registers) {
  registers_ = registers;
  if (!is_lent_) ptrace(PTRACE_SETREGS, thread_.id(), 0, &registers_);
}

void SeizedThread::set_finish_call(uint64_t finish_call) {
  finish_call_ = finish_call;
  if (is_saved_ && !is_lent_) restart_blocked_call();
}

// Signals that come meanwhile stay pending, and meet the thread where the program left it. The mask
// is changed only while the registers are ours, because they lead to code that restores it if the
// tool is killed.
void SeizedThread::lend(const user_regs_struct& registers) {
  const uint64_t all_signals = ~uint64_t{0};
  if (!is_lent_) move_shadow_stack_pointer(PTRACE_GETREGSET, thread_.id(), shadow_stack_pointer_);
  is_lent_ = true;
  ptrace(PTRACE_SETREGS, thread_.id(), 0, &registers);
  ptrace(PTRACE_SETSIGMASK, thread_.id(), sizeof all_signals, &all_signals);
}

void SeizedThread::take_back() {
  if (has_ended_ || !memory_.lives()) return;
  is_lent_ = false;
  // It may have been stopped inside a call of ours.
  if (shadow_stack_pointer_ != 0)
    move_shadow_stack_pointer(PTRACE_SETREGSET, thread_.id(), shadow_stack_pointer_);
  ptrace(PTRACE_SETSIGMASK, thread_.id(), sizeof signal_mask_, &signal_mask_);
  set_registers(registers_);
}

void SeizedThread::forget_loan() {
  is_lent_ = is_saved_ = false;
  wait_clock_ = WaitClock(thread_);
  deducted_ = {};
  has_settled();
}

// The kernel aborts an rseq critical section that is interrupted, but not one that we moved the
// thread out of and back into.
void SeizedThread::leave_restartable_sequence() {
  // PTRACE_GET_RSEQ_CONFIGURATION and its result, which older versions of glibc do not declare.
  constexpr int kGetRseqConfiguration = 0x420f;
  struct {
    uint64_t rseq_abi_pointer;
    uint32_t rest[4];
  } area = {};
  if (syscall(SYS_ptrace, kGetRseqConfiguration, thread_.id(), sizeof area, &area) <= 0) return;
  const auto current = memory_.read<uint64_t>(area.rseq_abi_pointer + offsetof(rseq, rseq_cs));
  const auto section = memory_.read<rseq_cs>(current.value_or(0));
  if (section && registers_.rip - section->start_ip < section->post_commit_offset) {
    registers_.rip = section->abort_ip;
  }
}

}  // namespace ftrace::attach
