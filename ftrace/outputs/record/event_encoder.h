// Writes a recording's events into a block.
//
// The block may be mapped into the file, and the process killed at any instruction. So each event
// comes with the zero unit that ends the block, and its first unit is stored last. A signal handler
// may jump out at any instruction too, and the next block then starts from last_ticks(). So that is
// never behind the block's events.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "ftrace/base/bytes.h"
#include "ftrace/base/signal_order.h"
#include "ftrace/calls/frame.h"
#include "ftrace/format/recording.h"
#include "ftrace/format/wait_record.h"

namespace ftrace {

class EventEncoder {
 public:
  // The most that any of these takes, its payload or frames aside.
  static constexpr size_t kEventRoom = 48;
  static constexpr size_t kAdvanceBytes = recording::kControlHeadBytes + sizeof(uint64_t);
  static constexpr uint32_t kAdvanceHead =
      recording::control_event(recording::Control::kAdvance) | uint32_t{sizeof(uint64_t)} << 16;

  // Starts again at `events`, with no events.
  void reset(char* events, uint64_t ticks) {
    store(events, uint16_t{0});
    cursor_ = events;
    store_in_order(last_ticks_, ticks);
  }

  char* cursor() const { return cursor_; }
  uint64_t last_ticks() const { return last_ticks_; }

  // The common events, for a time that is not before the last event's and that fits the event.
  bool entry_fits(uint64_t ticks) const {
    return ticks - last_ticks_ < 1 << recording::kEntryDeltaBits;
  }
  bool exit_fits(uint64_t ticks) const {
    return ticks - last_ticks_ < 1 << recording::kExitDeltaBits;
  }
  void put_entry(uint64_t ticks, uint32_t function, uint32_t gap_bytes) {
    const uint32_t delta = ticks - last_ticks_;
    put(ticks, recording::entry_event(delta, function, gap_bytes / recording::kGapUnit),
        recording::kEntryBytes);
  }
  void put_exit(uint64_t ticks) {
    put(ticks, uint32_t{recording::exit_event(ticks - last_ticks_)}, recording::kExitBytes);
  }
  // Accepts any time that is not before the last event's.
  void put_advance(uint64_t ticks) {
    char* const record = cursor_;
    store(store(record + recording::kControlHeadBytes, ticks - last_ticks_), uint16_t{0});
    put(ticks, kAdvanceHead, kAdvanceBytes);
  }

  // The remaining functions treat a time before the last event's as equal to it.
  void advance(uint64_t ticks);
  void entry(const Frame& frame, uint32_t callers_stack_bytes);
  void resume(uint64_t ticks, const Frame& frame);
  void suspend(uint64_t ticks, const Frame& frame);
  void exit(uint64_t ticks);
  void unwind(uint64_t ticks, uint32_t calls);
  void marker(recording::Control kind, uint64_t ticks, uint32_t stack_bytes,
              std::string_view payload);
  // The values belong to the innermost call, and do not advance the time.
  void values(recording::Control kind, std::string_view payload);
  // The record is always preceded by an advance, even of zero ticks.
  void wait(uint64_t ticks, const recording::WaitRecord& record);
  // Lists at most `most` of the frames.
  void stack(recording::StackReason reason, Frames frames, size_t most, uint64_t lost_calls);

  // Removes everything from `advance` on, which is where advance() was called for `ticks`.
  void rewind(char* advance, uint64_t ticks) {
    reset(advance, ticks - load<uint64_t>(advance + recording::kControlHeadBytes));
  }
  // The payload of what wait() has written at `at`.
  static std::string_view wait_payload(const char* at) {
    at += kAdvanceBytes + recording::kControlHeadBytes;
    return {at, load<uint16_t>(at - sizeof(uint16_t))};
  }

  struct Contents {
    uint64_t entries;
    size_t whole_bytes;  // Up to the zero unit, or to an event that is cut short.
  };
  static Contents scan(std::string_view events);

 private:
  friend struct TunedLayout;

  template <typename Word>
  void put(uint64_t ticks, Word event, size_t bytes) {
    char* const at = cursor_;
    store_in_order(last_ticks_, ticks);
    store(at, event);
    cursor_ = at + bytes;
  }

  uint64_t reach(uint64_t ticks, int delta_bits);
  void control(recording::Control kind, std::string_view payload);
  void commit_control(recording::Control kind, char* end);

  char* cursor_;
  uint64_t last_ticks_;
};

}  // namespace ftrace
