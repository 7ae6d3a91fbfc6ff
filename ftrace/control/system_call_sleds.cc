#include "ftrace/control/system_call_sleds.h"

#include <sched.h>

#include "ftrace/base/bytes.h"
#include "ftrace/base/critical_section.h"
#include "ftrace/base/host.h"
#include "ftrace/control/system_calls.h"
#include "ftrace/format/system_call_table.h"
#include "ftrace/session/dispatch.h"
#include "ftrace/session/endings.h"
#include "ftrace/session/registry.h"
#include "ftrace/session/thread_life.h"
#include "ftrace/syscalls/functions.h"

// In system_call_stubs.S.
extern "C" [[gnu::visibility("hidden")]] void ftrace_before_system_call();
extern "C" [[gnu::visibility("hidden")]] void ftrace_after_system_call();

namespace ftrace {
namespace {

using syscalls::SystemCall;

// Whether a child will run on this thread's memory and its TLS, as posix_spawn's does.
bool lends_thread(const SystemCall& call) {
  if (call.number != __NR_clone && call.number != __NR_clone3) return call.number == __NR_vfork;
  uint64_t flags = call.arguments[0];
  if (call.number == __NR_clone3) flags = sys::is_readable(flags) ? load<uint64_t>(flags) : 0;
  return (flags & (CLONE_VM | CLONE_SETTLS)) == CLONE_VM;
}

}  // namespace

// The sleds of clone and vfork are also on while only the libc's functions are traced.
extern "C" void ftrace_on_system_call(const SystemCall* registers, uintptr_t slot) {
  if (CriticalSection::at(slot) != nullptr) return;
  SystemCall call = *registers;
  call.number = static_cast<int>(call.number);  // The kernel ignores the upper half.
  before_system_call(call, slot);
  if (lends_thread(call)) return before_vfork(slot);
  if (!are_system_calls_traced) return;
  // The thread's last calls come after its destructors, which have told of its end before.
  if (call.number == __NR_exit) return handle_event({EventKind::kThreadEnd, {slot}});
  // posix_spawn's child leaves by no function that we interpose on.
  if (call.number == __NR_execve && Registry::is_borrowed_memory()) process_may_exec();
  if (call.number == __NR_exit_group && Registry::is_borrowed_memory()) {
    process_exits(static_cast<int>(call.arguments[0]));
  }
}

extern "C" void ftrace_on_system_call_result(const SystemCall* registers, uintptr_t slot) {
  after_system_call(*registers, slot);
}

void connect_system_call_sleds() {
  host.before_system_call = address_of(ftrace_before_system_call);
  host.after_system_call = address_of(ftrace_after_system_call);
  syscalls::hosts_signatures = syscalls::further_signatures;
}

}  // namespace ftrace
