#include "ftrace/calls/crash.h"

#include <csignal>

#include "ftrace/base/bytes.h"
#include "ftrace/base/system.h"
#include "ftrace/format/units.h"

namespace ftrace {

bool CrashSignal::is_handled_at(uintptr_t stack_pointer) const {
  return stack_pointer >= stack_bottom && stack_pointer < saved_instruction &&
         sys::may_hold(saved_instruction, instruction);
}

bool Crash::is_under_same_call(const CallStack& stack) const {
  const Frames open = stack.frames();
  if (signal_.number == 0 || open.size() < depth_) return false;
  if (depth_ == 0) return true;
  const Frame& call = open[depth_ - 1];
  return call.stack_pointer == top_.stack_pointer && call.return_address == top_.return_address;
}

bool Crash::is_under_way(const CallStack& stack, uintptr_t stack_pointer) const {
  if (signal_.is_fatal) return true;
  if (!is_under_same_call(stack)) return false;
  const Frames open = stack.frames();
  const bool has_called = open.size() > depth_;
  if (has_called && !signal_.is_handled_at(open[depth_].stack_pointer)) return false;
  return stack_pointer != 0 ? signal_.is_handled_at(stack_pointer) : has_called;
}

bool Crash::note(const CrashSignal& signal, uintptr_t interrupted_at, const CallStack& stack) {
  // By the time that abort() raises its signal again, the call that raised the first has returned.
  const bool is_same =
      signal.number == SIGABRT ? signal_.number == SIGABRT : is_under_same_call(stack);
  if (signal.repeats ? is_same : is_under_way(stack, interrupted_at)) {
    signal_.is_fatal |= signal.is_fatal;
    if (signal.repeats) {
      signal_.saved_instruction = signal.saved_instruction;
      signal_.stack_bottom = signal.stack_bottom;
    }
    return false;
  }
  signal_ = signal;
  depth_ = stack.depth();
  shown_depth_ = stack.shown().size();
  top_ = *stack.top();
  return true;
}

void Crash::describe(Text& text) const {
  constexpr size_t kLongestName = 300;
  text << "SIG" << signal_name(signal_.number);
  if (signal_.is_fault) text << " at address 0x" << Hex{signal_.address};
  const Function* function = signal_.function;
  if (function == nullptr && depth_ != 0) function = top_.function;
  if (function != nullptr) {
    text << (function == signal_.function ? " in " : " under ")
         << head(function->name(), kLongestName);
  }
  text << ", at instruction 0x" << Hex{signal_.instruction};
}

}  // namespace ftrace
