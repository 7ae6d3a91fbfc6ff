// Records one thread's calls, and chooses which to keep: all, those that last long enough, or the
// slow calls of watched functions with all that is inside them. With --ftrace-meanwhile it writes a
// ring, from which the blocks of every thread are kept for the time of a slow call.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "ftrace/base/lock.h"
#include "ftrace/outputs/output.h"
#include "ftrace/outputs/record/event_encoder.h"
#include "ftrace/outputs/record/fiber_watch.h"
#include "ftrace/outputs/record/held_blocks.h"
#include "ftrace/outputs/record/live_blocks.h"
#include "ftrace/outputs/record/wait_places.h"

namespace ftrace {

class RecordOutput;

class RecordWriter : public OutputWriter {
 public:
  static constexpr bool kHearsExits = true;

  // The hand-written stubs (tuned_outputs.h in arch/) repeat these four, and must change with them.
  //
  // The fast path takes only a call that is within reach of its caller's frame, so the gap fits.
  bool can_put_entry(const Call& call) const {
    if (events_.cursor() >= limit_) [[unlikely]]
      return false;
    return call.has_min ? call.ticks >= events_.last_ticks() : events_.entry_fits(call.ticks);
  }
  // With --ftrace-min, the time goes in a record of its own, where the exit finds it if it takes
  // the call back.
  void put_entry(const Call& call) {
    const uint32_t gap = call.frame.stack_bytes - callers_stack_bytes(call);
    if (call.has_min) {
      call.frame.rewind_to = events_.cursor() - blocks_.start();
      events_.put_advance(call.ticks);
    }
    events_.put_entry(call.ticks, call.frame.function->id, gap);
  }

  bool room_for_exit(const Call& call) const {
    if (call.frame.stack_pointer == watched_stack_pointer_) return false;
    if (call.has_min)
      return call.frame.rewind_to > waits_.latest() && is_short(call.frame, call.ticks);
    return events_.cursor() < limit_ && events_.exit_fits(call.ticks);
  }
  void put_exit(const Call& call, bool /*room*/) {
    call.has_min ? take_back(call.frame) : events_.put_exit(call.ticks);
  }

  // If there is room, the fast path may put the entry, and then its arguments.
  bool has_room_for(std::string_view data) const { return events_.cursor() + data.size() < limit_; }
  void put_arguments(std::string_view data) {
    events_.values(recording::Control::kArguments, data);
  }
  // Sends the exits at this stack pointer to the generic path, or none if it is 0. Do not use it
  // with --ftrace-slow, which needs the same field.
  void decline_exit_at(uintptr_t stack_pointer) { watched_stack_pointer_ = stack_pointer; }

  void enter(const Call& call, bool is_resumed);
  void leave(const Call& call, bool has_returned);
  void resumed(Frames open, uint64_t ticks);
  void note(const Note& note);
  void wait(const Wait& wait);
  void crash_begins(const Note& note);
  void recover();
  void disown() {
    is_connected_ = false;
    blocks_.leave_file();
    held_.disown();
  }
  void thread_ends() { blocks_.read_thread_name(true); }
  void restart(uint64_t paused_at);

 private:
  friend class RecordOutput;
  friend struct TunedLayout;

  static uint32_t callers_stack_bytes(const Call& call) { return (&call.frame - 1)->stack_bytes; }
  bool is_short(const Frame& frame, uint64_t ticks) const {
    return ticks - frame.start_ticks < min_ticks_;
  }
  void take_back(const Frame& frame) {
    events_.rewind(blocks_.start() + frame.rewind_to, frame.start_ticks);
  }
  void drop(const Frame& frame, uint64_t ticks);
  void make_room_for_values(const Call& call, Frames open);
  void put_values(const Call& call, recording::Control kind);
  void put_wait(recording::WaitRecord record, uint64_t ticks);

  // These need `lock_`.
  bool start(Trace& trace, RecordingFile& file, const ThreadCalls& thread, bool is_new);
  void secure(bool is_final, uint64_t ticks);
  void close_block();
  bool hold_block();
  void release_held();
  void turn_ring();
  bool keeps_block_for_crash();
  void detach(FiberWatch& watch);

  bool is_idle() const { return keeps_slow_only_ && watch_depth_ == 0; }
  void end_watch();
  void open_block(uint64_t ticks);
  void write_stack(recording::StackReason reason, Frames open);
  void make_room(size_t bytes, Frames open);
  void next_block(Frames open, recording::StackReason reason);
  void note_pause(uint64_t ticks);

  recording::TallyEntry* tally_of(const Frame& frame) const {
    return trace_->probes.of(*frame.function).tally;
  }
  uint64_t deadline_of(const Frame& watched) const;
  void watch(const Call& call);
  void unwatch(const Call& call, uint64_t ticks);
  void conclude_watch(uint64_t ticks);
  bool watch_is_slow(uint64_t ticks) const;

  // These are in fiber_watch.cc.
  void begin_fiber_watch(Fiber& fiber);
  void carry(FiberWatch& watch, const Fiber& fiber);
  void set_aside(uint64_t ticks);
  static void take_from_writer(FiberWatch& watch);
  void end_fiber_watch();

  EventEncoder events_ = {};
  char* limit_ = nullptr;   // While the cursor is below this, any event of the fast path fits.
  uint64_t min_ticks_ = 0;  // 0 keeps all.
  // The innermost watched call's. Its exit takes the generic path.
  uintptr_t watched_stack_pointer_ = 0;
  LiveBlocks blocks_ = {};
  WaitPlaces waits_;

  // The thread holds this while it puts a block away, and so does another that ends the trace.
  Lock lock_;
  Trace* trace_ = nullptr;
  RecordOutput* output_ = nullptr;
  RecordingFile* file_ = nullptr;
  const ThreadCalls* thread_ = nullptr;
  RecordedProcess process_ = {};
  bool is_connected_ = false;  // If not, nothing reaches the file.
  bool keeps_slow_only_ = false;
  bool follows_loss_ = false;  // The current block comes after one that was lost.
  uint64_t lost_calls_ = 0;    // Before the current block, since the last that was kept.
  uint64_t pauses_ = 0;

  size_t watch_depth_ = 0;  // How many calls are open, up to the outermost watched one.
  uint64_t watch_start_ = 0;
  // When that call becomes slow. It is 0 once a watched call inside it has been slow.
  uint64_t watch_deadline_ = 0;
  // The count of crash signals when the ring last moved to a new block during a crash.
  uint32_t signal_at_last_turn_ = 0;
  size_t kept_for_crashes_ = 0;  // In bytes.
  HeldBlocks held_ = {};
  FiberWatch* carried_ = nullptr;  // Its blocks take the place of `held_`.
};

}  // namespace ftrace
