// Finds the calls of dropped functions on a thread's stack, for budget/hidden_calls.h,
// budget/stack_sample.h and budget/callee_sample.h.

#include "ftrace/calls/unwinder.h"
#include "ftrace/session/controller.h"
#include "ftrace/session/thread_trace.h"

namespace ftrace {
namespace {

// These three are in multiples of Meter::kLongestNs.
constexpr uint64_t kSurveyLength = 8;
constexpr uint64_t kFollowedEvery = 4;
constexpr uint64_t kCalleeSampledEvery = 20;
constexpr uint32_t kCalleesSkipped = 8;  // On average.
constexpr size_t kMostSteps = 256;

// The size of a very large function is not known.
const Function* caller_at(uintptr_t return_address, const Module& likely) {
  if (const Function* function = Controller::function_around(return_address - 1)) return function;
  const Function* function = likely.function_up_to(return_address);
  const bool may_hold = function != nullptr && function->code_bytes == 0 &&
                        !likely.image.code_from(return_address).empty();
  return may_hold ? function : nullptr;
}

}  // namespace

// `visit` takes the gauge of each dropped function that is open at this entry, the slot of its
// return address, and how many traced calls lie above it. Where the tables fail, the walk goes on
// from the next call that is traced, and the result is false.
template <typename Visit>
bool ThreadTrace::for_hidden_callers(const Event& entry, Visit visit) {
  const Frames open = stack().frames();
  if (open.size() > kMostSteps) return false;
  const Trace& trace = session_.trace();
  Unwinder unwinder(*entry.function(), entry.at, arch::return_slot(entry.at.stack_pointer));
  unwinder.goes_anywhere = true;
  const Module* module = entry.function()->module;
  const Function* function = entry.function();
  size_t above = open.size();  // The traced calls that the walk has yet to pass.
  const auto consider = [&](const Function* each) {
    Gauge* gauge = each != nullptr ? trace.probes.of(*each).gauge : nullptr;
    if (gauge != nullptr && gauge->entry.drops != 0 && !gauge->mostly_continues() &&
        std::ranges::find(open, each, &Frame::function) == open.end()) {
      visit(*gauge, unwinder.slot, above);
    }
  };
  bool is_whole = true;
  for (size_t steps = 0; module != nullptr && unwinder.slot < stack().home().top; steps++) {
    if (steps == kMostSteps) return false;
    while (above != 0 && open[above - 1].return_slot() <= unwinder.slot) above--;
    consider(function);
    if (function != nullptr) module = function->module;
    // A function that has jumped to this one is open too.
    const uintptr_t call =
        unwinder.reaches(unwinder.slot) ? load<uintptr_t>(unwinder.slot) - kSledBytes : 0;
    if (call != 0 && !module->image.code_from(call).empty()) {
      const Function* called = module->function_at(direct_call_target(call));
      if (called != function) consider(called);
    }
    if (unwinder.step()) {
      function = caller_at(unwinder.return_address, *module);
    } else if (above == 0) {
      break;
    } else {
      is_whole = false;
      function = nullptr;
      unwinder.slot = open[--above].return_slot();
      unwinder.saved = unwinder.frame_pointer = 0;
    }
  }
  return is_whole;
}

void ThreadTrace::end_survey(const Event& event, uint64_t ticks) {
  HiddenCalls& calls = meter_.hidden_calls;
  const uintptr_t lowest_slot = arch::return_slot(meter_.exits_below);
  calls.forget_below(lowest_slot);
  for_hidden_callers(event, [&](Gauge& gauge, uintptr_t slot, size_t above) {
    if (slot < lowest_slot || slot == arch::return_slot(event.at.stack_pointer)) return;
    const uint64_t since = std::max({above != 0 ? stack().frames()[above - 1].start_ticks : 0,
                                     calls.surveyed_at, gauge.known_until.load()});
    calls.add(gauge, slot, since, ticks);
  });
}

bool ThreadTrace::is_on_only_stack(uintptr_t stack_pointer) {
  return !session_.trace().fibers.has_had_any() &&
         StackRange{stack().home().bottom, stack().home().top}.holds(stack_pointer);
}

bool ThreadTrace::may_see_all_exits(uintptr_t stack_pointer) {
  const Budget& budget = session_.trace().budget;
  return is_on_only_stack(stack_pointer) && budget.has_dropped() &&
         (budget.is_in_spell() || !budget.has_resting());
}

// `ticks` are those at which the event began. The time from there on is the generic path's.
void ThreadTrace::begin_stack_sample(const Event& entry, uint64_t ticks) {
  StackSample& sample = meter_.stack_sample;
  sample.count = 0;
  run_session_work([&] {
    sample.note_walk(for_hidden_callers(entry, [&](Gauge& gauge, uintptr_t slot, size_t /*above*/) {
      const Meter::Counter* counter = meter_.find(gauge.entry.function);
      if (counter != nullptr && gauge.is_dropped()) sample.add({&gauge, slot, counter->calls()});
    }));
  });
  sample.state = StackSample::State::kOpen;
  sample.began_at = ticks - meter_.cost_ticks;
  sample.passes_before = meter_.passes();
  sample.outer_exits_below = meter_.exits_below;
  meter_.note_exits_from(entry.at.stack_pointer);
  meter_.look_after(StackSample::kPasses);
}

// With no `ticks`, it counts for nothing.
void ThreadTrace::end_stack_sample(uint64_t ticks) {
  StackSample& sample = meter_.stack_sample;
  if (std::exchange(sample.state, StackSample::State::kIdle) != StackSample::State::kOpen) return;
  const uintptr_t lowest_slot = arch::return_slot(meter_.exits_below);
  meter_.note_exits_from(std::max(meter_.exits_below, sample.outer_exits_below));
  const auto elapsed = static_cast<int64_t>(ticks - meter_.cost_ticks - sample.began_at);
  if (ticks == 0 || !sample.is_trusted() || elapsed > static_cast<int64_t>(meter_.longest_ticks))
    return;
  const uint64_t passes = meter_.passes() - sample.passes_before;
  const int64_t own = meter_.own_ticks(elapsed, passes);
  sample.ticks += own;
  sample.passes += passes;
  for (const StackSample::Call& call : std::span(sample.calls, sample.count)) {
    if (call.slot < lowest_slot) continue;
    call.gauge->stack_ticks += own;
    call.gauge->stack_calls += meter_.find(call.gauge->entry.function)->calls() - call.calls_before;
  }
}

// A sample begins at an entry, where the return address is sure to be at hand. Until one comes,
// every event takes the generic path.
void ThreadTrace::sample_stack(const Event& event, bool is_look, uint64_t ticks) {
  StackSample& sample = meter_.stack_sample;
  if (sample.state == StackSample::State::kOpen) return is_look ? end_stack_sample(ticks) : void();
  if (is_look && ++sample.looks % StackSample::kLooks == 0)
    sample.state = StackSample::State::kAwaitsEntry;
  if (sample.state == StackSample::State::kIdle) return;
  if (!may_see_all_exits(event.at.stack_pointer)) {
    sample.state = StackSample::State::kIdle;
  } else if (event.kind == EventKind::kEntry) {
    begin_stack_sample(event, ticks);
  } else {
    calls_.guard->set_key(ReentryGuard::kNoKey);
  }
}

bool ThreadTrace::wants_callee_sample(const Function& function, uint64_t ticks) {
  if (ticks < meter_.callee_sample.due_at) return false;
  const Trace& trace = session_.trace();
  const Gauge* gauge = trace.probes.of(function).gauge;
  return gauge != nullptr && gauge->is_long && trace.budget.has_dropped();
}

// The entry has been traced.
void ThreadTrace::sample_callee(const Event& entry, uint64_t ticks) {
  const uintptr_t at = entry.at.stack_pointer;
  const Meter::Counter* counter = meter_.sample_at(at);
  if (counter == nullptr || !counter->is_shown || !wants_callee_sample(*entry.function(), ticks))
    return;
  CalleeSample& sample = meter_.callee_sample;
  // The first long call after a pause or a review is often the same one.
  if (sample.to_skip-- != 0) return meter_.hasten_sample();
  sample.to_skip = meter_.vary(kCalleesSkipped);
  sample.due_at = ticks + kCalleeSampledEvery * meter_.longest_ticks;
  if (!is_on_only_stack(at)) return;
  sample.begin(entry.function()->id, counter->calls());
  run_session_work([&] {
    for_hidden_callers(entry, [&](Gauge& gauge, uintptr_t /*slot*/, size_t above) {
      if (gauge.is_dropped()) sample.add(gauge, above + 1 >= stack().frames().size());
    });
  });
}

// A thread makes one survey in each period that has no sled off. It ends at an entry, where the
// return address is sure to be at hand.
void ThreadTrace::survey_hidden_calls(Event& event) {
  HiddenCalls& calls = meter_.hidden_calls;
  const Trace& trace = session_.trace();
  const uintptr_t at = event.at.stack_pointer;
  const uint64_t ticks = event.ticks(shape_.clock);
  const uint32_t period = trace.budget.periods();
  const bool is_new_period = std::exchange(calls.period, period) != period;
  const bool is_ripe = calls.survey_from != 0 && event.kind == EventKind::kEntry &&
                       ticks - calls.survey_from >= kSurveyLength * meter_.longest_ticks;
  if (!is_new_period && !is_ripe && ticks < calls.follow_at) return;
  calls.follow_at = ticks + kFollowedEvery * meter_.longest_ticks;
  if (is_on_only_stack(at)) calls.follow(at, ticks);
  if (!is_new_period && !is_ripe) return;
  end_stack_sample(0);
  const bool may_survey = may_see_all_exits(at);
  const bool begins = may_survey && (Meter::has_been_preempted(calls.preemptions) || is_new_period);
  if (may_survey && !begins) {
    run_session_work([&] { end_survey(event, ticks); });
    calls.surveyed_at = ticks;
  }
  calls.survey_from = begins ? ticks : 0;
  meter_.note_exits_from(begins ? at + 1 : Meter::kNowhere);
}

}  // namespace ftrace
