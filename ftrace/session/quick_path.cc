// ThreadTrace's fast paths, compiled once with a test for each output.

#include "ftrace/session/thread_trace.h"

namespace ftrace {

[[gnu::flatten, gnu::noinline]] bool ThreadTrace::try_any_enter(uintptr_t stack_pointer,
                                                                const Function* function,
                                                                std::string_view values,
                                                                uint64_t ticks) {
  return try_enter(TraceShape(shape_), stack_pointer, function, values, [=] { return ticks; });
}

[[gnu::flatten, gnu::noinline]] bool ThreadTrace::try_any_leave(uintptr_t stack_pointer,
                                                                std::string_view values,
                                                                uint64_t ticks) {
  return try_leave(TraceShape(shape_), stack_pointer, values, [=] { return ticks; });
}

// A reading of the clock that the steps have left serves the entry too.
bool ThreadTrace::try_with_steps(const arch::Registers& registers, const Function& function) {
  constexpr OutputMask kStats = AllOutputs::kMask<StatsOutput>;
  const values::FunctionValues* values = probes_->of(function).values;
  if ((shape_.outputs & ~kStats) != AllOutputs::kMask<RecordOutput> || values == nullptr ||
      values->entry == nullptr || room_ == nullptr || !stack().would_show_a_call() ||
      registers.enters_signal_handler()) {
    return false;
  }
  const uintptr_t at = registers.stack_pointer();
  values::ProgramMemory::Reader reader = reader_at(at);
  values::Capture capture(session_.trace().memory, reader, registers, *values, function);
  const std::string_view data = {room_, capture.run(values->entry, room_)};
  RecordWriter& writer = writers_.get<RecordWriter>();
  if (reader.has_skipped_page || !writer.has_room_for(data) ||
      !try_any_enter(at, &function, {},
                     reader.ticks != 0 ? reader.ticks : Clock::read(shape_.clock))) {
    return false;
  }
  writer.put_arguments(data);
  return true;
}

// The fast paths again, for several sessions.
[[gnu::flatten]] bool ThreadTrace::try_quickly(Event& event) {
  if (!event.at.is_current || event.at.enters_signal_handler || stack().has_lost_fiber())
    return false;
  const Trace& trace = session_.trace();
  const uintptr_t at = event.at.stack_pointer;
  if (event.kind == EventKind::kEntry) {
    const Probe& probe = trace.probes.of(*event.function());
    if (!is_traced(probe, event)) return stack().is_inside_top(at);
    if (!probe.is_plain_but_for_values()) return false;
    const FastResult result = enter_if_hidden(at, event.function());
    if (result != FastResult::kDeclined) return result == FastResult::kDone;
    return try_any_enter(at, event.function(), event.payload, event.ticks(shape_.clock));
  }
  if (event.kind == EventKind::kTail) {
    return stack().try_jump(at, event.operand) || stack().is_inside_top(at);
  }
  if (event.kind == EventKind::kLanding) return try_land(at);
  if (event.kind != EventKind::kReturn && event.kind != EventKind::kBriefExit) return false;
  // It may be the exit of a function that only another session traces.
  if (stack().is_inside_top(at)) return true;
  if (!stack().top()->may_return_at(event.at.return_site)) return false;
  const FastResult result = leave_if_hidden(at);
  if (result != FastResult::kDeclined) return result == FastResult::kDone;
  return try_any_leave(at, event.payload, shape_.hears_exits() ? event.ticks(shape_.clock) : 0);
}

}  // namespace ftrace
