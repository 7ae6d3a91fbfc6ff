// What a random program writes down about itself as it runs, which its trace must match. The file
// has a ThreadHeader for each thread, followed by as many Notes as it says.
#pragma once

#include <stdint.h>

namespace ftrace::test {

// The fixed functions' numbers. The generated ones follow, and have theirs in their names.
enum FixedFunction : uint16_t {
  kOnSignal,
  kOnThread,
  kOnDoomedThread,
  kMain,
  kFiberMain,
  kRunFibers,
  kYield,
  kPlugin,
  kFirstGenerated,
};

enum class Fate : uint8_t { kUnknown, kReturned, kUnwound, kSuspended };

// Whether a signal has cut a thread's notes at an arbitrary instruction. The call at the cut may
// then be in the notes and not in the trace, or the other way round.
enum class Cut : uint32_t { kNone, kBeginsByFork, kEndsByExit };

struct ThreadHeader {
  uint32_t tid;
  uint32_t notes;
  Cut cut;
};

struct Note {
  uint16_t function;
  uint16_t depth;
  Fate fate;
  bool is_long;     // The call takes its time, so that --ftrace-min must keep it.
  bool is_resumed;  // It is no new call: its fiber runs again.
  // Twice the number of reconfigurations before the call, plus one during each.
  uint8_t period;
};

}  // namespace ftrace::test
