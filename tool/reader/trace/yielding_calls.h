// The calls whose fibers stop and go on. A thread's events have a frame for each stretch in which
// such a call ran, and only all the threads together tell how long it took.
#pragma once

#include <cstdint>
#include <mutex>
#include <string>
#include <vector>

#include "tool/reader/trace/call_sink.h"

namespace ftrace::reader {

struct Trace;

// All the frames of one call have this in common.
struct CallKey {
  explicit CallKey(const Frame& frame) : entry_ns(frame.entry_ns), symbol(frame.symbol) {}
  auto operator<=>(const CallKey&) const = default;

  uint64_t entry_ns;
  SymbolId symbol;
};

struct WholeCall {
  // From its first entry to its last exit, less the tracer's pauses.
  uint64_t duration_ns(TimeBasis basis) const {
    return basis == TimeBasis::kWall ? wall_ns() : waits().cpu_ns(wall_ns());
  }
  // It counts as blocked while its fiber is not running.
  Waits waits() const;

  CallKey key;
  uint16_t tag;  // Calls in different threads may have the same key.
  uint64_t end_ns;
  uint64_t open_ns;  // The sum over its frames.
  uint64_t tracer_ns;
  Waits waits_in_frames;
  Exit exit;  // It is kSuspended if the call never went on.
  bool has_entry;
  std::string values;  // Those of all its frames.

 private:
  uint64_t wall_ns() const;
};

class YieldingCalls {
 public:
  explicit YieldingCalls(const Trace& trace) : trace_(trace) {}

  // The call of which this frame is a part. Null if the frame is all that there is to it. The whole
  // trace is read on the first such look-up, so a trace with no yields pays nothing.
  const WholeCall* find(const Frame& frame, Exit exit) const {
    if (exit == Exit::kReturned && frame.origin == Origin::kCalled) [[likely]]
      return nullptr;
    return look_up(frame, exit);
  }

 private:
  const WholeCall* look_up(const Frame& frame, Exit exit) const;

  const Trace& trace_;
  mutable std::once_flag is_read_;
  mutable std::vector<WholeCall> calls_;  // By key and tag.
};

}  // namespace ftrace::reader
