#include "ftrace/control/postponing.h"

#include <atomic>
#include <optional>

#include "ftrace/arch/writes.h"
#include "ftrace/base/bytes.h"
#include "ftrace/base/critical_section.h"
#include "ftrace/base/runtime_text.h"
#include "ftrace/calls/callers.h"
#include "ftrace/calls/clock.h"
#include "ftrace/control/signals.h"
#include "ftrace/session/plan_hooks.h"
#include "ftrace/session/registry.h"

// A relay pushes this plus the address of its context, two words below that. The word is cleared
// once the context has been sheltered.
extern "C" [[gnu::visibility("hidden")]] const uintptr_t ftrace_relay_mark = 0x5a3c'91e7'0b64'd2f9;

namespace ftrace::signals {
namespace {

std::atomic<uintptr_t> handlers[arch::kRelays];

bool is_amid_event(Thread& thread, const ucontext_t& interrupted) {
  const uintptr_t instruction = arch::saved_instruction_of(interrupted);
  // If events are waiting, the thread is in a handler that has not been postponed, and may stay
  // there.
  return thread.guard.is_held() && !thread.guard.deferred().has_events() &&
         (is_in_runtime(instruction) ||
          Clock::is_being_read(instruction, arch::stack_pointer_of(interrupted)));
}

// Sends the signal again, and leaves it blocked until the thread has released its guard.
bool postpone(int signal, siginfo_t* info, ucontext_t& interrupted, uintptr_t relay) {
  if (!this_thread.is_sealed() || !Registry::has_sessions()) return false;
  Thread& thread = this_thread.sealed();
  if (!is_amid_event(thread, interrupted) || CriticalSection::may_be_interrupted()) return false;
  sys::SignalAction action = {};
  const sys::SignalSet bit = sys::signal_bit(signal) & kPostponable;
  if (bit == 0 || sys::sigaction(signal, nullptr, &action) != 0) return false;
  const bool has_info = (action.flags & SA_SIGINFO) != 0;
  // A signal from sigqueue() is not postponed, because sending it again would put it behind later
  // ones.
  if (has_info && info->si_code == SI_QUEUE) return false;
  const auto mask = [&](int how) {
    return (action.flags & SA_NODEFER) == 0 ||
           sys::call(SYS_rt_sigprocmask, how, &bit, nullptr, sizeof bit) == 0;
  };
  if (!mask(SIG_BLOCK)) return false;
  // The kernel has already reset a one-shot handler (SA_RESETHAND) that has yet to run, so it is
  // installed again.
  const bool is_spent = (action.flags & SA_RESETHAND) != 0 && action.handler == 0;
  sys::SignalAction armed = action;
  armed.handler = relay;
  const bool is_sent =
      (!is_spent || sys::sigaction(signal, &armed, nullptr) == 0) &&
      (has_info ? sys::call(SYS_rt_tgsigqueueinfo, sys::pid(), sys::tid(), signal, info) == 0
                : sys::call(SYS_tgkill, sys::pid(), sys::tid(), signal) == 0);
  if (!is_sent) {
    if (is_spent) sys::sigaction(signal, &action, nullptr);
    mask(SIG_UNBLOCK);
    return false;
  }
  interrupted.uc_sigmask.__val[0] |= bit;
  thread.postponed_signals |= bit;
  CriticalSection::postponed_signals |= bit;
  thread.guard.deferred().raise_flag();
  return true;
}

void do_nothing() {}

uintptr_t relay_at(size_t index) { return address_of(ftrace_relays) + index * arch::kRelayBytes; }

bool has_our_signal_stack(const ucontext_t& interrupted) {
  return this_thread.is_sealed() && !Registry::is_abandoned() &&
         interrupted.uc_stack.ss_sp == this_thread.sealed().signal_stack.ss_sp;
}

// Moves the kernel's frame from the signal stack to the interrupted one, and returns how far it has
// moved. The result is empty if that stack has overflowed.
std::optional<uintptr_t> leave_signal_stack(uintptr_t frame, const ucontext_t& interrupted) {
  const stack_t& stack = interrupted.uc_stack;
  const auto is_on_it = [&](uintptr_t at) { return at - address_of(stack.ss_sp) < stack.ss_size; };
  if (!is_on_it(frame) || is_on_it(arch::stack_pointer_of(interrupted))) return 0;
  // The saved vector registers must keep their alignment, wherever the program's stack ends.
  const size_t bytes = round_up(address_of(stack.ss_sp) + stack.ss_size, 64) - frame;
  const uintptr_t place = arch::place_for_signal_frame(interrupted, bytes);
  for (uintptr_t at = round_down(place, arch::kPageBytes); at < place + bytes;
       at += arch::kPageBytes) {
    if (sys::is_readable(at)) continue;
    // Under a seccomp filter, nothing may seem readable.
    if (!sys::is_readable(frame)) return 0;
    return std::nullopt;
  }
  arch::move_signal_frame(frame, bytes, place);
  return place - frame;
}

constexpr uintptr_t kMarkToContext = 2 * sizeof(uintptr_t);

// If the thread was interrupted in a relay that has yet to shelter its own context, that context.
// `mark` is then the place of the relay's mark, if it has pushed one.
ucontext_t* unsheltered_context(const ucontext_t& interrupted, uintptr_t& mark) {
  const uintptr_t instruction = arch::saved_instruction_of(interrupted);
  if (instruction >= address_of(ftrace_relays) && instruction < address_of(ftrace_relay_is_marked))
    return arch::context_of_interrupted_handler(interrupted);
  const uintptr_t stack_pointer = arch::stack_pointer_of(interrupted);
  if (!is_in_runtime(instruction) || !sys::is_readable(stack_pointer)) return nullptr;
  mark = find_mark_above(stack_pointer, ftrace_relay_mark + kMarkToContext);
  return mark != 0 ? reinterpret_cast<ucontext_t*>(mark + kMarkToContext) : nullptr;
}

void clear_mark(uintptr_t place) { std::atomic_ref(*reinterpret_cast<uintptr_t*>(place)) = 0; }

}  // namespace

bool settle_quick_write(int signal, const siginfo_t* info, ucontext_t& interrupted) {
  arch::settle_noted_write(interrupted);
  void* writer = this_thread.is_sealed() ? this_thread.sealed().guard.quick_writer : nullptr;
  if (writer == nullptr || Registry::is_abandoned()) return false;
  static_cast<LogWriter*>(writer)->interrupt_quick_write();
  return signal == SIGXFSZ && (info == nullptr || info->si_pid == static_cast<pid_t>(sys::pid()));
}

// A second signal may come before the first one's relay has got here. Its handler may never return,
// so it shelters both.
void shelter(ucontext_t& interrupted) {
  if (plan_hooks == nullptr || Registry::is_abandoned()) return;
  uintptr_t mark = 0;
  if (ucontext_t* outer = unsheltered_context(interrupted, mark);
      outer != nullptr && outer != &interrupted) {
    shelter(*outer);
    if (mark != 0) clear_mark(mark);
  } else {
    // If a second signal comes meanwhile, its answer is the later one, and must stand.
    const uintptr_t instruction = arch::saved_instruction_of(interrupted);
    arch::move_resumption(interrupted, instruction, plan_hooks->resting.shelter(instruction));
  }
}

uintptr_t relay_for(uintptr_t handler) {
  for (size_t index = 0; index < arch::kRelays; index++) {
    uintptr_t found = 0;
    if (handlers[index].compare_exchange_strong(found, handler) || found == handler) {
      return relay_at(index);
    }
  }
  return handler;
}

uintptr_t handler_behind(uintptr_t relay) {
  const size_t index = (relay - address_of(ftrace_relays)) / arch::kRelayBytes;
  return index < arch::kRelays ? handlers[index].load() : relay;
}

struct Onward {
  uintptr_t handler;
  uintptr_t frame_shift;
};

// The program may have called the relay itself, with any arguments.
extern "C" Onward ftrace_relay(int signal, siginfo_t* info, ucontext_t* context, size_t index,
                               uintptr_t stack_pointer) {
  const uintptr_t handler = handlers[index];
  const bool is_from_kernel =
      arch::is_signal_frame(stack_pointer, address_of(info), address_of(context));
  if (is_from_kernel) shelter(*context);
  clear_mark(stack_pointer - sizeof(uintptr_t));
  if (!is_from_kernel) return {handler, 0};
  const bool is_ours = settle_quick_write(signal, nullptr, *context);
  if (postpone(signal, info, *context, relay_at(index)) || is_ours) {
    return {address_of(do_nothing), 0};
  }
  // Where the program has set no signal stack, any handler would have run on the interrupted one.
  const bool must_leave = wants_interrupted_stack(signal, handler);
  if (!must_leave && !has_our_signal_stack(*context)) return {handler, 0};
  const std::optional<uintptr_t> shift = leave_signal_stack(stack_pointer, *context);
  return {shift || !must_leave ? handler : address_of(on_fatal), shift.value_or(0)};
}

}  // namespace ftrace::signals
