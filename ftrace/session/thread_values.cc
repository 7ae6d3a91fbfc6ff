// ThreadTrace's paths for a session that has value flags.

#include "ftrace/session/thread_trace.h"

namespace ftrace {

using values::Capture;
using values::FunctionValues;

namespace {

constexpr OutputMask kRecord = AllOutputs::kMask<RecordOutput>;
constexpr OutputMask kStats = AllOutputs::kMask<StatsOutput>;

}  // namespace

// An event that has waited in a queue has lost its registers, so its values are unknown.
std::string_view ThreadTrace::data_of(const Function& function, const values::Step* step,
                                      const Position& at) {
  const FunctionValues* values = probes_->of(function).values;
  if (values == nullptr || step == nullptr || !at.is_current || at.registers == nullptr ||
      room() == nullptr)
    return {};
  values::ProgramMemory::Reader reader = reader_at(at.registers->stack_pointer());
  Capture capture(session_.trace().memory, reader, *at.registers, *values, function);
  const char* end = capture.run(step, room_);
  if (reader.has_skipped_page) session_.count_miss(Miss::kSkippedPage);
  has_passed_test_ |= capture.has_passed();
  return {room_, end};
}

// The values are captured before the clock is read, so that this is no part of the call's duration.
void ThreadTrace::capture_entry(const Event& event, const FunctionValues& values) {
  if (values.condition != nullptr) {
    data_of(*event.function(), values.condition, event.at);
    if (root_depth_ == 0 && !has_passed_test_) return;
  }
  entry_data_ = data_of(*event.function(), values.entry, event.at);
}

// A recording needs only one more record after the fast path's entry, and --ftrace-stats nothing.
bool ThreadTrace::try_with_values(Event& event, const Probe& probe) {
  const bool is_shown = stack().would_show_a_call() && is_traced(probe, event);
  if (!is_shown && try_quickly(event)) return true;
  capture_entry(event, *probe.values);
  RecordWriter& writer = writers_.get<RecordWriter>();
  if (!is_shown || (shape_.outputs & ~kStats) != kRecord || !writer.has_room_for(entry_data_) ||
      !try_quickly(event))
    return false;
  writer.put_arguments(entry_data_);
  return true;
}

// A call whose result is wanted may have jumped away. It then ends at another function's exit, and
// the fast paths would close it without its result. A recording can send the exits at one stack
// pointer to the generic path, but --ftrace-slow needs that for itself. Failing that, the thread
// takes the generic path for every event meanwhile.
[[gnu::cold]] void ThreadTrace::await_results() {
  const Frames open = stack().shown();
  const auto is_awaited = [&](const Frame& frame) {
    return frame.tail_target != 0 && probes_->of(*frame.function).wants_result();
  };
  if (awaited_depth_ > open.size() || !is_awaited(open[awaited_depth_ - 1])) {
    awaited_depth_ = open.size();
    while (awaited_depth_ != 0 && !is_awaited(open[awaited_depth_ - 1])) awaited_depth_--;
  }
  if ((shape_.outputs & kRecord) != 0 && session_.options().slow.empty()) {
    writers_.get<RecordWriter>().decline_exit_at(
        awaited_depth_ != 0 ? open[awaited_depth_ - 1].stack_pointer : 0);
  } else if (awaited_depth_ != 0) {
    calls_.guard->set_key(ReentryGuard::kNoKey);
  }
}

bool ThreadTrace::handle_with_values(Event& event) {
  const uintptr_t at = event.at.stack_pointer;
  entry_data_ = {};
  has_passed_test_ = false;
  bool is_done = false;
  if (event.kind == EventKind::kEntry) {
    const Probe& probe = probes_->of(*event.function());
    is_done = probe.values != nullptr ? try_with_values(event, probe) : try_quickly(event);
  } else {
    // With --ftrace-min, the fast path takes only the exits of calls that are dropped.
    const bool may_drop = shape_.has_min && shape_.outputs == kRecord;
    const Frame* frame = stack().top();
    while (frame->stack_pointer == at && !probes_->of(*frame->function).wants_result()) frame--;
    is_done = (frame->stack_pointer != at || may_drop) && try_quickly(event);
  }
  const bool is_sound = is_done || track(event);
  if (event.kind == EventKind::kTail && probes_->of(*stack().top()->function).wants_result())
    awaited_depth_ = kUnknownDepth;
  if (awaited_depth_ != 0) await_results();
  return is_sound;
}

}  // namespace ftrace
