// Decodes one thread's events, keeps its stack of open calls, and tells a CallSink of each change.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string_view>

#include "ftrace/format/wait_record.h"
#include "tool/reader/io/cursor.h"
#include "tool/reader/trace/call_sink.h"
#include "tool/reader/trace/frame_stack.h"
#include "tool/reader/trace/trace.h"

namespace ftrace::reader {

// A control record that no runtime writes; it is for events made from a call log. Its u32 opens
// that many levels of unknown name.
inline constexpr auto kUnknownLevels = static_cast<recording::Control>(0x3fff);

inline constexpr uint64_t kNoDeadline = UINT64_MAX;

// A decoder's state between two segments. With the frames that were open there, it lets another
// decoder go on from that place without reading what came before.
struct Bookmark {
  uint64_t segments_read = 0;
  uint64_t last_sequence = 0;
  uint64_t elapsed = 0;
  std::optional<uint64_t> seen_ns;
  std::optional<uint64_t> next_stack_bytes;
  uint32_t depth = 0;
  bool ended_whole = true;
  bool met_damage = false;
};

class Decoder {
 public:
  // The loop over entries and exits is compiled for the sink's own type, so that a final class is
  // inlined into it.
  template <typename Sink>
  Decoder(const Trace& trace, const Thread& thread, Sink& sink)
      : trace_(trace), thread_(thread), sink_(sink), decode_calls_(&Decoder::decode_calls<Sink>) {}

  // Found from the thread's last segment alone.
  static uint64_t last_event_ns(const Trace& trace, const Thread& thread);

  // Decodes some thousands of events, but no entry or control record later than `deadline_ns`.
  // Returns false once the thread is done, with every frame left.
  bool advance(uint64_t deadline_ns = kNoDeadline);

  // Nothing that is still to come happened before this.
  uint64_t next_ns() const { return std::max(waiting_ns_, now_ns()); }

  bool is_between_segments() const { return segment_ == nullptr; }
  uint64_t segments_read() const { return thread_.segments.size() - unread_.size(); }
  // The outermost comes first.
  std::span<const Frame> open_frames() const { return stack_.frames(); }
  // A bookmark can be taken only between segments.
  Bookmark bookmark() const;
  // This is for a decoder that has read nothing yet. The sink is not told that the `open` frames
  // are entered, only that they are left.
  void resume(const Bookmark& bookmark, std::span<const Frame> open);

  // If an event later than `time_ns` has been decoded, leaves every frame and returns true.
  bool stop_after(uint64_t time_ns);

  // Whether some events made no sense, and whether some calls had no name.
  bool met_damage() const { return met_damage_; }
  bool met_unnamed() const { return met_unnamed_; }

 private:
  // Small, because `ftrace log` has one for every thread that is alive at a time.
  static constexpr size_t kWindowBytes = 16 << 10;

  static constexpr bool is_exit(uint16_t unit) { return (unit & 1) != 0; }
  static constexpr bool is_entry(uint16_t unit) { return (unit & 3) == 2; }

  uint64_t now_ns() const { return trace_.time.nanoseconds(elapsed_); }

  bool open_segment();
  bool opens_with_stack();
  void close_segment(bool whole);
  void finish();

  // Returns how many bytes it used.
  template <typename Sink>
  size_t decode_calls(std::string_view bytes, uint64_t deadline_ns);
  void decode_control();
  bool apply_control(recording::Control kind, std::string_view payload);
  void hand_out_data(recording::Control kind, std::string_view data);
  bool apply_stack(std::string_view payload);
  // These cover the time from the last event until `end_ns`.
  void hand_out_waits(const recording::WaitRecord& record, uint64_t end_ns);
  void hand_out_unmeasured(uint64_t end_ns);
  void hand_out(WaitKind kind, uint64_t start_ns, uint64_t length_ns, uint64_t stretch_end_ns);

  // A sink charges the innermost open call. So an outer call's page faults are held back until it
  // is the innermost again.
  void owe_faults(uint64_t levels, uint64_t faults);
  void pay_faults(const Frame& innermost, uint64_t time_ns);

