// The mini libc's system calls, for --strace and --ftrace-syscalls.

#include "ftrace/base/bytes.h"
#include "ftrace/base/text.h"
#include "ftrace/control/system_calls.h"
#include "ftrace/format/system_call_table.h"
#include "ftrace/host/mini.h"
#include "ftrace/session/dispatch.h"
#include "ftrace/session/registry.h"
#include "ftrace/session/thread_life.h"

using namespace ftrace;
using syscalls::SystemCall;

namespace {

[[gnu::noinline]] void log_for_strace(const SystemCall& call, int parts) {
  constexpr size_t kLongestCall = 600;
  if (!is_strace_on) return;
  const bool may_be_known = static_cast<unsigned long>(call.number) <= UINT32_MAX;
  std::string_view kinds = may_be_known ? syscalls::common_signatures().find(call.number) : "";
  FixedText<32> name;
  name << take_field(kinds, '(');
  if (name.empty()) {
    kinds = syscalls::kUnknownKinds;
    const auto number = static_cast<uint64_t>(call.number);
    name << (call.number < 0 ? "syscall_-" : "syscall_") << (call.number < 0 ? -number : number);
  }
  syscalls::ValueWriter values(true, nullptr);
  syscalls::describe(call, kinds, parts, 1, values);
  char text[kMaxNameBytes];
  handle_event({.kind = EventKind::kSyscall,
                .at = {arch::as_seen_by_stub(address_of(__builtin_dwarf_cfa()))},
                .payload = system_call_text(name.view(), values.values(), {}, text, kLongestCall)});
}

[[gnu::noinline]] void finish(const SystemCall& call, uintptr_t slot) {
  after_system_call(call, slot);
  log_for_strace(call, syscalls::kArguments | syscalls::kOutcome);
}

// Whether the call may deliver a signal that ends the process before it returns.
bool signals_this_process(const SystemCall& call) {
  if (call.number != __NR_kill && call.number != __NR_tgkill && call.number != __NR_rt_sigqueueinfo)
    return false;
  const int target = call.arguments[0];
  const int signal = call.arguments[call.number == __NR_tgkill ? 2 : 1];
  return signal != 0 &&
         (target == 0 || target == sys::call(SYS_getpid) || target == -sys::call(SYS_getpgid));
}

SystemCall with_result(const ftrace_mini_call* call, long result) {
  SystemCall whole;
  store(reinterpret_cast<char*>(&whole), *call);
  whole.result = result;
  return whole;
}

}  // namespace

long ftrace_mini_syscall(long number, long a, long b, long c, long d, long e, long f) {
  SystemCall call = {number, {a, b, c, d, e, f}, 0};
  if (is_strace_on && signals_this_process(call)) log_for_strace(call, syscalls::kArguments);
  before_system_call(call, address_of(&call));
  call.result = arch::system_call(number, a, b, c, d, e, f);
  finish(call, address_of(&call));
  return call.result;
}

void ftrace_mini_before_syscall(const ftrace_mini_call* call) {
  before_system_call(with_result(call, 0), address_of(call));
}

void ftrace_mini_after_syscall(const ftrace_mini_call* call, long result) {
  finish(with_result(call, result), address_of(call));
}

void ftrace_mini_announce_syscall(const ftrace_mini_call* call) {
  log_for_strace(with_result(call, 0), syscalls::kArguments);
}

// No event of the parent's may come between before_vfork() and the system call.
void ftrace_mini_before_vfork() {
  before_system_call({__NR_vfork, {}, 0}, address_of(__builtin_dwarf_cfa()));
  before_vfork(address_of(__builtin_frame_address(0)));
}

void ftrace_mini_after_vfork(long result) {
  finish({__NR_vfork, {}, result}, address_of(__builtin_dwarf_cfa()));
}
