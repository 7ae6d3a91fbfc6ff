#include "ftrace/outputs/record/record_writer.h"

#include <atomic>
#include <utility>

#include "ftrace/base/critical_section.h"
#include "ftrace/outputs/record/record_output.h"

namespace ftrace {

using namespace recording;

namespace {

constexpr size_t kMostListedFrames = 1024;
constexpr size_t kUsualHeldBytes = 16 << 20;

// Keeps --ftrace-min from removing the entries of these calls.
void pin(Frames open) {
  for (size_t i = open.size(); i-- > 0 && open[i].rewind_to != 0;) open[i].rewind_to = 0;
}

std::string_view recorded_values(const Call& call) {
  return call.frame.function->is_system_call ? call.values : call.data;
}

}  // namespace

// Starts a stream, inside whatever calls the thread has inherited.
bool RecordWriter::start(Trace& trace, RecordingFile& file, const ThreadCalls& thread,
                         bool is_new) {
  const Options& options = trace.options;
  trace_ = &trace;
  file_ = &file;
  thread_ = &thread;
  keeps_slow_only_ = options.keeps_slow_only();
  min_ticks_ =
      options.min_ns != 0 ? ns_to_ticks(options.min_ns, trace.clock.scale(trace.clock.ticks())) : 0;
  if (is_new || !blocks_.is_mapped()) {
    blocks_.unmap();
    const LiveBlocks::Shape shape = LiveBlocks::shape_of(options.ring_size());
    const bool is_bounded = options.ring_bytes != 0 && keeps_slow_only_;
    held_.reset(file, is_bounded ? options.ring_bytes : kUsualHeldBytes, shape.block_bytes);
    kept_for_crashes_ = 0;
    is_connected_ = blocks_.map(file, shape);
    if (!is_connected_) return false;
  } else if (!keeps_slow_only_) {
    close_block();  // This is the last block of a thread that has ended.
  }
  follows_loss_ = false;
  lost_calls_ = pauses_ = 0;
  end_watch();
  blocks_.begin_stream(process_.serial, thread.tid, options.measures_waits() ? kMeasuresWaits : 0);
  const Frames inherited = thread.stack.shown();
  for (Frame& frame : inherited) frame.rewind_to = 0;
  open_block(trace.clock.ticks());
  if (keeps_slow_only_) return true;
  if (!inherited.empty() || blocks_.is_ring()) {
    write_stack(inherited.empty() ? StackReason::kCheckpoint : StackReason::kFork, inherited);
  }
  blocks_.show();
  return true;
}

// The block is hidden until show().
void RecordWriter::open_block(uint64_t ticks) {
  blocks_.hide(ticks);
  events_.reset(blocks_.events(), ticks);
  waits_ = {};
  limit_ = blocks_.end() - EventEncoder::kEventRoom;
}

void RecordWriter::end_watch() {
  watch_depth_ = watched_stack_pointer_ = 0;
  held_.clear();
  end_fiber_watch();
}

bool RecordWriter::hold_block() {
  if (carried_ == nullptr) return held_.hold(blocks_, events_.cursor());
  return carried_->held.hold(output_->block_pool(), held_.capacity(), blocks_, events_.cursor());
}

void RecordWriter::release_held() {
  // Another thread may read this while the call ends.
  FiberWatch* watch = carried_;
  if (watch == nullptr) return held_.release();
  watch->held.release(output_->block_pool());
  watch->has_been_kept = true;
}

void RecordWriter::write_stack(StackReason reason, Frames open) {
  const size_t most = std::min(blocks_.block_bytes() / 4 / sizeof(StackFrame), kMostListedFrames);
  events_.stack(reason, open, most, reason == StackReason::kLoss ? lost_calls_ : 0);
}

// Puts the current block where it belongs, or counts it lost.
void RecordWriter::close_block() {
  if (!is_connected_ || is_idle()) return;
  file_->calibrate(events_.last_ticks());
  if (blocks_.is_ring()) return turn_ring();
  const bool holds = keeps_slow_only_ && !watch_is_slow(trace_->clock.ticks());
  if (!holds) release_held();
  follows_loss_ = !(holds ? hold_block() : blocks_.append(events_.cursor()));
  const uint64_t lost =
      follows_loss_ ? EventEncoder::scan({blocks_.events(), events_.cursor()}).entries : 0;
  if (follows_loss_ && !holds) file_->count_loss(lost);
  lost_calls_ = follows_loss_ ? lost_calls_ + lost : 0;
}

// A crash handler's calls, and those that other threads make meanwhile, must not push out the ones
// that led to the crash. A program that has recovered from such a signal is likely to do so again,
// and its file should not grow. Then only a handler that lasts for a whole block counts.
bool RecordWriter::keeps_block_for_crash() {
  constexpr size_t kHandlersBytes = 16 << 20;
  const ThreadCalls* crashing = output_->crashing_thread();
  if (crashing == nullptr) return false;
  const uint32_t signal = output_->crash_signals();
  const bool has_lasted = std::exchange(signal_at_last_turn_, signal) == signal;
  const size_t most = blocks_.all().size() + (crashing == thread_ ? kHandlersBytes : 0);
  if ((signal > 1 && !has_lasted) || !blocks_.has_wrapped() || kept_for_crashes_ >= most)
    return false;
  kept_for_crashes_ += blocks_.block_bytes();
  return true;
}

// Moves on to the ring's oldest block. Its contents are saved first if a slow call or a crash needs
// them, or may yet need them.
void RecordWriter::turn_ring() {
  blocks_.next_in_ring();
  const bool is_kept = blocks_.is_kept() || keeps_block_for_crash();
  const bool is_watched = watch_depth_ != 0 && blocks_.oldest_reaches(watch_start_);
  if (!is_watched && !is_kept) return;
  if (watch_is_slow(trace_->clock.ticks())) {
    held_.release();
  } else if (!is_kept) {
    const std::string_view events(blocks_.events(), blocks_.end());
    held_.hold(blocks_, events.data() + EventEncoder::scan(events).whole_bytes);
    return;
  }
  file_->count_loss(LiveBlocks::append_whole(*file_, {blocks_.start(), blocks_.end()}));
}

void RecordWriter::next_block(Frames open, StackReason reason) {
  pin(open);
  thread_->tracer_has_paused = true;
  CriticalSection::run([&] {
    const Lock::Held held(lock_);
    blocks_.read_thread_name(true);
    close_block();
    open_block(events_.last_ticks());
    if (follows_loss_) reason = StackReason::kLoss;
    if (reason != StackReason::kCheckpoint || blocks_.is_ring() || keeps_slow_only_) {
      write_stack(reason, open);
    }
    blocks_.show();
  });
}

void RecordWriter::make_room(size_t bytes, Frames open) {
  if (events_.cursor() + bytes >= limit_) next_block(open, StackReason::kCheckpoint);
}

// The fast paths for values need spare room, so a large block ends that much sooner.
void RecordWriter::make_room_for_values(const Call& call, Frames open) {
  const bool ends_sooner = !call.data.empty() && blocks_.block_bytes() > 16 * kMaxValuesBytes;
  make_room(ends_sooner ? kMaxValuesBytes : recorded_values(call).size(), open);
}

void RecordWriter::put_values(const Call& call, Control kind) {
  events_.values(call.frame.function->is_system_call ? Control::kValues : kind,
                 recorded_values(call));
}

// A killed program cannot tell us its threads' names or a better rate for the clock. So both are
// refreshed after a pause, ever more rarely.
void RecordWriter::note_pause(uint64_t ticks) {
  if ((ticks - events_.last_ticks()) >> kEntryDeltaBits == 0) return;
  file_->calibrate(ticks);
  if (is_power_of_two(++pauses_)) blocks_.read_thread_name(true);
}

void RecordWriter::enter(const Call& call, bool is_resumed) {
  Frame& frame = call.frame;
  const bool is_watched = tally_of(frame) != nullptr && !(is_resumed && is_idle());
  if (is_watched && !is_resumed) {
    std::atomic_ref(tally_of(frame)->calls).fetch_add(1, std::memory_order_relaxed);
  }
  if (is_watched) watch(call);
  frame.rewind_to = 0;
  if (is_idle()) return events_.reset(blocks_.events(), call.ticks);

  make_room_for_values(call, call.callers());
  note_pause(call.ticks);
  if (is_resumed) {
    pin(call.callers());
    if ((blocks_.identity().flags & kHasResumed) == 0) blocks_.add_flag(kHasResumed);
    return events_.resume(call.ticks, frame);
  }
  frame.start_ticks = std::max(frame.start_ticks, events_.last_ticks());
  if (min_ticks_ != 0) {
    frame.rewind_to = events_.cursor() - blocks_.start();
    events_.advance(frame.start_ticks);
    if (is_watched) pin(call.open());
  }
  events_.entry(frame, call.depth != 0 ? callers_stack_bytes(call) : 0);
  put_values(call, Control::kArguments);
}

void RecordWriter::leave(const Call& call, bool has_returned) {
  if (carried_ != nullptr && call.is_suspended()) set_aside(call.ticks);
  if (is_idle()) return events_.reset(blocks_.events(), call.ticks);
  const uint64_t ticks = std::max(call.ticks, call.frame.start_ticks);
  // Nobody knows yet how long a call that waits will last.
  if (call.is_suspended()) pin(call.open());
  if (call.frame.rewind_to != 0 && is_short(call.frame, ticks)) return drop(call.frame, ticks);
  make_room_for_values(call, call.open());
  note_pause(ticks);
  put_values(call, Control::kResults);
  if (has_returned) {
    events_.exit(ticks);
  } else if (call.is_suspended()) {
    events_.suspend(ticks, call.frame);
  } else {
    events_.unwind(ticks, 1);
  }
  if (tally_of(call.frame) != nullptr) unwatch(call, ticks);
  // A short call that straddled two blocks could not be dropped. All the open calls are long now,
  // so this is a good moment to begin a block.
  if (min_ticks_ != 0 && !is_idle()) make_room(blocks_.block_bytes() / 4, call.callers());
}

void RecordWriter::note(const Note& note) {
  if (is_idle() || note.kind != EventKind::kMarker) return;
  make_room(note.payload.size(), note.open);
  pin(note.open);
  events_.marker(Control::kMarker, note.ticks, note.stack_bytes, note.payload);
}

void RecordWriter::crash_begins(const Note& note) {
  if (!blocks_.is_ring()) return;
  char payload[400];
  Text name({payload + sizeof(uint16_t), std::end(payload)});
  thread_->crash.describe(name);
  store(payload, static_cast<uint16_t>(name.view().size()));
  make_room(sizeof payload, note.open);
  pin(note.open);
  events_.marker(Control::kSignal, note.ticks, note.stack_bytes, {payload, name.view().end()});
  if (!thread_->crash.signal().is_fatal) output_->note_crash(*thread_);
}

void RecordWriter::wait(const Wait& wait) {
  if (is_idle()) return;
  make_room(kMostWaitBytes, wait.open);
  note_pause(wait.ticks);
  put_wait(wait.record, wait.ticks);
}

// A record that would directly follow another takes its place, so dropped calls leave no trail.
void RecordWriter::put_wait(WaitRecord record, uint64_t ticks) {
  if (min_ticks_ != 0) {
    char* const latest = blocks_.start() + waits_.latest();
    if (waits_.latest() != 0 && EventEncoder::wait_payload(latest).end() == events_.cursor() &&
        !record.has_other_owner(load_wait(EventEncoder::wait_payload(latest)))) {
      record.add(load_wait(EventEncoder::wait_payload(latest)));
      ticks = std::max(ticks, events_.last_ticks());
      events_.rewind(latest, events_.last_ticks());
    } else {
      waits_.push(events_.cursor() - blocks_.start());
    }
  }
  events_.wait(ticks, record);
}

void RecordWriter::drop(const Frame& frame, uint64_t ticks) {
  const bool has_waited = waits_.latest() > frame.rewind_to;
  WaitRecord inside;
  for (; waits_.latest() > frame.rewind_to; waits_.pop()) {
    inside.add(load_wait(EventEncoder::wait_payload(blocks_.start() + waits_.latest())));
  }
  take_back(frame);
  if (has_waited) put_wait(inside, ticks);
}

void RecordWriter::restart(uint64_t paused_at) {
  if (carried_ != nullptr && thread_->stack.has_lost_fiber()) set_aside(paused_at);
  if (is_idle()) return;
  make_room(2 * EventEncoder::kEventRoom, {});
  // An unwind of no calls shows that they were open until then.
  events_.unwind(paused_at, 0);
  events_.advance(trace_->clock.ticks());
  write_stack(StackReason::kRestart, {});
  if (watch_depth_ != 0) conclude_watch(paused_at);
}

void RecordWriter::recover() {
  if (carried_ != nullptr && thread_->stack.has_lost_fiber()) set_aside(events_.last_ticks());
  const Frames open = thread_->stack.shown();
  if (open.size() < watch_depth_) conclude_watch(events_.last_ticks());
  if (!is_idle()) next_block(open, StackReason::kRestart);
}

uint64_t RecordWriter::deadline_of(const Frame& watched) const {
  const uint64_t threshold =
      ns_to_ticks(tally_of(watched)->threshold_ns, trace_->clock.scale(watched.start_ticks));
  return watched.start_ticks + std::min(threshold, UINT64_MAX - watched.start_ticks);
}

void RecordWriter::watch(const Call& call) {
  const Frame& frame = call.frame;
  watched_stack_pointer_ = frame.stack_pointer;
  if (watch_depth_ != 0) return;
  watch_depth_ = call.depth + 1;
  watch_start_ = frame.start_ticks;
  watch_deadline_ = deadline_of(frame);
  if (!keeps_slow_only_) return;
  follows_loss_ = false;
  lost_calls_ = 0;
  if (Fiber* fiber = thread_->stack.fiber_of(frame)) begin_fiber_watch(*fiber);
  open_block(call.ticks);
  write_stack(StackReason::kSlowCall, call.callers());
  blocks_.show();
}

void RecordWriter::unwatch(const Call& call, uint64_t ticks) {
  if (call.depth + 1 == watch_depth_) return conclude_watch(ticks);
  if (ticks >= deadline_of(call.frame)) watch_deadline_ = 0;
  Frames rest = call.callers();
  while (rest.size() > watch_depth_ && tally_of(rest.back()) == nullptr) {
    rest = rest.first(rest.size() - 1);
  }
  watched_stack_pointer_ = rest.back().stack_pointer;
}

bool RecordWriter::watch_is_slow(uint64_t ticks) const {
  return watch_depth_ != 0 && ticks >= watch_deadline_;
}

void RecordWriter::conclude_watch(uint64_t ticks) {
  if (watch_is_slow(ticks)) {
    thread_->tracer_has_paused = true;
    CriticalSection::run([this] {
      if (!keeps_slow_only_) output_->keep_blocks_since(watch_start_);
      const Lock::Held held(lock_);
      blocks_.read_thread_name(true);
      if (keeps_slow_only_) return close_block();
      if (is_connected_) held_.release();
    });
  }
  end_watch();
  // Outside watched calls the fast path writes on, into a block that stays hidden.
  if (keeps_slow_only_) open_block(ticks);
}

// The process is ending, or may be, and the thread's calls end at `ticks`.
void RecordWriter::secure(bool is_final, uint64_t ticks) {
  if (is_final) blocks_.trim(is_idle() ? blocks_.events() : events_.cursor());
  blocks_.read_thread_name(false);
  if (keeps_slow_only_ && !watch_is_slow(ticks)) {
    if (!is_final) return;
    blocks_.hide(0);
    held_.trim();
    return;
  }
  if (watch_is_slow(ticks)) release_held();
  if (is_final) held_.trim();
  if (blocks_.is_in_file()) return;
  const char* cursor = events_.cursor();
  uint64_t lost = 0;
  if (blocks_.is_ring()) {
    lost = blocks_.append_ring();
  } else if (!blocks_.append(cursor)) {
    lost = EventEncoder::scan({blocks_.events(), cursor}).entries;
  }
  if (is_final && lost != 0) file_->count_loss(lost);
}

}  // namespace ftrace
