#include "ftrace/calls/call_stack.h"

namespace ftrace {

void CallStack::enter_system_call(const Position& at, const Function* function, uintptr_t word,
                                  CallObserver& observer) {
  settle(at, observer);
  // Only a signal handler runs inside a system call, and the kernel's frame lies between the two.
  while (top_ > base_ && top_->stack_pointer - at.stack_pointer <
                             (top_->function->is_system_call ? arch::kSmallestSignalFrame : 1)) {
    close_top(Closing::kUnwound, observer);
  }
  if (function == nullptr) return;
  Frame call = {};
  fill(call, at.stack_pointer, word, function, stack_bytes_at(at.stack_pointer));
  open(call, nullptr, observer);
}

}  // namespace ftrace
