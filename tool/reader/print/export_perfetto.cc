#include <charconv>
#include <protozero/pbf_builder.hpp>

#include "tool/reader/io/cursor.h"
#include "tool/reader/print/export.h"
#include "tool/reader/print/timeline.h"
#include "tool/reader/trace/value_text.h"

namespace ftrace::reader {
namespace {

using protozero::pbf_builder;
using protozero::pbf_tag_type;

// Field numbers from Perfetto's protos/perfetto/trace/.
enum class TraceField : pbf_tag_type { kPacket = 1 };
enum class PacketField : pbf_tag_type {
  kTimestamp = 8,
  kSequenceId = 10,
  kTrackEvent = 11,
  kSequenceFlags = 13,
  kTrackDescriptor = 60,
};
enum class TrackField : pbf_tag_type {
  kUuid = 1,
  kName = 2,
  kProcess = 3,
  kThread = 4,
  kParentUuid = 5
};
enum class ProcessField : pbf_tag_type { kPid = 1, kCommandLine = 2, kName = 6 };
enum class ThreadField : pbf_tag_type { kPid = 1, kTid = 2, kName = 5 };
enum class EventField : pbf_tag_type { kAnnotation = 4, kType = 9, kTrackUuid = 11, kName = 23 };
enum class AnnotationField : pbf_tag_type {
  kBool = 2,
  kUnsigned = 3,
  kSigned = 4,
  kDouble = 5,
  kString = 6,
  kName = 10,
};

enum EventType { kSliceBegin = 1, kSliceEnd = 2, kInstant = 3 };
constexpr uint32_t kIncrementalStateCleared = 1;

// Perfetto drops a slice that is 512 deep on its track, and its end then closes the wrong one. So
// after this many levels, a thread goes on in a further track.
constexpr uint32_t kLevelsPerTrack = 500;
constexpr size_t kCopyBytes = 64 << 10;

using Packet = pbf_builder<PacketField>;
using Event = pbf_builder<EventField>;

// No thread has the id that stands for its process.
constexpr uint32_t kWholeProcess = UINT32_MAX;
uint64_t track_uuid(uint32_t pid, uint32_t tid) { return (uint64_t{pid} + 1) << 32 | tid; }

void annotate(Event& event, const std::string& name, const MarkerValue& value) {
  pbf_builder<AnnotationField> annotation(event, EventField::kAnnotation);
  annotation.add_string(AnnotationField::kName, name);
  if (value.kind == recording::MarkerArgument::kString) {
    annotation.add_string(AnnotationField::kString, value.text.data(), value.text.size());
  } else if (value.kind == recording::MarkerArgument::kUnsigned) {
    annotation.add_uint64(AnnotationField::kUnsigned, value.number);
  } else {
    annotation.add_int64(AnnotationField::kSigned, static_cast<int64_t>(value.number));
  }
}

template <typename Number>
std::optional<Number> number_in(std::string_view text) {
  Number number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

void annotate(Event& event, const NamedValue& value) {
  pbf_builder<AnnotationField> annotation(event, EventField::kAnnotation);
  annotation.add_string(AnnotationField::kName, value.name);
  const std::string_view text = value.text;
  if (text == "true" || text == "false") {
    annotation.add_bool(AnnotationField::kBool, text == "true");
  } else if (const auto integer = number_in<int64_t>(text); integer && is_decimal(text)) {
    annotation.add_int64(AnnotationField::kSigned, *integer);
  } else if (const auto large = number_in<uint64_t>(text); large && is_decimal(text)) {
    annotation.add_uint64(AnnotationField::kUnsigned, *large);
  } else if (const auto real = number_in<double>(text); real && text.find('.') < text.size()) {
    annotation.add_double(AnnotationField::kDouble, *real);
  } else {
    annotation.add_string(AnnotationField::kString, plain_value(text));
  }
}

class PerfettoTimeline final : public Timeline {
 public:
  explicit PerfettoTimeline(Output& out) : out_(out) {
    put_packet([](Packet& packet) {
      packet.add_uint32(PacketField::kSequenceFlags, kIncrementalStateCleared);
    });
  }

  void process(const Process& process) override {
    const uint32_t pid = process.unique_id(process.pid);
    put_packet([&](Packet& packet) {
      pbf_builder<TrackField> track(packet, PacketField::kTrackDescriptor);
      track.add_uint64(TrackField::kUuid, track_uuid(pid, kWholeProcess));
      pbf_builder<ProcessField> fields(track, TrackField::kProcess);
      fields.add_int32(ProcessField::kPid, static_cast<int32_t>(pid));
      for (const std::string& argument : process.command) {
        fields.add_string(ProcessField::kCommandLine, argument);
      }
      fields.add_string(ProcessField::kName, program_name(process));
    });
  }

  void thread(const Thread& thread) override {
    const uint32_t pid = thread.process->unique_id(thread.process->pid);
    const uint32_t tid = thread.process->unique_id(thread.tid);
    tracks_ = {track_uuid(pid, tid)};
    waits_track_ = 0;
    put_packet([&](Packet& packet) {
      pbf_builder<TrackField> track(packet, PacketField::kTrackDescriptor);
      track.add_uint64(TrackField::kUuid, tracks_[0]);
      pbf_builder<ThreadField> fields(track, TrackField::kThread);
      fields.add_int32(ThreadField::kPid, static_cast<int32_t>(pid));
      fields.add_int32(ThreadField::kTid, static_cast<int32_t>(tid));
      if (!thread.name.empty()) fields.add_string(ThreadField::kName, thread.name);
    });
  }

  void begin(uint64_t time_ns, std::string_view name,
             const std::vector<NamedValue>& values) override {
    put_event(time_ns, kSliceBegin, [&](Event& event) {
      event.add_string(EventField::kName, name.data(), name.size());
      for (const NamedValue& value : values) annotate(event, value);
    });
    depth_++;
  }

  void end(uint64_t time_ns, std::string_view /*name*/, Exit exit) override {
    depth_--;
    put_event(time_ns, kSliceEnd, [&](Event& event) {
      if (exit != Exit::kUnfinished && !is_imprecise(exit)) return;
      pbf_builder<AnnotationField> annotation(event, EventField::kAnnotation);
      annotation.add_string(AnnotationField::kName, exit == Exit::kUnwound     ? "end_not_seen"
                                                    : exit == Exit::kSuspended ? "suspended"
                                                                               : "unfinished");
      annotation.add_bool(AnnotationField::kBool, true);
    });
  }

  void instant(uint64_t time_ns, std::string_view name,
               std::span<const MarkerValue> arguments) override {
    put_event(time_ns, kInstant, [&](Event& event) {
      event.add_string(EventField::kName, name.data(), name.size());
      for (size_t i = 0; i < arguments.size(); i++) {
        annotate(event, fmt::format("arg{}", i), arguments[i]);
      }
    });
  }

  void wait(const Wait& wait, std::string_view name) override {
    if (waits_track_ == 0) waits_track_ = add_track("waits");
    const auto put_name = [&](Event& event) {
      event.add_string(EventField::kName, name.data(), name.size());
    };
    const bool is_instant = wait.kind == WaitKind::kFaults;
    put_event_on(waits_track_, wait.start_ns, is_instant ? kInstant : kSliceBegin, put_name);
    if (!is_instant) put_event_on(waits_track_, wait.end_ns, kSliceEnd, [](Event& /*event*/) {});
  }

  // The further tracks come last, which keeps the threads' own tracks whole for a reader of the
  // file that knows nothing of child tracks. Perfetto sorts all events by time.
  void finish() {
    Cursor cursor(kCopyBytes);
    cursor.open(further_packets_, 0, further_packets_.size());
    for (std::string_view bytes; !(bytes = cursor.peek(1)).empty(); cursor.skip(bytes.size())) {
      out_.write(bytes);
    }
  }

 private:
  // Beneath the latest thread's. The ids of threads and processes all lie above 2^32.
  uint64_t add_track(const std::string& name) {
    further_tracks_++;
    further_packets_.append(make_packet([&](Packet& packet) {
      pbf_builder<TrackField> track(packet, PacketField::kTrackDescriptor);
      track.add_uint64(TrackField::kUuid, further_tracks_);
      track.add_string(TrackField::kName, name);
      track.add_uint64(TrackField::kParentUuid, tracks_[0]);
    }));
    return further_tracks_;
  }

  template <typename Fill>
  std::string_view make_packet(Fill fill) {
    bytes_.clear();
    {
      pbf_builder<TraceField> trace(bytes_);
      Packet packet(trace, TraceField::kPacket);
      packet.add_uint32(PacketField::kSequenceId, 1);
      fill(packet);
    }
    return bytes_;
  }

  template <typename Fill>
  void put_packet(Fill fill) {
    out_.write(make_packet(fill));
  }

  template <typename Fill>
  void put_event_on(uint64_t track, uint64_t time_ns, EventType type, Fill fill) {
    const std::string_view bytes = make_packet([&](Packet& packet) {
      packet.add_uint64(PacketField::kTimestamp, time_ns);
      Event event(packet, PacketField::kTrackEvent);
      event.add_enum(EventField::kType, type);
      event.add_uint64(EventField::kTrackUuid, track);
      fill(event);
    });
    if (track == tracks_[0]) return out_.write(bytes);
    further_packets_.append(bytes);
  }

  template <typename Fill>
  void put_event(uint64_t time_ns, EventType type, Fill fill) {
    if (depth_ / kLevelsPerTrack == tracks_.size()) {
      tracks_.push_back(add_track(fmt::format("from depth {}", depth_)));
    }
    put_event_on(tracks_[depth_ / kLevelsPerTrack], time_ns, type, fill);
  }

  Output& out_;
  std::string bytes_;
  std::vector<uint64_t> tracks_;  // of the latest thread
  uint32_t depth_ = 0;
  uint64_t waits_track_ = 0;  // of the latest thread, once it has one
  uint64_t further_tracks_ = 0;
  Spool further_packets_;
};

}  // namespace

void export_perfetto(const Selection& selection, Output& out) {
  require_durations(selection.trace(), "--format=perfetto");
  PerfettoTimeline timeline(out);
  play_timeline(selection, timeline, out);
  timeline.finish();
}

}  // namespace ftrace::reader
