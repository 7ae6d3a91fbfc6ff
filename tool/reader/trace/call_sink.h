// The events of one thread, as everything that reads a trace receives them. Frames are always
// balanced and in order of time, whatever the file holds.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "tool/reader/trace/symbols.h"
#include "tool/reader/trace/waits.h"

namespace ftrace::reader {

// Why a frame is open. Only kCalled counts as a call.
enum class Origin : uint8_t {
  kCalled,
  kResumed,       // an earlier call goes on, as its fiber runs again
  kEarlier,       // its entry was overwritten in a ring, or lost
  kInherited,     // the parent called it before fork
  kBeforeWindow,  // it began before --from
  kContext,       // a caller of a call that --ftrace-slow kept; it has no duration
  kUnknown,       // stands for one or more levels whose functions are not known
};

// Whether the time between entering and leaving such a frame was spent in it.
constexpr bool is_timed(Origin origin) { return origin < Origin::kContext; }

// Whether such a frame has a line in the call log: its entry was in this thread, and is known.
constexpr bool is_logged(Origin origin) {
  return origin == Origin::kCalled || origin == Origin::kEarlier || origin == Origin::kContext;
}

enum class Exit : uint8_t {
  kReturned,
  // No return was seen: after an exception or a longjmp, or in code with no exit sleds. It ended
  // at some time since the thread's last event.
  kUnwound,
  kSuspended,   // Its fiber has stopped in that time. It may be resumed, in any thread.
  kUnfinished,  // open when its process ended, or still
  kUnseen,      // ended, if it did, where events are missing
  kPastWindow,  // still open at --to
};

// Whether the frame was left at some time between the thread's last event and the time given.
constexpr bool is_imprecise(Exit exit) {
  return exit == Exit::kUnwound || exit == Exit::kSuspended;
}

// The time between a thread's last event and an end that was not seen may as well be a caller's.
// This says whether so much of it is worth a remark.
constexpr bool casts_doubt(uint64_t doubtful_ns, uint64_t whole_ns) {
  return doubtful_ns >= 1000 && doubtful_ns >= whole_ns / 20;
}

struct Frame {
  uint64_t start_ns;  // from when the trace covers it
  uint64_t entry_ns;  // when it was called, which is earlier for some origins
  uint64_t stack_bytes;
  NameId name;
  SymbolId symbol;
  uint32_t depth;
  Origin origin;
  uint16_t tag = 0;  // A recording's CallTag, which is known once the call has yielded.
  // The call's values so far (values.h), or null. A Playback fills this in, and it lasts until the
  // frame is left. At the entry it lacks the results, if something happens inside the call.
  const std::string* values = nullptr;

  std::string_view all_values() const { return values != nullptr ? *values : std::string_view(); }
};

struct Marker {
  uint64_t time_ns;
  uint64_t stack_bytes;
  uint32_t depth;
  std::string_view payload;  // see ftrace/format/marker_text.h
  bool is_signal = false;    // The runtime has made it, for a signal that reports a crash.
};

// A time in which calls went unrecorded.
struct Gap {
  NameId cause;  // kLostCalls, kTracingOff or kNotKept
  uint64_t start_ns;
  uint64_t end_ns;
  uint64_t lost_calls;  // 0 if not known
};

class CallSink {
 public:
  virtual ~CallSink() = default;

  virtual void enter(const Frame& /*frame*/) {}
  virtual void leave(const Frame& /*frame*/, uint64_t /*end_ns*/, Exit /*exit*/) {}
  virtual void mark(const Marker& /*marker*/) {}
  // More values of the innermost call. Only a bare Decoder tells of them in this way.
  virtual void values(std::string_view /*record*/) {}
  virtual void gap(const Gap& /*gap*/) {}
  // Events keep their wall-clock times. A sink that works out durations must take off the waits
  // that are left out.
  virtual void wait(const Wait& /*wait*/) {}
  // A call that --ftrace-slow kept comes next, after those of its callers that are not open yet.
  virtual void slow_call() {}
};

}  // namespace ftrace::reader
