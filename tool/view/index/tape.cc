#include "tool/view/index/tape.h"

#include <protozero/buffer_string.hpp>
#include <protozero/varint.hpp>

namespace ftrace::view {
namespace {

// An event is a series of varints: its kind and one detail, the time since the chunk's previous
// event, and then whatever else its kind has.
enum Kind : uint32_t { kEnter, kLeave, kMark, kWait, kValues, kGap };
constexpr int kKindBits = 3;

}  // namespace

ChunkPlace Tape::append(std::string_view events) {
  const std::lock_guard lock(mutex_);
  return {.tape_offset = spool_.append(events), .bytes = events.size()};
}

void Tape::play(const ChunkPlace& place, std::vector<Frame>& open, reader::CallSink& sink) const {
  std::string events(place.bytes, '\0');
  {
    const std::lock_guard lock(mutex_);
    spool_.read(place.tape_offset, events);
  }
  const char* next = events.data();
  const char* const end = next + events.size();
  const auto take = [&] { return protozero::decode_varint(&next, end); };
  for (uint64_t time_ns = 0; next != end;) {
    const uint64_t head = take();
    const auto detail = static_cast<uint32_t>(head >> kKindBits);
    time_ns += take();
    switch (head & ((1 << kKindBits) - 1)) {
      case kEnter: {
        Frame& frame = open.emplace_back();
        frame.start_ns = frame.entry_ns = time_ns;
        frame.name = take();
        frame.origin = static_cast<reader::Origin>(detail);
        sink.enter(frame);
        break;
      }
      case kLeave:
        sink.leave(open.back(), time_ns, static_cast<reader::Exit>(detail));
        open.pop_back();
        break;
      case kMark:
        sink.mark({time_ns, 0, 0, {next, detail}});
        next += detail;
        break;
      case kValues:
        sink.values({next, detail});
        next += detail;
        break;
      case kWait: {
        const uint64_t length_ns = take();
        sink.wait({time_ns, time_ns + length_ns, take(), static_cast<reader::WaitKind>(detail / 2),
                   detail % 2 != 0});
        break;
      }
      default: {
        const uint64_t duration_ns = take();
        sink.gap({detail, time_ns, time_ns + duration_ns, take()});
      }
    }
  }
}

void TapeWriter::put(uint64_t number) { protozero::add_varint_to_buffer(&pending_, number); }

void TapeWriter::put_event(uint32_t kind, uint32_t detail, uint64_t time_ns) {
  put(uint64_t{detail} << kKindBits | kind);
  put(time_ns - time_ns_);
  time_ns_ = time_ns;
}

void TapeWriter::enter(const Frame& frame) {
  put_event(kEnter, static_cast<uint32_t>(frame.origin), frame.start_ns);
  put(frame.name);
  open_.emplace_back(frame).values = nullptr;
  next_.enter(open_.back());
  values_bytes_.push_back(0);
  put_values(frame);
}

// Writes the innermost call's values that are not on the tape yet.
void TapeWriter::put_values(const Frame& frame) {
  if (frame.values == nullptr || frame.values->size() == values_bytes_.back()) return;
  const std::string_view values = std::string_view(*frame.values).substr(values_bytes_.back());
  values_bytes_.back() = frame.values->size();
  put_event(kValues, values.size(), time_ns_);
  pending_ += values;
  next_.values(values);
}

void TapeWriter::leave(const Frame& frame, uint64_t end_ns, reader::Exit exit) {
  put_values(frame);
  values_bytes_.pop_back();
  put_event(kLeave, static_cast<uint32_t>(exit), end_ns);
  open_.pop_back();
  next_.leave(frame, end_ns, exit);
}

void TapeWriter::mark(const reader::Marker& marker) {
  put_event(kMark, marker.payload.size(), marker.time_ns);
  pending_ += marker.payload;
  next_.mark(marker);
}

void TapeWriter::gap(const reader::Gap& gap) {
  put_event(kGap, gap.cause, gap.start_ns);
  put(gap.end_ns - gap.start_ns);
  put(gap.lost_calls);
  next_.gap(gap);
}

void TapeWriter::wait(const reader::Wait& wait) {
  put_event(kWait, 2 * static_cast<uint32_t>(wait.kind) + (wait.is_left_out ? 1 : 0),
            wait.start_ns);
  put(wait.length());
  put(wait.faults);
  next_.wait(wait);
}

ChunkPlace TapeWriter::flush() {
  const ChunkPlace place = tape_.append(pending_);
  pending_.clear();
  time_ns_ = 0;
  return place;
}

}  // namespace ftrace::view