  // Fills in all but the frame's depth.
  void describe(Frame& frame, uint32_t function, Origin origin, uint64_t time_ns,
                uint64_t stack_bytes) {
    if (!recent_ids_.holds(function)) [[unlikely]] {
      find_ids(function);
    }
    frame.start_ns = frame.entry_ns = time_ns;
    frame.stack_bytes = stack_bytes;
    frame.symbol = recent_ids_.symbol_of(function);
    frame.name = trace_.symbols.symbol(frame.symbol).name;
    frame.origin = origin;
    frame.tag = 0;
  }

  void find_ids(uint32_t function);
  void check_depth(uint64_t depth) const;
  void enter_unknown(uint64_t levels);
  void leave_to(uint32_t depth, uint64_t end_ns, Exit exit);
  void leave_levels(uint32_t levels, uint64_t end_ns, Exit exit);

  const Trace& trace_;
  const Thread& thread_;
  CallSink& sink_;
  size_t (Decoder::*decode_calls_)(std::string_view, uint64_t);

  std::span<const Segment> unread_ = thread_.segments;
  const Segment* segment_ = nullptr;  // the open one
  Cursor cursor_{kWindowBytes};
  uint64_t last_sequence_ = 0;
  bool ended_whole_ = true;  // the previous segment was read to its end
  bool follows_on_ = false;  // the open segment directly follows one that was read to its end

  uint64_t elapsed_ = 0;             // ticks
  std::optional<uint64_t> seen_ns_;  // the time of the last event
  uint64_t waiting_ns_ = 0;          // the time of the entry that a deadline held back

  FrameStack stack_;
  std::optional<uint64_t> next_stack_bytes_;
  IdRange recent_ids_;
  std::string record_;  // for hand_out_data

  static constexpr uint32_t kNoLevels = UINT32_MAX;
  std::map<uint32_t, uint64_t> owed_faults_;  // by their call's depth, counted from 1
  uint32_t owed_levels_ = kNoLevels;          // the largest key of owed_faults_

  Effort effort_;  // of the open segment
  uint64_t effort_until_ns_ = 0;

  bool met_damage_ = false;
  bool met_unnamed_ = false;
};

template <typename Sink>
[[gnu::flatten]] size_t Decoder::decode_calls(std::string_view bytes, uint64_t deadline_ns) {
  using namespace recording;
  Sink& sink = static_cast<Sink&>(sink_);
  const TimeBase time = trace_.time;
  uint64_t elapsed = elapsed_;
  const char* next = bytes.data();
  // Any event that starts up to here is whole. In fewer bytes than an entry's, the first is an
  // exit.
  const char* const last = next + (std::max(bytes.size(), kEntryBytes) - kEntryBytes);
  while (next <= last) {
    const auto unit = load<uint16_t>(next);
    if (is_exit(unit)) {
      elapsed += unit >> (16 - kExitDeltaBits);
      next += kExitBytes;
      if (stack_.top().origin == Origin::kUnknown) [[unlikely]] {
        leave_levels(1, time.nanoseconds(elapsed), Exit::kReturned);
        if (stack_.depth() == owed_levels_) break;
        continue;
      }
      sink.leave(stack_.top(), time.nanoseconds(elapsed), Exit::kReturned);
      stack_.pop();
      if (stack_.depth() == owed_levels_) [[unlikely]]
        break;
      continue;
    }
    if (!is_entry(unit)) break;
    const uint64_t entered = elapsed + (unit >> (16 - kEntryDeltaBits));
    const uint64_t entered_ns = time.nanoseconds(entered);
    if (entered_ns > deadline_ns) [[unlikely]] {
      waiting_ns_ = entered_ns;
      break;
    }
    const auto word = load<uint32_t>(next + sizeof unit);
    uint64_t stack_bytes = stack_.top().stack_bytes + kGapUnit * (word & ((1U << kGapBits) - 1));
    if (next_stack_bytes_) [[unlikely]] {
      stack_bytes = *next_stack_bytes_;
      next_stack_bytes_.reset();
    }
    elapsed = entered;
    next += kEntryBytes;
    Frame& frame = stack_.push();
    describe(frame, word >> kGapBits, Origin::kCalled, entered_ns, stack_bytes);
    sink.enter(frame);
  }
  elapsed_ = elapsed;
  if (next != bytes.data()) seen_ns_ = now_ns();
  return next - bytes.data();
}

}  // namespace ftrace::reader
