#include "tool/attach/borrowed_thread.h"

#include <fmt/format.h>
#include <sys/ptrace.h>

#include <csignal>
#include <cstring>
#include <filesystem>

#include "ftrace/arch/x86_64/resume_frame.h"
#include "tool/attach/restart_syscall.h"

// These are in returning_thread.S.
extern "C" const char ftrace_syscall_and_return[];
extern "C" const char ftrace_syscall_and_return_end[];

namespace ftrace::attach {
namespace {

constexpr uint64_t kDirectionFlag = 0x400;

user_regs_struct starting_at(uint64_t code, user_regs_struct registers) {
  registers.rip = code;
  registers.orig_rax = -1;  // there is no system call to resume
  registers.eflags &= ~kDirectionFlag;
  return registers;
}

// Writes the thread's ResumeFrame, and returns the registers for a routine of returning_thread.S.
std::optional<user_regs_struct> prepare(const SeizedThread& thread, uint64_t routine) {
  if (thread.has_ended() || !thread.memory().lives()) return std::nullopt;
  const user_regs_struct r = as_resumed(thread.registers());
  const ResumeFrame frame = {thread.signal_mask(),
                             r.r15,
                             r.r14,
                             r.r13,
                             r.r12,
                             r.r11,
                             r.r10,
                             r.r9,
                             r.r8,
                             r.rdi,
                             r.rsi,
                             r.rbp,
                             r.rbx,
                             r.rdx,
                             r.rcx,
                             r.rax,
                             r.eflags,
                             r.rip,
                             ResumeFrame::kMark};
  user_regs_struct lent = starting_at(routine, r);
  lent.rsp = resume_frame_of(thread);
  // The routine pushes a few words below the frame.
  std::string bytes(4 * sizeof(uint64_t), '\0');
  const uint64_t lowest = lent.rsp - bytes.size();
  bytes.append(reinterpret_cast<const char*>(&frame), sizeof frame);
  // Only the mem file makes the main thread's stack grow.
  thread.memory().read<char>(lowest);
  return write_to_stack(thread.task(), lowest, bytes) ? std::optional(lent) : std::nullopt;
}

uint64_t borrowed_stack_of(const CallSite& site) {
  return (site.stack_top & ~uint64_t{15}) - sizeof(BorrowedStack);
}

}  // namespace

uint64_t resume_frame_of(const SeizedThread& thread) {
  return thread.registers().rsp - kRedZoneBytes - sizeof(ResumeFrame);
}

std::string_view system_call_code() {
  return {ftrace_syscall_and_return, ftrace_syscall_and_return_end};
}

bool is_in_use(const CallSite& site, pid_t process, const Memory& memory) {
  const uint32_t user = memory.read<uint32_t>(borrowed_stack_of(site)).value_or(0);
  return user != 0 && std::filesystem::exists(fmt::format("/proc/{}/task/{}", process, user));
}

bool park(SeizedThread& thread, uint64_t wait_and_return, uint64_t address, uint32_t value) {
  constexpr uint64_t kLongestMs = 10'000;
  std::optional<user_regs_struct> waiting = prepare(thread, wait_and_return);
  if (!waiting) return false;
  waiting->r12 = address;
  waiting->r13 = value;
  waiting->r14 = kLongestMs;
  thread.lend(*waiting);
  return true;
}

bool BorrowedThread::call(const CallSite& site) {
  const Memory& memory = thread_.memory();
  const uint64_t stack = borrowed_stack_of(site);
  std::optional<user_regs_struct> call = prepare(thread_, site.call_and_return);
  if (!call || !memory.write(stack, BorrowedStack{})) return false;
  call->r12 = site.function;
  call->r13 = stack;
  call->r14 = thread_.task().id();
  thread_.lend(*call);
  const auto state = [&] { return memory.read<BorrowedStack>(stack).value_or(BorrowedStack{}); };
  try {
    run_until([&] { return state().has_returned != 0; });
  } catch (const std::runtime_error&) {
    memory.write(stack, BorrowedStack{});
    throw;
  }
  const BorrowedStack now = state();
  if (now.user != 0) {
    memory.write(stack, BorrowedStack{});
    thread_.take_back();
  } else {
    thread_.forget_loan();
  }
  return now.has_returned != 0;
}

std::optional<int64_t> BorrowedThread::system_call(uint64_t code, long number,
                                                   std::array<uint64_t, 6> arguments) {
  std::optional<user_regs_struct> call = prepare(thread_, code);
  if (!call) return std::nullopt;
  call->rax = number;
  std::tie(call->rdi, call->rsi, call->rdx, call->r10, call->r8, call->r9) =
      std::tuple_cat(arguments);
  thread_.lend(*call);
  thread_.resume(0, true);
  // It stops on its way in, and on its way out.
  for (int stops = 0; stops < 2 && !thread_.has_ended();) {
    if (const std::optional<SeizedThread::Stop> stop = thread_.look(); !stop) {
      pause_();
    } else if (!stop->is_system_call() || ++stops < 2) {
      pass_on(*stop, true);
    }
  }
  const bool has_result = ptrace(PTRACE_GETREGS, thread_.task().id(), 0, &*call) == 0;
  settle();
  thread_.take_back();
  return has_result ? std::optional<int64_t>(call->rax) : std::nullopt;
}

bool BorrowedThread::call_and_sleep(uint64_t routine, const CallSite& site,
                                    const std::function<bool()>& has_replied) {
  user_regs_struct call = starting_at(routine, thread_.registers());
  call.rax = site.function;
  call.rsp = site.stack_top & ~uint64_t{15};
  thread_.lend(call);
  run_until(has_replied);
  thread_.take_back();
  return !thread_.has_ended();
}

void BorrowedThread::run_until(const std::function<bool()>& is_done) {
  thread_.resume();
  while (!thread_.has_ended() && !is_done()) {
    const std::optional<SeizedThread::Stop> stop = thread_.look();
    // A stop that comes once it is done may be for a signal of the program's.
    if (stop && !is_done()) {
      pass_on(*stop, false);
    } else if (!stop) {
      pause_();
    }
  }
  settle();
}

// After SIGSTOP, the thread joins the stop once we let go of it. Otherwise only a fault gets past
// the signal mask. Our code caused it, so the program never sees it.
void BorrowedThread::pass_on(const SeizedThread::Stop& stop, bool until_system_call) {
  const int signal = stop.delivers();
  if (signal == 0 || signal == SIGSTOP) return thread_.resume(signal, until_system_call);
  thread_.take_back();
  throw std::runtime_error(
      fmt::format("the runtime was stopped by a signal: {}", strsignal(signal)));
}

void BorrowedThread::settle() {
  thread_.interrupt();
  while (!thread_.has_settled()) pause_();
}

}  // namespace ftrace::attach
