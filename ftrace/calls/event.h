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
  kBriefExit,  // A tail call to a quick libc function. It ends the call, but has no result yet.
  kBriefTail,  // The same, unless that function's own sleds are on. Then it is a kTail.
  kTail,
  kLanding,
  kMarker,
  kSyscall,
  kThreadEnd,
};

struct Event {
  // The time of the event. Each clock is read when it is first asked for, and sessions share that.
  uint64_t ticks(Clock::Kind clock) {
    if (clock == Clock::Kind::kNone) return 0;
    uint64_t& reading = clock == Clock::Kind::kTsc ? tsc : monotonic_ns;
    if (reading == 0) reading = Clock::read(clock);
    return reading;
  }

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
