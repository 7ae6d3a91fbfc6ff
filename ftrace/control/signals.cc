#include "ftrace/control/signals.h"

#include <ucontext.h>

#include <atomic>

#include "ftrace/base/bytes.h"
#include "ftrace/base/host.h"
#include "ftrace/calls/callers.h"
#include "ftrace/calls/crash.h"
#include "ftrace/control/postponing.h"
#include "ftrace/session/controller.h"
#include "ftrace/session/dispatch.h"
#include "ftrace/session/endings.h"
#include "ftrace/session/own_signal_stack.h"
#include "ftrace/session/thread_life.h"
#include "ftrace/values/program_memory.h"

namespace ftrace::signals {
namespace {

using sys::signal_bit;

constexpr int kLastSignal = 64;
constexpr uintptr_t kDefault = 0;
constexpr uintptr_t kIgnore = 1;

constexpr sys::SignalSet kFaults = signal_bit(SIGSEGV) | signal_bit(SIGBUS) | signal_bit(SIGILL) |
                                   signal_bit(SIGFPE) | signal_bit(SIGTRAP) | signal_bit(SIGSYS);
constexpr sys::SignalSet kCrashes = kFaults | signal_bit(SIGABRT);
// The libc keeps 32 and 33 for itself.
constexpr sys::SignalSet kCatchable =
    ~(signal_bit(SIGKILL) | signal_bit(SIGSTOP) | signal_bit(32) | signal_bit(33));
constexpr sys::SignalSet kFatal =
    kCatchable &
    ~(signal_bit(SIGCHLD) | signal_bit(SIGCONT) | signal_bit(SIGTSTP) | signal_bit(SIGTTIN) |
      signal_bit(SIGTTOU) | signal_bit(SIGURG) | signal_bit(SIGWINCH));

std::atomic<sys::SignalSet> guarded;
std::atomic<sys::SignalSet> toggles;
// The signals whose handlers have a relay in front of them (postponing.h).
std::atomic<sys::SignalSet> with_relays;
// The signals of which a session must hear before the program's handler does.
std::atomic<sys::SignalSet> watched;
// Those that the runtime may raise itself, as it reads a value.
std::atomic<sys::SignalSet> own_faults;
// What the program has set, where a handler of ours stands in its place. The first are defaults and
// ignored signals. The second are its handlers, which stay for a signal that is on its way.
// They get their memory with the first session, because .data takes room in every program's file.
// The spare is for when there is none to get: it takes no room, but the program may overwrite it.
using Actions = sys::SignalAction[kLastSignal + 1];
sys::SignalAction* hidden;
sys::SignalAction* relayed;
[[gnu::section(".bss.anonymous")]] Actions spare_actions[2];

// The latest watched signal that went to a handler of the program's, in any thread.
struct {
  CrashSignal signal;
  uintptr_t stack_pointer;
  uintptr_t handler;
  bool has_stood_down;  // The handler has put another disposition in its own place.
} latest;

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

bool is_fault(int signal, const siginfo_t* info) {
  return (signal_bit(signal) & kFaults) != 0 && info != nullptr && info->si_code > 0;
}

// Whether the fault is the runtime's own, and has been dealt with.
bool is_rescued(int signal, const siginfo_t* info, void* context) {
  if (!is_fault(signal, info)) return false;
  if (context != nullptr && arch::end_faulting_copy(*static_cast<ucontext_t*>(context)))
    return true;
  return signal == SIGBUS && rescue_recording(address_of(info->si_addr));
}

// The kernel drops the signals that process 1 has no handler for, but for its faults. So there
// abort() ends by a SIGSEGV. musl and glibc 2.41 block that, so the trace must end at the SIGABRT.
sys::SignalSet fatal_signals() {
  return sys::pid() != 1 ? kFatal : host.abort_blocks_signals ? kCrashes : kFaults;
}

// `handler` is the program's, which is about to run, or kDefault.
[[gnu::noinline]] void tell_sessions(int signal, const siginfo_t* info, const ucontext_t* context,
                                     uintptr_t handler) {
  if ((watched & signal_bit(signal)) == 0 || context == nullptr) return;
  const uintptr_t stack_pointer = arch::stack_pointer_of(*context);
  if (CriticalSection::at(stack_pointer) != nullptr) return;
  const uintptr_t instruction = arch::saved_instruction_of(*context);
  const uintptr_t signal_stack = address_of(context->uc_stack.ss_sp);
  const bool is_on_signal_stack = address_of(context) - signal_stack < context->uc_stack.ss_size;
  const CrashSignal crash = {.number = signal,
                             .is_fault = is_fault(signal, info),
                             .is_fatal = handler == kDefault,
                             .repeats = latest.has_stood_down &&
                                        latest.stack_pointer == stack_pointer &&
                                        latest.signal.instruction == instruction,
                             .address = info != nullptr ? address_of(info->si_addr) : 0,
                             .instruction = instruction,
                             .function = Controller::function_around(instruction),
                             .saved_instruction = address_of(&arch::saved_instruction_of(*context)),
                             .stack_bottom = is_on_signal_stack ? signal_stack : 0};
  if (crash.is_fatal && !crash.is_fault && !crash.repeats) return;
  latest = {crash, stack_pointer, handler, false};
  handle_event({.kind = EventKind::kCrashSignal,
                .at = {address_of(__builtin_frame_address(0)), true, true, false, stack_pointer},
                .payload = bytes_of(crash)});
}

void on_toggle(int signal, siginfo_t* info, void* context) {
  // The program may call it as "the previous handler", with any arguments.
  if (arch::is_signal_frame(arch::entry_stack_pointer(address_of(__builtin_dwarf_cfa())),
                            address_of(info), address_of(context))) {
    // SIGTRAP or SIGSYS may be the toggle, and a real trap must still end the process.
    if (is_fault(signal, info)) return on_fatal(signal, info, context);
    settle_quick_write(signal, info, *static_cast<ucontext_t*>(context));
    shelter(*static_cast<ucontext_t*>(context));
  }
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

// Whether abort() has raised the signal.
bool is_in_abort(const ucontext_t& interrupted) {
  return is_called_from(host.abort, kAbortBytes, arch::stack_pointer_of(interrupted));
}

void install(int signal, sys::SignalSet wanted);

// The signal that abort() has raised has not ended the process.
void outlast_abort_signal(const ucontext_t& interrupted) {
  if (sys::pid() != 1) return process_may_abort();
  if (!host.abort_blocks_signals) return;
  install(SIGSEGV, 0);
  process_dies(SIGSEGV, true, arch::stack_pointer_of(interrupted));
}

// For the handlers of watched signals, that of SIGBUS, which a truncated recording raises, and
// those after which the default comes back unseen: the kernel restores it for SA_RESETHAND, and
// abort() does once the handler has returned.
void on_relayed(int signal, siginfo_t* info, void* context) {
  if (is_rescued(signal, info, context)) return;
  const uintptr_t programs_handler = relayed[signal].handler;
  const uint64_t flags = relayed[signal].flags;
  const auto* interrupted = static_cast<ucontext_t*>(context);
  tell_sessions(signal, info, interrupted, programs_handler);
  if ((flags & SA_RESETHAND) != 0) {
    if (sys::SignalAction spent = action_of(signal);
        handler_behind(spent.handler) == address(on_relayed) && (spent.flags & SA_RESETHAND) == 0) {
      spent.handler = kDefault;
      sys::sigaction(signal, &spent, nullptr);
    }
    changed(signal);
    // The kernel has left our flags beside the default.
    hidden[signal].flags = flags;
  }
  const auto handler = reinterpret_cast<Handler>(programs_handler);
  // As a tail call, this leaves the handler the backtrace that it would have had.
  if (!ends_unseen(signal) || !is_in_abort(*interrupted)) return handler(signal, info, context);
  // This frame hides the kernel's, by which the call stack would know a handler.
  handle_event({EventKind::kLanding, {address_of(__builtin_dwarf_cfa()), true, true}});
  handler(signal, info, context);
  outlast_abort_signal(*interrupted);
}

// Gives the kernel the program's own action, or ours in its place if the signal is among `wanted`.
[[gnu::noinline]] void install(int signal, sys::SignalSet wanted) {
  const sys::SignalAction actual = action_of(signal);
  sys::SignalAction own = actual;
  as_program_sees(signal, own);
  sys::SignalAction action = own;
  const sys::SignalSet bit = signal_bit(signal) & wanted;
  const bool is_toggle = (toggles & bit) != 0;
  if (own.handler == kDefault || own.handler == kIgnore) {
    if (is_toggle || (bit != 0 && own.handler == kDefault)) {
      action = {address(is_toggle ? on_toggle : on_fatal),
                SA_SIGINFO | SA_ONSTACK | SA_RESTART | sys::SignalAction::kHasRestorer,
                reinterpret_cast<uintptr_t>(ftrace_signal_restorer), ~signal_bit(SIGBUS)};
    }
  } else if ((watched & bit) != 0 || (bit != 0 && (ends_unseen(signal) || signal == SIGBUS ||
                                                   (own.flags & SA_RESETHAND) != 0))) {
    action.handler = relay_for(address(on_relayed));
    action.flags |= SA_SIGINFO;
    // A fault of the runtime's own must not use up the handler, so on_relayed() resets it.
    if ((own_faults & bit) != 0) action.flags &= ~uint64_t{SA_RESETHAND};
    // Only so does the kernel tell of a stack that has overflowed. The relay moves the handler
    // back.
    if (signal == SIGSEGV && action.handler != address(on_relayed)) action.flags |= SA_ONSTACK;
  } else if ((with_relays & signal_bit(signal)) != 0 ||
             (bit != 0 && (own.flags & SA_ONSTACK) != 0)) {
    action.handler = relay_for(own.handler);
  }
  if (action.handler == actual.handler) return;
  (own.handler == kDefault || own.handler == kIgnore ? hidden : relayed)[signal] = own;
  sys::sigaction(signal, &action, nullptr);
}

bool is_rescuing_handler(uintptr_t handler) {
  return handler == address(on_fatal) || handler_behind(handler) == address(on_relayed);
}

bool bypasses_runtime(uintptr_t handler) {
  return handler > kIgnore && handler != address(on_fatal) && handler != address(on_toggle) &&
         handler_behind(handler) == handler;
}

bool sees_all_handlers() {
  for (int signal = 1; signal <= kLastSignal; signal++) {
    if ((kCatchable & signal_bit(signal)) != 0 && bypasses_runtime(action_of(signal).handler))
      return false;
  }
  return true;
}

void install_each(sys::SignalSet signals, sys::SignalSet wanted) {
  for (int signal = 1; signal <= kLastSignal; signal++) {
    if ((signals & signal_bit(signal)) != 0) install(signal, wanted);
  }
}

void guard(sys::SignalSet wanted, sys::SignalSet other_changes) {
  install_each((guarded.exchange(wanted) ^ wanted) | other_changes, wanted);
}

}  // namespace

void on_fatal(int signal, siginfo_t* info, void* context) {
  if (is_rescued(signal, info, context)) return;
  auto& interrupted = *static_cast<ucontext_t*>(context);
  if (!is_fault(signal, info)) {
    if (!arch::is_signal_frame(arch::entry_stack_pointer(address_of(__builtin_dwarf_cfa())),
                               address_of(info), address_of(context))) {
      return;
    }
    if (settle_quick_write(signal, info, interrupted)) return;
    // A program that has seen our handler may call it as "the previous handler". Untraced, it would
    // have found the default there and called nothing, so the process must not end.
    const uintptr_t handler = action_of(signal).handler;
    if (handler != address(on_fatal) && handler != kDefault) return;
    if (sys::pid() == 1) {
      if (!ends_unseen(signal) || !is_in_abort(interrupted)) return after_fork();
      return outlast_abort_signal(interrupted);
    }
  }
  const uintptr_t stack_pointer = arch::stack_pointer_of(interrupted);
  if (CriticalSection::at(stack_pointer) == nullptr) {
    if (!Registry::is_borrowed_memory()) tell_sessions(signal, info, &interrupted, kDefault);
    const bool is_own_doing = is_fault(signal, info) || signal == SIGABRT || signal == SIGPIPE;
    process_dies(signal, is_own_doing, stack_pointer);
  }
  // The signal is delivered again as we return, with the program's registers and the original
  // siginfo, so that the core dump has those.
  const sys::SignalAction by_default = {};
  sys::sigaction(signal, &by_default, nullptr);
  if (sys::pid() == 1) {
    arch::repeat_trap(signal, interrupted);
  } else if (sys::call(SYS_rt_tgsigqueueinfo, sys::pid(), sys::tid(), signal, info) != 0) {
    sys::call(SYS_tgkill, sys::pid(), sys::tid(), signal);
  }
  interrupted.uc_sigmask.__val[0] &= ~signal_bit(signal);
}

bool wants_interrupted_stack(int signal, uintptr_t handler) {
  return signal == SIGSEGV && handler == address(on_relayed) &&
         (relayed[signal].flags & SA_ONSTACK) == 0;
}

void follow_sessions() {
  if (hidden == nullptr) {
    auto* actions = reinterpret_cast<Actions*>(sys::map(sizeof spare_actions));
    if (actions == nullptr) actions = spare_actions;
    hidden = actions[0];
    relayed = actions[1];
  }
  sys::SignalSet wanted = 0;
  sys::SignalSet wanted_toggles = 0;
  sys::SignalSet to_watch = 0;
  sys::SignalSet to_relay = 0;
  bool has_values = false;
  for (const SessionRef& session : Sessions(Sessions::kClosingToo)) {
    wanted = fatal_signals();
    to_relay |= session->may_move_windows() ? kCatchable : kPostponable;
    const int toggle = session->options().toggle_signal;
    if (toggle != 0) wanted_toggles |= signal_bit(toggle);
    if (session->options().keeps_only_the_latest()) to_watch = kCrashes;
    has_values |= !session->options().value_flags().empty();
  }
  if (has_values) to_watch |= signal_bit(SIGSEGV);
  own_faults = has_values ? signal_bit(SIGSEGV) | signal_bit(SIGBUS) : 0;
  values::ProgramMemory::is_rescuing_handler = is_rescuing_handler;
  Controller::sees_all_handlers = sees_all_handlers;
  guard(wanted | wanted_toggles, (toggles.exchange(wanted_toggles) ^ wanted_toggles) |
                                     (watched.exchange(to_watch) ^ to_watch) |
                                     (with_relays.exchange(to_relay) ^ to_relay));
  if (wanted == 0) withdraw_signal_stack();
}

void as_program_sees(int signal, sys::SignalAction& action) {
  action.handler = handler_behind(action.handler);
  if (action.handler == address(on_relayed)) {
    // siginterrupt() changes this flag without our hearing of it.
    const uint64_t restart = action.flags & SA_RESTART;
    action = relayed[signal];
    action.flags = (action.flags & ~uint64_t{SA_RESTART}) | restart;
  } else if (action.handler == address(on_fatal) || action.handler == address(on_toggle)) {
    action = hidden[signal];
  }
}

// A child of vfork has dispositions of its own, but our notes on them are its parent's.
void changed(int signal) {
  if (signal < 1 || signal > kLastSignal || ((guarded | with_relays) & signal_bit(signal)) == 0)
    return;
  if (Registry::is_borrowed_memory()) return;
  if (signal == latest.signal.number &&
      latest.signal.is_handled_at(address_of(__builtin_frame_address(0)))) {
    latest.has_stood_down = action_of(signal).handler != latest.handler;
  }
  install(signal, guarded);
}

void before_sigaction_call(uint64_t signal, uintptr_t action) {
  const int number = static_cast<int>(signal);
  if (plan_hooks != nullptr && InterposedChange::under_way.get() == 0 && number >= 1 &&
      number <= kLastSignal && (kCatchable & signal_bit(number)) != 0 && action != 0 &&
      sys::is_readable(action) && bypasses_runtime(load<uintptr_t>(action)) &&
      !Registry::is_borrowed_memory()) {
    plan_hooks->resting.before_unseen_handler();
  }
}

void after_fork() {
  if (guarded == 0 || Registry::is_abandoned()) return;
  disown_interrupted_event();
  const sys::SignalSet wanted = fatal_signals() | toggles;
  Registry::is_borrowed_memory() ? install_each(guarded & ~wanted, 0) : guard(wanted, 0);
}

void before_exec() {
  for (int signal = 1; toggles != 0 && signal <= kLastSignal; signal++) {
    if ((toggles & signal_bit(signal)) != 0 && hidden[signal].handler == kIgnore)
      install(signal, 0);
  }
}

void after_failed_exec() {
  if (toggles != 0 && !Registry::is_borrowed_memory()) install_each(toggles, guarded);
}

void abort_goes_on() {
  if (watched == 0 || latest.signal.number != SIGABRT) return;
  CrashSignal crash = latest.signal;
  crash.is_fatal = crash.repeats = true;
  const uintptr_t here = address_of(__builtin_frame_address(0));
  handle_event({.kind = EventKind::kCrashSignal,
                .at = {here, true, false, false, here},
                .payload = bytes_of(crash)});
}

}  // namespace ftrace::signals
