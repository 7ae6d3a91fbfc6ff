#include "ftrace/outputs/record/fiber_watch.h"

#include <utility>

#include "ftrace/base/critical_section.h"
#include "ftrace/outputs/record/record_output.h"

namespace ftrace {

using namespace recording;

void FiberWatch::forget() {
  writer = nullptr;
  is_set_aside = has_been_kept = false;
  stream.process = 0;
  held = {};
}

void FiberWatch::settle(BlockPool& pool, uint64_t now) {
  if (deadline > std::max(last_ticks, now)) return;
  held.release(pool);
  has_been_kept = true;
  if (now != 0) return;
  // Its calls ended when the fiber last stopped.
  alignas(EventsBlock) char block[sizeof stream + EventEncoder::kEventRoom];
  stream.sequence++;
  stream.start_ticks = last_ticks;
  EventEncoder events = {};
  events.reset(store(block, stream), last_ticks);
  events.unwind(last_ticks, open_calls);
  pool.file().append({block, LiveBlocks::seal_copy(block, events.cursor() - block, kStreamFlags)});
}

// The watched call in `fiber` is the outermost. From now on the blocks are that call's.
void RecordWriter::begin_fiber_watch(Fiber& fiber) {
  if (!is_connected_) return;
  if (fiber.attachment == nullptr) fiber.attachment = output_->make_fiber_watch();
  auto* watch = static_cast<FiberWatch*>(fiber.attachment);
  if (watch == nullptr) return;
  if (watch->writer != nullptr || watch->is_set_aside) {
    CriticalSection::run([&] {
      take_from_writer(*watch);
      const Lock::Held held(watch->lock);
      if (!std::exchange(watch->is_set_aside, false) || !is_connected_) return;
      watch->settle(output_->block_pool(), 0);
      watch->held.clear(output_->block_pool());
    });
  }
  const EventsBlock& own = blocks_.identity();
  EventsBlock& stream = watch->stream;
  // A stream has one thread's id. Until something is kept in it, that can still change.
  const bool is_spent =
      stream.process != own.process || (watch->has_been_kept && stream.tid != own.tid);
  const uint32_t number = is_spent ? file_->next_stream() : stream.stream;
  const uint64_t sequence = stream.sequence;
  watch->has_been_kept &= !is_spent;
  stream = own;
  stream.stream = number;
  stream.sequence = sequence;
  watch->start_ticks = watch_start_;
  carry(*watch, fiber);
}

void RecordWriter::carry(FiberWatch& watch, const Fiber& fiber) {
  watch.fiber = &fiber;
  watch.writer = this;
  watch.is_set_aside = false;
  std::swap(watch.stream, blocks_.identity());
  store_in_order(carried_, &watch);
}

// The call is over. Nothing is done if it has been set aside.
void RecordWriter::end_fiber_watch() {
  FiberWatch* watch = carried_;
  if (watch != nullptr && watch->writer == this && !watch->held.is_clear()) {
    CriticalSection::run([&] {
      const Lock::Held held(lock_);
      if (is_connected_) watch->held.clear(output_->block_pool());
    });
  }
  store_in_order(carried_, nullptr);
  if (watch == nullptr || watch->writer != this) return;
  std::swap(watch->stream, blocks_.identity());
  watch->writer = nullptr;
}

// The writer's thread does this when it finds that the fiber has stopped. If that thread has had no
// event since, then the one that resumes the fiber does it first.
void RecordWriter::take_from_writer(FiberWatch& watch) {
  RecordWriter* writer = watch.writer;
  if (writer == nullptr) return;
  const Lock::Held held(writer->lock_);
  writer->detach(watch);
}

void RecordWriter::detach(FiberWatch& watch) {
  const Lock::Held held(watch.lock);
  if (watch.writer != this) return;
  watch.is_set_aside = is_connected_ && carried_ == &watch;
  if (watch.is_set_aside) {
    close_block();
    watch.follows_loss = follows_loss_;
    watch.lost_calls = lost_calls_;
    watch.deadline = watch_deadline_;
    watch.last_ticks = events_.last_ticks();
    watch.open_calls = thread_->stack.shown().size() + 1 - watch_depth_;
    blocks_.hide(0);
  }
  std::swap(watch.stream, blocks_.identity());
  watch_depth_ = 0;
  watch.writer = nullptr;
}

void RecordWriter::set_aside(uint64_t ticks) {
  // The lock is taken even if another thread has detached the watch first, to wait until that
  // thread has finished.
  CriticalSection::run([this] {
    const Lock::Held held(lock_);
    detach(*carried_);
  });
  end_watch();
  open_block(ticks);
}

void RecordWriter::resumed(Frames open, uint64_t ticks) {
  if (!is_idle()) return;
  size_t first = open.size();
  for (size_t i = open.size(); i-- > 0 && thread_->stack.fiber_of(open[i]) != nullptr;) {
    if (tally_of(open[i]) == nullptr) continue;
    if (first == open.size()) watched_stack_pointer_ = open[i].stack_pointer;
    first = i;
  }
  if (first == open.size()) return;
  const Fiber& fiber = *thread_->stack.fiber_of(open[first]);
  auto* watch = static_cast<FiberWatch*>(fiber.attachment);
  if (watch != nullptr) {
    CriticalSection::run([&] {
      take_from_writer(*watch);
      const Lock::Held held(watch->lock);
      if (watch->is_set_aside && watch->start_ticks == open[first].start_ticks) {
        carry(*watch, fiber);
      }
    });
  }
  if (watch == nullptr || carried_ == nullptr) {
    // Its earlier parts were not watched, so it is kept from here on.
    for (; first < open.size(); first++) {
      if (tally_of(open[first]) != nullptr) this->watch({open[first], first, ticks, true});
      make_room(0, open.first(first));
      events_.resume(ticks, open[first]);
    }
    return;
  }
  watch_depth_ = first + 1;
  watch_start_ = watch->start_ticks;
  watch_deadline_ = watch->deadline;
  open_block(watch->last_ticks);
  const bool is_whole = !watch->follows_loss && watch->open_calls == open.size() - first;
  follows_loss_ = watch->follows_loss;
  lost_calls_ = watch->lost_calls;
  write_stack(is_whole ? StackReason::kCheckpoint : StackReason::kLoss, open);
  if (trace_->options.measures_waits()) {
    put_wait({.blocked_ticks = std::max(ticks, watch->last_ticks) - watch->last_ticks}, ticks);
  }
  blocks_.show();
}

}  // namespace ftrace
