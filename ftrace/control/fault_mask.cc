#include "ftrace/control/fault_mask.h"

#include <atomic>

namespace ftrace::fault_mask {
namespace {

using sys::signal_bit;
using sys::SignalSet;

// The program must have all of the field blocked, or none of it. The pattern flips the signature's
// bits, and for each fault that it stands for, the bit that lies kShift above that fault's own.
constexpr SignalSet kFaults =
    signal_bit(SIGILL) | signal_bit(SIGBUS) | signal_bit(SIGFPE) | signal_bit(SIGSEGV);
constexpr int kShift = 48;
constexpr SignalSet kTokens = kFaults << kShift;
constexpr SignalSet kSignature = signal_bit(53) | signal_bit(58);
constexpr SignalSet kWitnesses = signal_bit(54) | signal_bit(57);
constexpr SignalSet kField = kTokens | kSignature | kWitnesses;
static_assert(kField == signal_bit(60) - signal_bit(52));

std::atomic<bool> wanted;
std::atomic<bool> in_use;
std::atomic<bool> has_handler_in_field;
std::atomic<bool> is_ambiguous;  // The program has set a mask that looks like the pattern.

// The field as the program has it. Go opens all faults by a system call of its own, and SIGTRAP
// with them. So a full field counts only while that is blocked.
SignalSet plain_field(SignalSet mask) {
  constexpr SignalSet kFull = kWitnesses | signal_bit(SIGTRAP);
  return (mask & kFull) == kFull ? kField : 0;
}

SignalSet decode(SignalSet mask) {
  const SignalSet flipped = (mask ^ plain_field(mask)) & kField;
  if ((flipped & ~kTokens) != kSignature) return mask;
  return (mask ^ flipped) | (flipped & kTokens) >> kShift;
}

SignalSet encode(SignalSet mask) {
  const SignalSet faults = mask & kFaults;
  if (decode(mask) != mask) is_ambiguous = true;
  if (faults == 0 || !wanted || has_handler_in_field || is_ambiguous ||
      (mask & kField) != plain_field(mask)) {
    return mask;
  }
  in_use = true;
  return mask ^ faults ^ faults << kShift ^ kSignature;
}

SignalSet programs_mask(SignalSet mask) { return is_in_use() ? decode(mask) : mask; }

SignalSet current_mask() {
  SignalSet mask = 0;
  sys::call(SYS_rt_sigprocmask, SIG_BLOCK, nullptr, &mask, sizeof mask);
  return mask;
}

void replace(SignalSet old, SignalSet mask) {
  if (mask != old) sys::call(SYS_rt_sigprocmask, SIG_SETMASK, &mask, nullptr, sizeof mask);
}

}  // namespace

void set_wanted(bool is_wanted) { wanted = is_wanted; }
bool is_in_use() { return in_use && !is_ambiguous; }

void note_handler(int signal) {
  if ((signal_bit(signal) & kField) != 0) has_handler_in_field = true;
}

void reveal() {
  if (!is_in_use()) return;
  const SignalSet mask = current_mask();
  replace(mask, decode(mask));
}

void conceal(SignalSet named) {
  if (!wanted || (!in_use && (named & (kFaults | kField)) == 0)) return;
  const SignalSet mask = current_mask();
  replace(mask, encode(mask));
}

bool is_held_back(int signal, const ucontext_t& interrupted) {
  const SignalSet mask = interrupted.uc_sigmask.__val[0];
  return (programs_mask(mask) & ~mask & signal_bit(signal)) != 0;
}

// Only the main thread may queue a signal for the process in another sender's name.
void send_again(int signal, siginfo_t* info, ucontext_t& interrupted) {
  auto& mask = interrupted.uc_sigmask.__val[0];
  replace(0, mask = decode(mask));
  if (info->si_code == SI_TKILL) {
    sys::call(SYS_rt_tgsigqueueinfo, sys::pid(), sys::tid(), signal, info);
  } else if (sys::call(SYS_rt_sigqueueinfo, sys::pid(), signal, info) != 0) {
    info->si_code = SI_QUEUE;
    sys::call(SYS_rt_sigqueueinfo, sys::pid(), signal, info);
  }
}

// The kernel has added the handler's signals to the pattern, unless a wait such as sigsuspend had
// replaced it. The handler may look at the interrupted mask, so that stays plain.
void handler_begins(ucontext_t& interrupted) {
  if (!wanted && !in_use) return;
  auto& saved = interrupted.uc_sigmask.__val[0];
  const SignalSet now = current_mask();
  const SignalSet plain = programs_mask(saved);
  SignalSet mask = now;
  if ((saved & ~now) == 0) mask = plain | ((now & kField) == kField ? now : now & ~saved);
  saved = plain;
  replace(now, encode(mask));
}

}  // namespace ftrace::fault_mask
