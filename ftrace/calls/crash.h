// A signal that reports a crash, and whether its thread has recovered from it. A handler of the
// program's may recover, by a return or a jump that we do not see, or it may go on to end the
// process. So the signal counts for as long as the thread is still inside that handler.
#pragma once

#include <cstddef>
#include <cstdint>

#include "ftrace/base/text.h"
#include "ftrace/calls/call_stack.h"

namespace ftrace {

struct CrashSignal {
  // Whether code with this stack pointer is running inside the signal's handler.
  bool is_handled_at(uintptr_t stack_pointer) const;

  int number;
  bool is_fault;  // If not, it was sent, and has no address.
  bool is_fatal;  // No handler of the program's will run.
  // The last signal's handler removed itself and returned, so that the signal came again.
  bool repeats;
  uintptr_t address;
  uintptr_t instruction;
  const Function* function;  // The one that holds the instruction, if that has sleds.
  // Where the kernel's signal frame holds `instruction`. While the handler runs, the stack pointer
  // lies between `stack_bottom` and this address.
  uintptr_t saved_instruction;
  uintptr_t stack_bottom;
};

// Its own thread changes it. Any thread may ask.
class Crash {
 public:
  // True if the signal begins a new crash, and false if it belongs to the one under way.
  bool note(const CrashSignal& signal, uintptr_t interrupted_at, const CallStack& stack);
  // `stack_pointer` is the thread's, or 0 if that is not known.
  bool is_under_way(const CallStack& stack, uintptr_t stack_pointer) const;

  const CrashSignal& signal() const { return signal_; }
  // The shown calls that were open when the signal came.
  Frames open_calls(const CallStack& stack) const {
    return stack.shown().first(std::min(stack.shown().size(), shown_depth_));
  }
  // Appends "SIGSEGV at address 0x0 in parse, at instruction 0x401136". If the instruction's
  // function is not known, the signal is said to be "under" the innermost open call.
  void describe(Text& text) const;

 private:
  bool is_under_same_call(const CallStack& stack) const;

  CrashSignal signal_ = {};
  size_t depth_ = 0;
  size_t shown_depth_ = 0;
  Frame top_ = {};
};

}  // namespace ftrace
