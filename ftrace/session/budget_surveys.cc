// Finds the calls that budget/hidden_calls.h describes.

#include "ftrace/calls/unwinder.h"
#include "ftrace/session/controller.h"
#include "ftrace/session/thread_trace.h"

namespace ftrace {
namespace {

// These two are in multiples of Meter::kLongestNs.
constexpr uint64_t kSurveyLength = 8;
constexpr uint64_t kFollowedEvery = 4;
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

// The tables of a module that is not traced are not at hand. The walk then goes on from the next
// call that is traced.
void ThreadTrace::end_survey(const Event& event, uint64_t ticks) {
  const Frames open = stack().frames();
  if (open.size() > kMostSteps) return;
  const Trace& trace = session_.trace();
  meter_.hidden_calls.forget_below(arch::return_slot(meter_.exits_below));
  Unwinder unwinder(*event.function(), event.at, arch::return_slot(event.at.stack_pointer));
  const Module* module = event.function()->module;
  size_t above = open.size();  // The traced calls that the walk has yet to pass.
  for (size_t steps = 0; steps < kMostSteps && module != nullptr; steps++) {
    if (!unwinder.step()) {
      if (above == 0) return;
      unwinder.slot = open[--above].return_slot();
      unwinder.saved = unwinder.frame_pointer = 0;
      continue;
    }
    while (above != 0 && open[above - 1].return_slot() <= unwinder.slot) above--;
    const Function* function = caller_at(unwinder.return_address, *module);
    Gauge* gauge = function != nullptr ? trace.probes.of(*function).gauge : nullptr;
    if (function != nullptr) module = function->module;
    if (gauge == nullptr || gauge->entry.drops == 0 || gauge->mostly_continues() ||
        unwinder.slot < arch::return_slot(meter_.exits_below) ||
        unwinder.slot >= stack().home().top ||
        std::ranges::find(open, function, &Frame::function) != open.end()) {
      continue;
    }
    const uint64_t since = std::max({above != 0 ? open[above - 1].start_ticks : 0,
                                     meter_.hidden_calls.surveyed_at, gauge->known_until.load()});
    meter_.hidden_calls.add(*gauge, unwinder.slot, since, ticks);
  }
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
  const bool is_at_home = !trace.fibers.has_had_any() &&
                          StackRange{stack().home().bottom, stack().home().top}.holds(at);
  if (is_at_home) calls.follow(at, ticks);
  if (!is_new_period && !is_ripe) return;
  const bool may_survey = is_at_home && trace.budget.has_dropped() &&
                          (trace.budget.is_in_spell() || !trace.budget.has_resting());
  const bool begins = may_survey && (Meter::has_been_preempted(calls.preemptions) || is_new_period);
  if (may_survey && !begins) {
    run_session_work([&] { end_survey(event, ticks); });
    calls.surveyed_at = ticks;
  }
  calls.survey_from = begins ? ticks : 0;
  meter_.note_exits_from(begins ? at + 1 : Meter::kNowhere);
}

}  // namespace ftrace
