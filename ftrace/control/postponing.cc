#include "ftrace/control/postponing.h"

#include <atomic>

#include "ftrace/base/bytes.h"
#include "ftrace/base/critical_section.h"
#include "ftrace/base/host.h"
#include "ftrace/session/registry.h"

extern "C" [[gnu::visibility("hidden")]] const char ftrace_text_start[], ftrace_text_end[];

namespace ftrace::signals {
namespace {

std::atomic<uintptr_t> handlers[arch::kRelays];

bool is_amid_event(Thread& thread, const ucontext_t& interrupted) {
  constexpr uintptr_t kVdsoBytes = 2 * arch::kPageBytes;
  constexpr uintptr_t kClockFramesBytes = 1024;
  const uintptr_t instruction = arch::saved_instruction_of(interrupted);
  const uintptr_t depth = thread.guard.holder() - arch::stack_pointer_of(interrupted);
  // If events are waiting, the thread is in a handler that has not been postponed, and may stay
  // there.
  return thread.guard.is_held() && !thread.guard.deferred().has_events() &&
         ((instruction >= address_of(ftrace_text_start) &&
           instruction < address_of(ftrace_text_end)) ||
          (instruction - address_of(host.vdso) < kVdsoBytes && depth < kClockFramesBytes));
}

// Sends the signal again, and leaves it blocked until the thread has released its guard.
bool postpone(int signal, siginfo_t* info, ucontext_t& interrupted) {
  if (!this_thread.is_sealed() || !Registry::has_sessions()) return false;
  Thread& thread = this_thread.sealed();
  if (!is_amid_event(thread, interrupted) || CriticalSection::may_be_interrupted()) return false;
  sys::SignalAction action = {};
  const sys::SignalSet bit = sys::signal_bit(signal) & kPostponable;
  if (bit == 0 || sys::sigaction(signal, nullptr, &action) != 0) return false;
  const bool has_info = (action.flags & SA_SIGINFO) != 0;
  // A queued value would go behind the later ones that were sent to this thread.
  if ((action.flags & SA_RESETHAND) != 0 || (has_info && info->si_code == SI_QUEUE)) return false;
  const auto mask = [&](int how) {
    return (action.flags & SA_NODEFER) == 0 ||
           sys::call(SYS_rt_sigprocmask, how, &bit, nullptr, sizeof bit) == 0;
  };
  if (!mask(SIG_BLOCK)) return false;
  const bool is_sent =
      has_info ? sys::call(SYS_rt_tgsigqueueinfo, sys::pid(), sys::tid(), signal, info) == 0
               : sys::call(SYS_tgkill, sys::pid(), sys::tid(), signal) == 0;
  if (!is_sent) {
    mask(SIG_UNBLOCK);
    return false;
  }
  interrupted.uc_sigmask.__val[0] |= bit;
  thread.postponed_signals |= bit;
  thread.guard.deferred().raise_flag();
  return true;
}

void do_nothing() {}

}  // namespace

uintptr_t relay_for(uintptr_t handler) {
  for (size_t index = 0; index < arch::kRelays; index++) {
    uintptr_t found = 0;
    if (handlers[index].compare_exchange_strong(found, handler) || found == handler) {
      return address_of(ftrace_relays) + index * arch::kRelayBytes;
    }
  }
  return handler;
}

uintptr_t handler_behind(uintptr_t relay) {
  const size_t index = (relay - address_of(ftrace_relays)) / arch::kRelayBytes;
  return index < arch::kRelays ? handlers[index].load() : relay;
}

// Returns what to run. The program may have called the relay itself, with any arguments.
extern "C" uintptr_t ftrace_relay(int signal, siginfo_t* info, ucontext_t* context, size_t index,
                                  uintptr_t stack_pointer) {
  const bool is_postponed =
      arch::is_signal_frame(stack_pointer, address_of(info), address_of(context)) &&
      postpone(signal, info, *context);
  return is_postponed ? address_of(do_nothing) : handlers[index].load();
}

}  // namespace ftrace::signals
