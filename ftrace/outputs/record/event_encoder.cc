#include "ftrace/outputs/record/event_encoder.h"

#include <atomic>

namespace ftrace {

using namespace recording;

// The payload is in place, and ends at `end`.
void EventEncoder::commit_control(Control kind, char* end) {
  if ((end - cursor_) % 2 != 0) *end++ = 0;
  store(end, uint16_t{0});
  store(cursor_ + sizeof(uint16_t), static_cast<uint16_t>(end - cursor_ - kControlHeadBytes));
  std::atomic_signal_fence(std::memory_order_release);
  store(cursor_, control_event(kind));
  cursor_ = end;
}

void EventEncoder::control(Control kind, std::string_view payload) {
  commit_control(kind, store_text(cursor_ + kControlHeadBytes, payload));
}

void EventEncoder::advance(uint64_t ticks) { put_advance(std::max(ticks, last_ticks_)); }

// Writes an advance if the time would not fit a field of `delta_bits`. Returns the time to use.
uint64_t EventEncoder::reach(uint64_t ticks, int delta_bits) {
  ticks = std::max(ticks, last_ticks_);
  if ((ticks - last_ticks_) >> delta_bits != 0) put_advance(ticks);
  return ticks;
}

void EventEncoder::entry(const Frame& frame, uint32_t callers_stack_bytes) {
  const uint64_t ticks = reach(frame.start_ticks, kEntryDeltaBits);
  uint32_t gap = frame.stack_bytes - callers_stack_bytes;
  if (gap % kGapUnit != 0 || gap / kGapUnit >> kGapBits != 0) {
    control(Control::kStackBytes, bytes_of(uint64_t{frame.stack_bytes}));
    gap = 0;
  }
  put_entry(ticks, frame.function->id, gap);
}

// Calls that are open at once differ in their stack pointers, though often only in the high bits.
static CallTag tag_of(const Frame& frame) {
  constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
  return std::max<CallTag>(frame.stack_pointer * kGoldenRatio >> 48, 1);
}

void EventEncoder::resume(uint64_t ticks, const Frame& frame) {
  reach(ticks, 0);
  char* end =
      store(cursor_ + kControlHeadBytes, ResumeRecord{frame.function->id, frame.stack_bytes});
  commit_control(Control::kResume, store(store(end, frame.start_ticks), tag_of(frame)));
}

void EventEncoder::suspend(uint64_t ticks, const Frame& frame) {
  reach(ticks, 0);
  char* end = store(store(cursor_ + kControlHeadBytes, uint32_t{1}), kSuspended);
  commit_control(Control::kUnwind, store(end, tag_of(frame)));
}

void EventEncoder::exit(uint64_t ticks) { put_exit(reach(ticks, kExitDeltaBits)); }

void EventEncoder::unwind(uint64_t ticks, uint32_t calls) {
  reach(ticks, 0);
  control(Control::kUnwind, bytes_of(calls));
}

void EventEncoder::marker(Control kind, uint64_t ticks, uint32_t stack_bytes,
                          std::string_view payload) {
  reach(ticks, 0);
  control(Control::kStackBytes, bytes_of(uint64_t{stack_bytes}));
  control(kind, payload);
}

void EventEncoder::values(Control kind, std::string_view payload) {
  if (!payload.empty()) control(kind, payload);
}

void EventEncoder::wait(uint64_t ticks, const WaitRecord& record) {
  advance(ticks);
  commit_control(Control::kWait, store_wait(cursor_ + kControlHeadBytes, record));
}

void EventEncoder::stack(StackReason reason, Frames frames, size_t most, uint64_t lost_calls) {
  // A stack that is too deep loses its middle. A quarter of the listed frames are the outermost,
  // and the rest are the innermost.
  const size_t omitted = frames.size() - std::min(frames.size(), most);
  const size_t omitted_at = omitted != 0 ? most / 4 : 0;
  char* end =
      store(cursor_ + kControlHeadBytes, StackRecord{reason, static_cast<uint16_t>(omitted_at),
                                                     static_cast<uint32_t>(omitted), lost_calls});
  for (const Frames part : {frames.first(omitted_at), frames.subspan(omitted_at + omitted)}) {
    for (const Frame& frame : part) {
      end = store(end, StackFrame{frame.function->id, frame.stack_bytes, frame.start_ticks});
    }
  }
  commit_control(Control::kStack, end);
}

EventEncoder::Contents EventEncoder::scan(std::string_view events) {
  Contents found = {};
  for (std::string_view rest = events; rest.size() >= sizeof(uint16_t);) {
    const auto unit = load<uint16_t>(rest.data());
    const bool is_entry = (unit & 3) == 2;
    size_t bytes = is_entry ? kEntryBytes : (unit & 1) != 0 ? kExitBytes : kControlHeadBytes;
    if ((unit & 3) == 0 && rest.size() >= bytes) bytes += load<uint16_t>(&rest[sizeof unit]);
    if (unit == 0 || bytes > rest.size()) break;
    found.entries += is_entry ? 1 : 0;
    found.whole_bytes += bytes;
    rest.remove_prefix(bytes);
  }
  return found;
}

}  // namespace ftrace
