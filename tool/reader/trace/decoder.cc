#include "tool/reader/trace/decoder.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>

#include "tool/reader/io/messages.h"
#include "tool/reader/trace/values.h"

namespace ftrace::reader {
namespace {

using namespace recording;

struct ControlHead {
  uint16_t unit;
  uint16_t bytes;
};
static_assert(sizeof(ControlHead) == kControlHeadBytes);

Origin origin_for(StackReason reason) {
  if (reason == StackReason::kFork) return Origin::kInherited;
  return reason == StackReason::kSlowCall ? Origin::kContext : Origin::kEarlier;
}

}  // namespace

uint64_t Decoder::last_event_ns(const Trace& trace, const Thread& thread) {
  CallSink nothing;
  Decoder decoder(trace, thread, nothing);
  decoder.unread_ = decoder.unread_.last(1);
  while (decoder.advance()) {
  }
  return decoder.now_ns();
}

bool Decoder::advance(uint64_t deadline_ns) {
  check_depth(stack_.depth());
  if (segment_ == nullptr && !open_segment()) {
    finish();
    return false;
  }
  const std::string_view bytes = cursor_.peek(kEntryBytes);
  const uint16_t unit = try_load<uint16_t>(bytes).value_or(0);
  if (unit == 0) {
    close_segment(true);
  } else if (is_entry(unit) && bytes.size() < kEntryBytes) {
    close_segment(false);
  } else if (is_entry(unit) || is_exit(unit)) {
    const size_t used = (this->*decode_calls_)(bytes, deadline_ns);
    cursor_.skip(used);
    effort_.events += used;
    pay_faults(stack_.top(), seen_ns_.value_or(0));
  } else if (now_ns() <= deadline_ns) {
    decode_control();
  }
  return true;
}

Bookmark Decoder::bookmark() const {
  return {.segments_read = segments_read(),
          .last_sequence = last_sequence_,
          .elapsed = elapsed_,
          .seen_ns = seen_ns_,
          .next_stack_bytes = next_stack_bytes_,
          .depth = stack_.depth(),
          .ended_whole = ended_whole_,
          .met_damage = met_damage_};
}

void Decoder::resume(const Bookmark& bookmark, std::span<const Frame> open) {
  unread_ = unread_.subspan(bookmark.segments_read);
  last_sequence_ = bookmark.last_sequence;
  elapsed_ = bookmark.elapsed;
  seen_ns_ = bookmark.seen_ns;
  next_stack_bytes_ = bookmark.next_stack_bytes;
  ended_whole_ = bookmark.ended_whole;
  met_damage_ = bookmark.met_damage;
  for (size_t i = 0; i < open.size(); i++) {
    const uint32_t inner_depth = i + 1 < open.size() ? open[i + 1].depth : bookmark.depth;
    stack_.push(inner_depth - open[i].depth) = open[i];
  }
}

bool Decoder::stop_after(uint64_t time_ns) {
  if (seen_ns_.value_or(0) <= time_ns) return false;
  leave_to(0, *seen_ns_, Exit::kUnseen);
  return true;
}

bool Decoder::open_segment() {
  while (!unread_.empty()) {
    const Segment& segment = unread_.front();
    unread_ = unread_.subspan(1);
    cursor_.open(*segment.store, segment.offset, segment.offset + segment.bytes);
    // Where events have gone from the file, only a stack record says at what depth the rest are.
    const bool consecutive = segment.sequence == last_sequence_ + 1;
    const bool events_gone =
        !ended_whole_ || (!consecutive && (trace_.truncated || trace_.damaged));
    if (events_gone && !opens_with_stack()) {
      ended_whole_ = false;
      continue;
    }
    follows_on_ = consecutive && ended_whole_ && last_sequence_ != 0;
    segment_ = &segment;
    last_sequence_ = segment.sequence;
    elapsed_ = std::max(elapsed_, trace_.time.elapsed(segment.start_ticks));
    effort_ = {};
    effort_until_ns_ = now_ns();
    return true;
  }
  return false;
}

bool Decoder::opens_with_stack() {
  return try_load<uint16_t>(cursor_.peek(sizeof(uint16_t))) == control_event(Control::kStack);
}

void Decoder::close_segment(bool whole) {
  if (!whole && !segment_->cut) met_damage_ = true;
  ended_whole_ = whole && !segment_->cut;
  // So far `events` has counted bytes. This turns it into a number of entries and exits.
  effort_.events = 2 * effort_.events / (kEntryBytes + kExitBytes);
  effort_.span_ns += now_ns() - effort_until_ns_;
  if (!std::atomic_ref(segment_->has_effort).exchange(true)) segment_->effort = effort_;
  progress::advance(segment_->bytes);
  segment_ = nullptr;
}

void Decoder::finish() {
  // A thread's last block is a live one, unless the thread ended and left no call open.
  const bool file_is_whole = !trace_.truncated && !trace_.damaged && !met_damage_;
  const bool saw_end = file_is_whole || (ended_whole_ && thread_.segments.back().live);
  if (!saw_end) return leave_to(0, seen_ns_.value_or(0), Exit::kUnseen);
  const Process& process = *thread_.process;
  const bool went_on = process.ending == Ending::kDetached || process.was_paused;
  const uint64_t end_ns = std::max(now_ns(), process.end_ns);
  hand_out_unmeasured(end_ns);
  leave_to(0, end_ns, went_on ? Exit::kUnseen : Exit::kUnfinished);
}

void Decoder::hand_out(WaitKind kind, uint64_t start_ns, uint64_t length_ns,
                       uint64_t stretch_end_ns) {
  const bool is_left_out = kind == WaitKind::kTracer || trace_.basis == TimeBasis::kCpu;
  if (length_ns == 0) return;
  sink_.wait({start_ns, start_ns + length_ns, 0, kind, is_left_out, seen_ns_.value_or(start_ns),
              stretch_end_ns});
}

void Decoder::hand_out_waits(const WaitRecord& record, uint64_t end_ns) {
  const uint64_t start_ns = std::min(seen_ns_.value_or(end_ns), end_ns);
  uint64_t running_ns = end_ns - start_ns;
  const auto take = [&](uint64_t ticks) {
    const uint64_t ns = std::min(trace_.time.nanoseconds(trace_.time.later(0, ticks)), running_ns);
    running_ns -= ns;
    return ns;
  };
  const uint64_t tracer_ns = take(record.tracer_ticks);
  const uint64_t preempted_ns = take(record.preempted_ticks);
  const uint64_t blocked_ns = take(record.blocked_ticks);
  const uint64_t unmeasured_ns = take(record.unmeasured_ticks);
  effort_.add({0, 0, blocked_ns + unmeasured_ns, preempted_ns, tracer_ns});
  owe_faults(record.owner_levels, record.brief_faults);
  pay_faults(stack_.top(), start_ns);
  if (record.faults != 0)
    sink_.wait({start_ns, start_ns, record.faults, WaitKind::kFaults, false, start_ns, end_ns});
  hand_out(WaitKind::kUnmeasured, start_ns + running_ns, unmeasured_ns, end_ns);
  hand_out(WaitKind::kBlocked, start_ns + running_ns + unmeasured_ns, blocked_ns, end_ns);
  hand_out(WaitKind::kPreempted, end_ns - tracer_ns - preempted_ns, preempted_ns, end_ns);
  hand_out(WaitKind::kTracer, end_ns - tracer_ns, tracer_ns, end_ns);
}

// --ftrace-min may have dropped the call, and its faults are then its caller's.
void Decoder::owe_faults(uint64_t levels, uint64_t faults) {
  levels = std::min<uint64_t>(levels, stack_.depth());
  if (levels == 0 || faults == 0) return;
  owed_faults_[levels] += faults;
  owed_levels_ = owed_faults_.rbegin()->first;
}

void Decoder::pay_faults(const Frame& innermost, uint64_t time_ns) {
  while (owed_levels_ != kNoLevels && owed_levels_ > innermost.depth) {
    const uint64_t faults = owed_faults_.extract(owed_levels_).mapped();
    owed_levels_ = owed_faults_.empty() ? kNoLevels : owed_faults_.rbegin()->first;
    if (is_timed(innermost.origin))
      sink_.wait({time_ns, time_ns, faults, WaitKind::kFaults, false, time_ns, time_ns});
  }
}

// The runtime measures a wait only at the event that ends it, and no event ended this stretch.
void Decoder::hand_out_unmeasured(uint64_t end_ns) {
  const uint64_t start_ns = seen_ns_.value_or(end_ns);
  if (trace_.has_waits && stack_.depth() != 0 && end_ns >= start_ns + kShortestMeasuredNs) {
    hand_out(WaitKind::kUnmeasured, start_ns, end_ns - start_ns, end_ns);
  }
}

void Decoder::find_ids(uint32_t function) {
  recent_ids_ = thread_.process->functions.find(function);
  if (recent_ids_.first_symbol == kUnnamedFunction) met_unnamed_ = true;
}

void Decoder::check_depth(uint64_t depth) const {
  if (depth <= kMaxDepth) return;
  throw Error(
      fmt::format("{} has calls nested past the limit of {} levels", trace_.name, kMaxDepth));
}

void Decoder::enter_unknown(uint64_t levels) {
  if (levels == 0) return;
  check_depth(stack_.depth() + levels);
  const uint64_t stack_bytes = stack_.top().stack_bytes;
  Frame& frame = stack_.push(levels);
  frame = {now_ns(),        now_ns(),    stack_bytes,     kUnknownCallers,
           kUnknownCallers, frame.depth, Origin::kUnknown};
  sink_.enter(frame);
}

void Decoder::leave_to(uint32_t depth, uint64_t end_ns, Exit exit) {
  stack_.pop_to(depth, [&](const Frame& frame) {
    pay_faults(frame, end_ns);
    sink_.leave(frame, end_ns, exit);
  });
  pay_faults(stack_.top(), end_ns);
}

void Decoder::leave_levels(uint32_t levels, uint64_t end_ns, Exit exit) {
  if (levels > stack_.depth()) met_damage_ = true;
  leave_to(stack_.depth() - std::min(levels, stack_.depth()), end_ns, exit);
}

void Decoder::decode_control() {
  const std::optional<ControlHead> head = cursor_.take<ControlHead>();
  const std::optional<std::string_view> payload =
      head && head->bytes % 2 == 0 ? cursor_.take(head->bytes) : std::nullopt;
  if (!payload || !apply_control(static_cast<Control>(head->unit >> 2), *payload)) {
    close_segment(false);
  }
}

void Decoder::hand_out_data(Control kind, std::string_view data) {
  const uint32_t description = trace_.symbols.symbol(stack_.top().symbol).description;
  if (description == 0) return;
  record_.clear();
  add_data(record_, kind == Control::kArguments ? kArgumentData : kResultData, description, data);
  sink_.values(record_);
}

static CallTag tag_after(std::string_view payload, size_t bytes) {
  return try_load<CallTag>(payload.substr(bytes)).value_or(0);
}

// False if the record is too short for its kind.
bool Decoder::apply_control(Control kind, std::string_view payload) {
  const std::optional<uint32_t> count = try_load<uint32_t>(payload);
  const std::optional<uint64_t> amount = try_load<uint64_t>(payload);
  const uint64_t now = now_ns();
  if (kind == Control::kAdvance) {
    elapsed_ = trace_.time.later(elapsed_, amount.value_or(0));
    return amount.has_value();
  }
  if (kind == Control::kStackBytes) {
    next_stack_bytes_ = amount;
    return amount.has_value();
  }
  if (kind == Control::kStack) return apply_stack(payload);
  if (kind == Control::kValues) {
    if (stack_.top().origin != Origin::kUnknown) sink_.values(payload);
    return true;
  }
  if (kind == Control::kArguments || kind == Control::kResults) {
    hand_out_data(kind, payload);
    return true;
  }

  if (kind == Control::kUnwind) {
    if (!count) return false;
    if (*count == 0) hand_out_unmeasured(now);
    const uint32_t flags = try_load<uint32_t>(payload.substr(sizeof *count)).value_or(0);
    if (flags != 0) stack_.tag_top(tag_after(payload, sizeof *count + sizeof flags));
    leave_levels(*count, now, (flags & kSuspended) != 0 ? Exit::kSuspended : Exit::kUnwound);
  } else if (kind == Control::kWait) {
    hand_out_waits(load_wait(payload), now);
  } else if (kind == Control::kResume) {
    const std::optional<ResumeRecord> resume = try_load<ResumeRecord>(payload);
    if (!resume) return false;
    Frame& frame = stack_.push();
    describe(frame, resume->function, Origin::kResumed, now, resume->stack_bytes);
    if (const auto entered = try_load<uint64_t>(payload.substr(sizeof *resume))) {
      frame.entry_ns = std::min(trace_.time.nanoseconds_at(*entered), now);
      frame.tag = tag_after(payload, sizeof *resume + sizeof *entered);
    }
    sink_.enter(frame);
  } else if (kind == Control::kMarker || kind == Control::kSignal) {
    const uint64_t stack_bytes = next_stack_bytes_.value_or(stack_.top().stack_bytes);
    next_stack_bytes_.reset();
    sink_.mark({now, stack_bytes, stack_.depth(), payload, kind == Control::kSignal});
  } else if (kind == kUnknownLevels) {
    enter_unknown(count.value_or(0));
  } else {
    return true;
  }
  seen_ns_ = now;
  return true;
}

bool Decoder::apply_stack(std::string_view payload) {
  const std::optional<StackRecord> record = try_load<StackRecord>(payload);
  if (!record) return false;
  const StackReason reason = record->reason;
  if (reason == StackReason::kCheckpoint && follows_on_) return true;
  payload.remove_prefix(sizeof(StackRecord));
  const size_t count = payload.size() / sizeof(StackFrame);
  check_depth(count + record->omitted);

  const uint64_t now = now_ns();
  std::vector<Frame> listed(count);
  for (size_t i = 0; i < count; i++) {
    const auto stored = load<StackFrame>(&payload[i * sizeof(StackFrame)]);
    Frame& frame = listed[i];
    describe(frame, stored.function, origin_for(reason), now, stored.stack_bytes);
    frame.entry_ns = std::min(trace_.time.nanoseconds_at(stored.start_ticks), now);
    frame.depth = i + (i >= record->omitted_at ? record->omitted : 0);
  }

  // The start of a slow call is missing. The calls outside the watched one are still only context.
  const bool begins_late =
      reason != StackReason::kSlowCall && (trace_.header.selection & kSelectSlow) != 0;
  const auto is_watched = [&](const Frame& frame) {
    return trace_.tallies.contains(trace_.symbols.symbol(frame.symbol).name);
  };
  const auto watched = begins_late ? std::ranges::find_if(listed, is_watched) : listed.end();
  if (watched != listed.end()) {
    for (Frame& frame : std::span(listed.begin(), watched)) frame.origin = Origin::kContext;
  }

  const size_t common = stack_.count_open(listed);
  const uint64_t seen = seen_ns_.value_or(now);
  // Nothing was traced since the last event.
  effort_.span_ns += std::max(seen, effort_until_ns_) - effort_until_ns_;
  effort_until_ns_ = now;
  leave_to(common == 0 ? 0 : listed[common - 1].depth + 1, seen, Exit::kUnseen);
  if (reason == StackReason::kSlowCall) {
    sink_.slow_call();
  } else if (reason == StackReason::kLoss) {
    sink_.gap({kLostCalls, seen, now, record->lost_calls});
  } else if (seen_ns_ && reason != StackReason::kFork) {
    const NameId missing = trace_.keeps_meanwhile() ? kNotKept : kLostCalls;
    sink_.gap({reason == StackReason::kRestart ? kTracingOff : missing, seen, now, 0});
  }

  for (const Frame& frame : std::span(listed).subspan(common)) {
    enter_unknown(frame.depth - stack_.depth());
    sink_.enter(stack_.push() = frame);
  }
  enter_unknown(count + record->omitted - stack_.depth());
  seen_ns_ = now;
  return true;
}

}  // namespace ftrace::reader
