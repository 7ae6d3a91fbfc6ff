// ThreadTrace's paths for a session that has value flags.

#include "ftrace/session/dispatch.h"
#include "ftrace/session/fast_trace.h"

namespace ftrace {

using values::Capture;
using values::FunctionValues;

namespace {

constexpr OutputMask kRecord = AllOutputs::kMask<RecordOutput>;

}  // namespace

// Off the thread's own stack, only the sled's page is known to be there.
[[gnu::cold, gnu::noinline]] char* ThreadTrace::capture(const Function& function,
                                                        const values::Step* step,
                                                        const arch::Registers& registers,
                                                        char* start, char* out) {
  const uintptr_t at = registers.stack_pointer();
  const HomeStack home = stack().home();
  const bool is_at_home = !home.is_probed && home.top - at < home.top - home.bottom;
  Trace& trace = session_.trace();
  Capture capture(trace.memory, registers, calls_.pid,
                  is_at_home ? home.top : round_up(at, arch::kPageBytes),
                  *trace.probes.of(function).values, function);
  out = capture.run(step, start, out);
  has_passed_test_ = capture.has_passed();
  return out;
}

// An event that has waited in a queue has lost its registers, so its values are unknown.
[[gnu::cold]] std::string_view ThreadTrace::data_of(const Function& function,
                                                    const values::Step* step, const Position& at) {
  has_passed_test_ = false;
  if (step == nullptr || !at.is_current || at.registers == nullptr || room() == nullptr) return {};
  return {room_, capture(function, step, *at.registers, room_, room_)};
}

// It comes before the clock is read, so that it is no part of the call's duration.
[[gnu::cold]] void ThreadTrace::capture_entry(const Event& event) {
  const FunctionValues* values = session_.trace().probes.of(*event.function()).values;
  data_of(*event.function(), values->condition, event.at);
  const bool holds = has_passed_test_;
  const bool is_shut_out = root_depth_ == 0 && !holds && values->condition != nullptr;
  entry_data_ = data_of(*event.function(), is_shut_out ? nullptr : values->entry, event.at);
  has_passed_test_ = holds;
}

// A call whose result is wanted may have jumped away, and then ends at another function's exit,
// which the fast paths would take. A recording can decline just that exit, unless --ftrace-slow has
// it look out for another. Otherwise the thread does without the fast paths meanwhile.
[[gnu::cold]] void ThreadTrace::await_results() {
  const Frames open = stack().shown();
  const auto is_awaited = [&](const Frame& frame) {
    return frame.tail_target != 0 && session_.trace().probes.of(*frame.function).wants_result();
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

[[gnu::cold]] bool ThreadTrace::handle_with_values(Event& event) {
  const ProbeTable& probes = session_.trace().probes;
  const bool is_entry = event.kind == EventKind::kEntry;
  bool has_values = is_entry && probes.of(*event.function()).values != nullptr;
  for (const Frame* frame = stack().top();
       !is_entry && frame->stack_pointer == event.at.stack_pointer; frame--) {
    has_values |= probes.of(*frame->function).wants_result();
  }
  bool is_sound = true;
  if ((has_values && (!is_entry || stack().would_show_a_call())) || !try_quickly(event)) {
    entry_data_ = {};
    if (has_values && is_entry) capture_entry(event);
    is_sound = track(event);
  }
  if (event.kind == EventKind::kTail && probes.of(*stack().top()->function).wants_result())
    awaited_depth_ = kUnknownDepth;
  if (awaited_depth_ != 0) await_results();
  return is_sound;
}

// The fast paths of the functions that have values, where a recording is the only output. The data
// go straight to their place in the block, ahead of its end.
inline bool ThreadTrace::try_with_values(const arch::Registers& registers, uintptr_t operand) {
  const bool is_entry = registers.kind() == static_cast<uint64_t>(EventKind::kEntry);
  const uintptr_t at = registers.stack_pointer();
  const TraceShape shape = {kRecord, Clock::Kind::kTsc, shape_.has_min};
  RecordWriter& writer = writers_.get<RecordWriter>();
  Frame* const top = stack().top();
  const Function& function =
      *(is_entry ? reinterpret_cast<const Function*>(operand) : top->function);
  const Probe& probe = session_.trace().probes.of(function);
  char* const data = writer.place_for_data(is_entry, shape.has_min, Capture::kRoom);
  if (shape_ != shape || data == nullptr || probe.values == nullptr) [[unlikely]]
    return false;
  const auto take = [&](const values::Step* step) {
    if (step == nullptr) return data;
    char* const end = Capture::put_registers(step, registers, data);
    return step->op == value_plan::Op::kEnd ? end : capture(function, step, registers, data, end);
  };
  if (is_entry) {
    if (!probe.is_plain_but_for_values() || probe.is_library_call || !stack().would_show_a_call())
        [[unlikely]]
      return false;
    char* const end = take(probe.values->entry);
    if (!try_enter(shape, at, &function, {}, [] { return Clock::read(Clock::Kind::kTsc); }))
      return false;
    writer.commit_data(recording::Control::kArguments, data, end);
    return true;
  }
  const Call call = call_of(*top, shape, Clock::read(Clock::Kind::kTsc), {});
  if (top->stack_pointer != at || top[-1].stack_pointer == at || stack().hides_top() ||
      stack().depth() == root_depth_ || calls_.waits.is_due(call.ticks) ||
      !writer.room_for_exit(call)) [[unlikely]]
    return false;
  if (!shape.has_min)
    writer.commit_data(recording::Control::kResults, data, take(probe.values->exit));
  stack().pop(top);
  writer.put_exit(call, true);
  return true;
}

extern "C" [[gnu::flatten]] void ftrace_on_sled_with_values(const arch::Registers* registers,
                                                            uintptr_t operand) {
  const uintptr_t at = registers->stack_pointer();
  const arch::FastResult result = with_fast_trace<kSharedKey>(
      at, [&](ThreadTrace& trace) { return done_if(trace.try_with_values(*registers, operand)); });
  if (result == arch::FastResult::kDeclined) return ftrace_on_sled(registers, operand);
  if (result != arch::FastResult::kDone) [[unlikely]]
    handle_event({EventKind::kNone, {at}});
}

}  // namespace ftrace
