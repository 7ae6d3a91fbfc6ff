#include "ftrace/control/system_call_sleds.h"

#include <sched.h>

#include <utility>

#include "ftrace/base/bytes.h"
#include "ftrace/base/critical_section.h"
#include "ftrace/base/host.h"
#include "ftrace/control/system_calls.h"
#include "ftrace/format/system_call_table.h"
#include "ftrace/session/controller.h"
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

// 0 for a call that makes no child.
uint64_t clone_flags_of(const SystemCall& call) {
  const uint64_t first = call.arguments[0];
  if (call.number == __NR_clone3) return sys::is_readable(first) ? load<uint64_t>(first) : 0;
  return call.number == __NR_clone ? first : call.number == __NR_vfork ? CLONE_VM | CLONE_VFORK : 0;
}

// A thread finds its state by its TLS. That fails for a child that runs beside its parent on the
// same TLS, and for one whose TLS is not the libc's.
bool can_follow_child(uint64_t flags) {
  if ((flags & CLONE_SETTLS) != 0) return (flags & CLONE_THREAD) != 0;
  return (flags & CLONE_VM) == 0 || (flags & CLONE_VFORK) != 0;
}

// From then on, the stubs touch no TLS.
void stop_tracing_system_calls() {
  run_session_work([] {
    const Sessions sessions;
    for (const SessionRef& session : sessions) {
      if (!std::exchange(session->trace().options.traces_syscalls, false)) continue;
      Notice(&session->console()) << "process " << sys::pid()
                                  << " clones a child that has no thread-local storage of the "
                                  << "libc's, so its system calls are not traced from here on";
    }
    are_system_calls_traced = false;
    for (const SessionRef& session : sessions) session->console().flush();
  });
}

}  // namespace

// The sleds of clone and vfork are also on while only the libc's functions are traced.
extern "C" void ftrace_on_system_call(const SystemCall* registers, uintptr_t slot) {
  if (CriticalSection::at(slot) != nullptr) return;
  SystemCall call = *registers;
  call.number = static_cast<int>(call.number);  // The kernel ignores the upper half.
  const uint64_t flags = clone_flags_of(call);
  if (are_system_calls_traced && !can_follow_child(flags)) return stop_tracing_system_calls();
  before_system_call(call, slot);
  // Such a child runs on this thread's memory and its TLS, as posix_spawn's does.
  if ((flags & (CLONE_VM | CLONE_SETTLS)) == CLONE_VM) return before_vfork(slot);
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
