#include "ftrace/control/system_call_sleds.h"

#include <sched.h>

#include <atomic>
#include <utility>

#include "ftrace/base/bytes.h"
#include "ftrace/base/critical_section.h"
#include "ftrace/base/host.h"
#include "ftrace/control/signals.h"
#include "ftrace/control/system_calls.h"
#include "ftrace/format/system_call_table.h"
#include "ftrace/session/controller.h"
#include "ftrace/session/dispatch.h"
#include "ftrace/session/endings.h"
#include "ftrace/session/plan_hooks.h"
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

// Identifies an exec that is under way, and that no interposer has seen.
constinit UnforkedValue<uintptr_t> unseen_exec_slot;

// posix_spawn's child is one that leaves by no function that we interpose on.
void before_exec_call(uintptr_t slot) {
  if (Registry::is_borrowed_memory()) return process_may_exec();
  // The log has gained the lines of the libc's exec functions, and is flushed as before a fork.
  uintptr_t none = 0;
  if (is_exec_under_way() || !unseen_exec_slot.get().compare_exchange_strong(none, slot))
    return before_fork();
  host.announce_exec();
  process_may_exec();
  signals::before_exec();
}

// It is the event that the first sled would have raised.
void show_blocked_call(const void* bytes) {
  const auto blocked = load<BlockedCall>(bytes);
  const uintptr_t slot = blocked.stack_pointer - sizeof(uintptr_t);
  if (!are_system_calls_traced || CriticalSection::at(slot) != nullptr) return;
  SystemCall call = {blocked.number, {}, 0};
  std::ranges::copy(blocked.arguments, call.arguments);
  handle_event({.kind = EventKind::kBeforeSystemCall,
                .at = {arch::as_seen_by_stub(slot)},
                .operand = Event::kUnderWay,
                .return_address = load<uintptr_t>(slot),
                .payload = bytes_of(call)});
}

}  // namespace

// Some of these sleds are on even though system calls are not traced (plans/loose_sleds.h).
extern "C" void ftrace_on_system_call(const SystemCall* registers, uintptr_t slot) {
  if (CriticalSection::at(slot) != nullptr) return;
  SystemCall call = *registers;
  call.number = static_cast<int>(call.number);  // The kernel ignores the upper half.
  const uint64_t flags = clone_flags_of(call);
  if (plan_hooks != nullptr) plan_hooks->resting.before_clone(flags);
  if (call.number == __NR_rt_sigaction)
    signals::before_sigaction_call(call.arguments[0], call.arguments[1]);
  if (are_system_calls_traced && !can_follow_child(flags)) return stop_tracing_system_calls();
  before_system_call(call, slot);
  // Such a child runs on this thread's memory and its TLS, as posix_spawn's does.
  if ((flags & (CLONE_VM | CLONE_SETTLS)) == CLONE_VM) return before_vfork(slot);
  if (call.number == __NR_execve || call.number == __NR_execveat) return before_exec_call(slot);
  // The thread's last calls come after its destructors, which have reported its end once already.
  if (call.number == __NR_exit && are_system_calls_traced)
    return handle_event({EventKind::kThreadEnd, {slot}});
  if (call.number == __NR_exit_group && (Registry::is_borrowed_memory() || !has_process_ended()))
    process_exits(static_cast<int>(call.arguments[0]));
}

extern "C" void ftrace_on_system_call_result(const SystemCall* registers, uintptr_t slot) {
  after_system_call(*registers, slot);
  if (!unseen_exec_slot.may_be(slot) || !unseen_exec_slot.get().compare_exchange_strong(slot, 0))
    return;
  signals::after_failed_exec();
  exec_has_failed();
}

void connect_system_call_sleds() {
  host.before_system_call = address_of(ftrace_before_system_call);
  host.after_system_call = address_of(ftrace_after_system_call);
  host.show_blocked_call = show_blocked_call;
  syscalls::hosts_signatures = syscalls::further_signatures;
}

}  // namespace ftrace
