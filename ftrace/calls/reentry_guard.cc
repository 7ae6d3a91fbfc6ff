#include "ftrace/calls/reentry_guard.h"

namespace ftrace {

void ReentryGuard::reset() {
  while (deferred_.pop()) continue;
  set_in_user_handler(false);
  quick_writer = nullptr;
  set_key(kNoKey);
  release();
}

bool ReentryGuard::is_nested(const Position& at) const {
  constexpr uintptr_t kSurelySameStack = 64 << 10;
  const uintptr_t holder = holder_;
  if (at.enters_signal_handler || holder - at.stack_pointer - 1 < kSurelySameStack) return true;
  const SignalStack signal_stack = SignalStack::find();
  const bool is_on_it = signal_stack.holds(at.stack_pointer);
  return is_on_it != signal_stack.holds(holder) ? is_on_it : at.stack_pointer < holder;
}

bool ReentryGuard::defer(const Event& event) {
  set_key(kNoKey);
  return deferred_.push(event);
}

bool ReentryGuard::is_by_user_handler(const Event& event) {
  if (!is_in_user_handler_) return false;
  const uintptr_t pointer = event.at.stack_pointer;
  if (event.at.enters_signal_handler && signal_in_user_handler_ == 0) {
    signal_in_user_handler_ = pointer;
  }
  const bool is_its_own = pointer > signal_in_user_handler_;
  const bool exits = event.kind == EventKind::kReturn || event.kind == EventKind::kBriefExit;
  if (is_its_own || (pointer == signal_in_user_handler_ && exits)) signal_in_user_handler_ = 0;
  return is_its_own;
}

}  // namespace ftrace
