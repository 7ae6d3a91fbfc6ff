// Something that a thread has done, on its way through the generic path.
#pragma once

#include <cstdint>
#include <string_view>

#include "ftrace/calls/call_stack.h"
#include "ftrace/calls/clock.h"

namespace ftrace {

enum class EventKind : uint8_t {
  kNone,  // Only attend to the events that signal handlers have left.
  kEntry,
  kReturn,
  // It ends a call with no result: at a tail call to a quick libc function, or at a return site.
  kBriefExit,
  kBriefTail,  // Such a tail call. It is a kTail if that function's own sleds are on.
  kTail,
  kLanding,
  kMarker,
  kSyscall,  // A line of --strace.
  // The payload of these two is a syscalls::SystemCall. Only the first knows its number.
  kBeforeSystemCall,
  kAfterSystemCall,
  kThreadEnd,
  kCrashSignal,  // The payload is a CrashSignal.
  kNewStack,     // The program is about to start a fiber. The payload is a StackRange.
  kAbandon,      // --ftrace-budget has turned off the exits of the top call.
  // Only a stub has this kind. It is a kEntry, unless ThreadTrace::try_with_steps() can see to it.
  kEntryWithSteps,
};

struct Event {
  // The operand of a system call that began earlier. A trace may have it already.
  static constexpr uintptr_t kUnderWay = 1;

  // The time of the event. Each clock is read when it is first asked for, and sessions share that.
  uint64_t ticks(Clock::Kind clock) {
    if (clock == Clock::Kind::kNone) return 0;
    if (reading(clock) == 0) reading(clock) = Clock::read(clock);
    return reading(clock);
  }
  uint64_t& reading(Clock::Kind clock) { return clock == Clock::Kind::kTsc ? tsc : monotonic_ns; }

  const Function* function() const { return reinterpret_cast<const Function*>(operand); }

  EventKind kind;
  Position at;
  uintptr_t operand = 0;  // An entry's Function, or a tail call's target.
  uintptr_t return_address = 0;
  // A marker as recordings hold it, a system call's text, or a call's arguments or results.
  std::string_view payload = {};
  uint64_t tsc = 0;
  uint64_t monotonic_ns = 0;
};

}  // namespace ftrace
