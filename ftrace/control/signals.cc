#include "ftrace/control/signals.h"

#include <ucontext.h>

#include <atomic>

#include "ftrace/base/bytes.h"
#include "ftrace/base/host.h"
#include "ftrace/session/controller.h"
#include "ftrace/session/dispatch.h"
#include "ftrace/session/endings.h"
#include "ftrace/session/thread_life.h"

namespace ftrace::signals {
namespace {

using sys::signal_bit;

constexpr int kLastSignal = 64;
constexpr uintptr_t kDefault = 0;
constexpr uintptr_t kIgnore = 1;

constexpr sys::SignalSet kFaults = signal_bit(SIGSEGV) | signal_bit(SIGBUS) | signal_bit(SIGILL) |
                                   signal_bit(SIGFPE) | signal_bit(SIGTRAP) | signal_bit(SIGSYS);
// The libc keeps 32 and 33 for itself.
constexpr sys::SignalSet kFatal =
    ~(signal_bit(SIGKILL) | signal_bit(SIGSTOP) | signal_bit(SIGCHLD) | signal_bit(SIGCONT) |
      signal_bit(SIGTSTP) | signal_bit(SIGTTIN) | signal_bit(SIGTTOU) | signal_bit(SIGURG) |
      signal_bit(SIGWINCH) | signal_bit(32) | signal_bit(33));

std::atomic<sys::SignalSet> guarded;
std::atomic<sys::SignalSet> toggles;
// The program's handlers that on_relayed() stands in for.
struct Disposition {
  uintptr_t handler;
  uint64_t flags;
} relayed[kLastSignal + 1];

using Handler = void (*)(int, siginfo_t*, void*);

uintptr_t address(Handler handler) { return reinterpret_cast<uintptr_t>(handler); }

sys::SignalAction action_of(int signal) {
  sys::SignalAction action = {};
  sys::sigaction(signal, nullptr, &action);
  return action;
}

// True if the address is in a recording, which someone has then truncated.
bool rescue_recording(uintptr_t address) {
  bool is_ours = false;
  CriticalSection::run([&] {
    for (const SessionRef& session : Sessions(Sessions::kClosingToo)) {
      is_ours |= session->outputs().get<RecordOutput>().rescue(address);
    }
  });
  return is_ours;
}

void on_fatal(int signal, siginfo_t* info, void* context) {
  auto& interrupted = *static_cast<ucontext_t*>(context);
  const bool is_fault = info != nullptr && info->si_code > 0 && (signal_bit(signal) & kFaults) != 0;
  if (is_fault && signal == SIGBUS && rescue_recording(address_of(info->si_addr))) return;
  // A host that we could not hide from may call us as "the previous handler". The default that it
  // would have found does not end the process then.
  if (action_of(signal).handler != address(on_fatal) && action_of(signal).handler != kDefault &&
      !is_fault) {
    return;
  }
  if (CriticalSection::at(arch::stack_pointer_of(interrupted)) == nullptr) {
    const bool is_own_doing = is_fault || signal == SIGABRT || signal == SIGPIPE;
    process_dies(signal, is_own_doing);
  }
  // It arrives again as we return, with the program's registers and its own details, for the core.
  const sys::SignalAction by_default = {};
  sys::sigaction(signal, &by_default, nullptr);
  if (sys::call(SYS_rt_tgsigqueueinfo, sys::pid(), sys::tid(), signal, info) != 0) {
    sys::call(SYS_tgkill, sys::pid(), sys::tid(), signal);
  }
  interrupted.uc_sigmask.__val[0] &= ~signal_bit(signal);
}

void on_toggle(int signal, siginfo_t* /*info*/, void* /*context*/) {
  if (Registry::is_borrowed_memory()) return;
  run_session_work([&] {
    for (const SessionRef& session : Sessions()) {
      if (session->options().toggle_signal != signal) continue;
      if (Controller controller; session->trace().state.is_running) {
        controller.turn_off(*session);
      } else {
        controller.turn_on_or_complain(*session);
      }
      session->flush();
    }
  });
}

bool ends_unseen(int signal) { return signal == SIGABRT && host.abort != 0; }

// Whether abort() has raised the signal. It is then among the callers, a few small frames up.
bool is_in_abort(const ucontext_t& interrupted) {
  constexpr uintptr_t kAbortBytes = 512;
  constexpr uintptr_t kFramesBytes = 512;
  const uintptr_t first = round_up(arch::stack_pointer_of(interrupted), sizeof(uintptr_t));
  const uintptr_t last = first + kFramesBytes;
  const uintptr_t end = sys::is_readable(last) ? last : round_down(last, arch::kPageBytes);
  for (uintptr_t word = first; word < end; word += sizeof word) {
    if (load<uintptr_t>(word) - host.abort - 1 < kAbortBytes) return true;
  }
  return false;
}

// For handlers after which the default comes back unseen: the kernel restores it for SA_RESETHAND,
// and abort() does once the handler has returned.
void on_relayed(int signal, siginfo_t* info, void* context) {
  const Disposition programs = relayed[signal];
  if ((programs.flags & SA_RESETHAND) != 0) changed(signal);
  const auto handler = reinterpret_cast<Handler>(programs.handler);
  if (!ends_unseen(signal) || !is_in_abort(*static_cast<ucontext_t*>(context))) {
    return handler(signal, info, context);
  }
  // This frame hides the kernel's, by which the call stack would know a handler.
  handle_event({EventKind::kLanding, {address_of(__builtin_dwarf_cfa()), true, true}});
  handler(signal, info, context);
  process_may_abort();
}

bool is_ours(uintptr_t handler) {
  return handler == address(on_fatal) || handler == address(on_toggle);
}

void guard_one(int signal) {
  sys::SignalAction action = action_of(signal);
  const bool is_toggle = (toggles & signal_bit(signal)) != 0;
  if (action.handler == kIgnore && !is_toggle) return;
  if (action.handler == address(on_relayed)) return;
  if (action.handler == kDefault || action.handler == kIgnore || is_ours(action.handler)) {
    action = {address(is_toggle ? on_toggle : on_fatal),
              SA_SIGINFO | SA_ONSTACK | SA_RESTART | sys::SignalAction::kHasRestorer,
              reinterpret_cast<uintptr_t>(ftrace_signal_restorer), ~signal_bit(SIGBUS)};
  } else if (ends_unseen(signal) || (action.flags & SA_RESETHAND) != 0) {
    relayed[signal] = {action.handler, action.flags};
    action.handler = address(on_relayed);
  } else {
    return;
  }
  sys::sigaction(signal, &action, nullptr);
}

void release_one(int signal) {
  sys::SignalAction action = action_of(signal);
  const uintptr_t programs = as_program_sees(signal, action.handler);
  if (programs == action.handler) return;
  action.handler = programs;
  if (programs == kHiddenDefault) action = {};
  sys::sigaction(signal, &action, nullptr);
}

bool is_guarded(int signal) {
  return signal >= 1 && signal <= kLastSignal && (guarded & signal_bit(signal)) != 0;
}

}  // namespace

void follow_sessions() {
  sys::SignalSet wanted = 0;
  sys::SignalSet wanted_toggles = 0;
  for (const SessionRef& session : Sessions(Sessions::kClosingToo)) {
    // The kernel drops the signals that process 1 has no handler for, but for its faults.
    wanted = sys::pid() == 1 ? kFaults : kFatal;
    const int toggle = session->options().toggle_signal;
    if (toggle != 0) wanted_toggles |= signal_bit(toggle);
  }
  wanted |= wanted_toggles;
  const sys::SignalSet changes =
      (guarded.exchange(wanted) ^ wanted) | (toggles.exchange(wanted_toggles) ^ wanted_toggles);
  for (int signal = 1; signal <= kLastSignal; signal++) {
    if ((changes & signal_bit(signal)) == 0) continue;
    is_guarded(signal) ? guard_one(signal) : release_one(signal);
  }
}

uintptr_t as_program_sees(int signal, uintptr_t actual) {
  if (is_ours(actual)) return kHiddenDefault;
  return actual == address(on_relayed) ? relayed[signal].handler : actual;
}

void changed(int signal) {
  if (is_guarded(signal)) guard_one(signal);
}

void after_sigaltstack(bool has_changed, stack_t* old) {
  if (has_changed) SignalStack::changes++;
  if (this_thread == &no_thread) return;
  const stack_t ours = this_thread->signal_stack;
  if (old != nullptr && old->ss_sp == ours.ss_sp) *old = {nullptr, SS_DISABLE, 0};
  if (has_changed) provide_signal_stack();
}

}  // namespace ftrace::signals
