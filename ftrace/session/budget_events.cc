// The generic path of a session that has a budget.

#include "ftrace/session/budgeting.h"
#include "ftrace/session/thread_trace.h"

namespace ftrace {
namespace {

// If a thread has taken on a review and never ends it, another does after this.
constexpr uint64_t kReviewTicks = 1 << 28;
// A review waits this many times Meter::kLongestNs for a steady entry.
constexpr uint64_t kPatience = 160;
// An event that costs more than this part of that has paid for other work, such as a flush.
constexpr uint64_t kOwnCostDivisor = 128;

// A compiler puts a .part piece near the function that it was split from.
Gauge* head_of(const Trace& trace, const Function& part) {
  const std::span<Function*> all = part.module->functions;
  const size_t index = part.module->index_of(part);
  for (size_t step = 2; step < 2 * all.size(); step++) {
    const size_t i = step % 2 == 0 ? index + step / 2 : index - step / 2;
    if (i < all.size() && !all[i]->is_part && all[i]->symbol_hash == part.symbol_hash &&
        all[i]->first_name() == part.first_name()) {
      return trace.probes.of(*all[i]).gauge;
    }
  }
  return nullptr;
}

// Notes whether this entry of a piece continues a call of its function's head. If not, the caller
// has a copy of the head inlined. If the call instruction leads to some other function, that one
// has most likely jumped to the piece.
void sample_piece(const Trace& trace, const Function& part, uintptr_t at) {
  Gauge* gauge = trace.probes.of(part).gauge;
  if (gauge == nullptr || gauge->head == nullptr) return;
  const uintptr_t call = load<uintptr_t>(arch::return_slot(at)) - kSledBytes;
  const Module& module = *part.module;
  const Function* source = !module.image.code_from(call).empty()
                               ? module.function_at(direct_call_target(call))
                               : nullptr;
  if (source == &part) source = module.function_up_to(call);
  const bool continues =
      source == nullptr || (source != &part && source->symbol_hash == part.symbol_hash);
  (continues ? gauge->continuing_samples : gauge->own_samples)++;
}

}  // namespace

// A call whose exit sled has been a NOP may be over, and nothing would show it. So it is ended at
// `ticks`, when it was last known to be open. One further out is open while its callee is, so that
// callee's exit is watched.
void ThreadTrace::abandon_unwatched_calls(uint64_t ticks, bool rescans) {
  const Trace& trace = session_.trace();
  const auto is_unwatched = [&](const Frame& call) {
    const Gauge* gauge = gauge_of(trace, call);
    return gauge != nullptr && gauge->on_since.load(std::memory_order_relaxed) > ticks;
  };
  const Frame* top = nullptr;
  while (is_unwatched(*(top = stack().top()))) {
    Event event = {EventKind::kAbandon, {top->stack_pointer, false}};
    event.reading(shape_.clock) = ticks;
    gauge_of(trace, *top)->known_until = ticks;
    const uintptr_t target = top->tail_target & ~Frame::kRelayed;
    track(event);
    // A call that had jumped to it now waits for that call's own target.
    if (target != 0) stack().try_jump(event.at.stack_pointer, target);
  }
  // Nothing has changed below the watched call, unless the thread has changed stacks.
  if (!rescans && !trace.fibers.has_had_any()) return;
  const size_t most = std::min(stack().depth(), kNearCalls);
  size_t i = 1;
  for (; i < most && !is_unwatched(top[-1]); i++) top--;
  meter_.watch(i < most || most == kNearCalls ? top->stack_pointer : Meter::kNowhere);
}

bool ThreadTrace::take_sample(Meter::Counter& counter, const Function& function, uintptr_t at,
                              uint64_t ticks) {
  meter_.count_sample(counter, ticks);
  if (function.is_part && at != 0) sample_piece(session_.trace(), function, at);
  const bool is_shown = counter.is_shown;
  const bool goes_first =
      is_shown && meter_.callee_sample.to_skip == 0 && wants_callee_sample(function, ticks);
  if (at != 0 && (goes_first || meter_.may_begin_sample(counter, at, ticks))) {
    bool is_inner = false;
    if (!is_shown) {
      for_near_calls(stack().top(), kNearCalls,
                     [&](const Frame& call) { is_inner |= call.function == &function; });
    }
    meter_.begin_sample(counter, at, is_inner, Clock::read_in_order(shape_.clock));
  } else if (is_shown) {
    meter_.try_next_call(counter);
  }
  meter_.counted = is_shown ? &function : nullptr;
  return is_shown;
}

// Counts an entry, unless a stub has. Returns whether the call is to be traced.
bool ThreadTrace::counts_entry(Event& event) {
  Trace& trace = session_.trace();
  const Function& function = *event.function();
  const Probe& probe = trace.probes.of(function);
  if (event.at.enters_signal_handler && probe.gauge != nullptr) probe.gauge->is_root = true;
  if (std::exchange(meter_.counted, nullptr) == &function) return true;
  Meter::Counter* counter = meter_.make(function.id, trace.budget.last_id);
  if (counter == nullptr || probe.gauge == nullptr || !is_traced(probe, event)) return true;
  if (Meter::hide(*counter)) return false;
  if (function.is_part && !probe.gauge->is_listed) probe.gauge->head = head_of(trace, function);
  trace.budget.list(*probe.gauge, function);
  const bool is_first = !std::exchange(counter->is_known, true);
  counter->is_shown = !probe.gauge->is_dropped();
  if (counter->is_shown && !is_first && meter_.shown_left-- > 0) {
    counter->counts.shown++;
    return true;
  }
  const bool is_shown =
      take_sample(*counter, function, event.at.is_current ? event.at.stack_pointer : 0,
                  event.ticks(shape_.clock));
  meter_.counted = nullptr;
  return is_shown;
}

// Where the steady calls are few, a period that begins and ends at one holds a whole number of
// them.
bool ThreadTrace::takes_review(const Event& event, uint64_t ticks) {
  Trace& trace = session_.trace();
  uint64_t due_at = trace.reviews.due_at.load(std::memory_order_relaxed);
  if (has_new_fibers(trace)) return true;
  if (ticks < due_at) return false;
  if (trace.budget.has_few_steady_calls() && !is_steady_entry(trace, event) &&
      ticks - due_at < kPatience * meter_.longest_ticks) {
    meter_.hasten_sample();
    if (std::exchange(meter_.hastened_for, due_at) == due_at) return false;
    for (const Gauge* gauge = trace.budget.first(); gauge != nullptr; gauge = gauge->next) {
      Meter::Counter* counter = meter_.find(gauge->entry.function);
      if (counter != nullptr && gauge->level == Level::kCounted) counter->hasten_sample();
    }
    return false;
  }
  return trace.reviews.due_at.compare_exchange_strong(due_at, ticks + kReviewTicks);
}

bool ThreadTrace::handle_within_budget(Event& event) {
  const Trace& trace = session_.trace();
  const uintptr_t at = event.at.stack_pointer;
  uint64_t start = event.ticks(shape_.clock);
  const uint64_t unwatched_since = meter_.unwatched_since.exchange(0);
  if (unwatched_since != 0) meter_.forget_sample();
  const bool is_exit = event.kind == EventKind::kReturn || event.kind == EventKind::kBriefExit;
  if (is_exit && event.at.is_current) meter_.end_sample(at, start);
  if (event.at.is_current) meter_.note_exit(at);
  const bool is_watched = meter_.is_watched(at);
  if (unwatched_since != 0 || is_watched)
    abandon_unwatched_calls(unwatched_since != 0 ? unwatched_since : start, true);

  // The traced call that the event belongs to.
  const Frame& top = *stack().top();
  Gauge* payer = top.stack_pointer == at ? gauge_of(trace, top) : nullptr;
  const bool may_patch = event.at.is_current && event.at.registers != nullptr &&
                         !calls_.is_vfork_child && CriticalSection::at(at) == nullptr;
  // A call begins after the review, and ends before it.
  const bool is_entry = event.kind == EventKind::kEntry;
  bool is_sound = is_entry || event.kind == EventKind::kNone || handle_any(event);
  if (may_patch) survey_hidden_calls(event);
  if (may_patch && takes_review(event, start)) {
    // The call belongs to the next period, even if a stub has counted it already.
    if (is_entry && std::exchange(meter_.counted, nullptr) == event.function())
      meter_.find(event.function()->id)->counts.shown--;
    review_budget(event);
    meter_.unwatched_since = 0;
    abandon_unwatched_calls(event.ticks(shape_.clock), true);
    start = Clock::read(shape_.clock);
    if (calls_.guard->deferred().empty()) event.reading(shape_.clock) = start;
    survey_hidden_calls(event);
  }
  if (is_entry) payer = nullptr;
  if (is_entry && counts_entry(event)) {
    is_sound = handle_any(event);
    payer = trace.probes.of(*event.function()).gauge;
  }
  abandon_unwatched_calls(event.ticks(shape_.clock), is_watched);
  // This entry may be the first in any fiber, and the next ones must not be hidden.
  if (may_patch && has_new_fibers(trace)) review_budget(event);
  if (may_patch) {
    const bool is_look = event.kind == EventKind::kNone && meter_.takes_look();
    if (is_look && !trace.budget.is_in_spell()) turn_hot_sled_off(event);
    see_to_jump();
    sample_stack(event, is_look, start);
    if (is_entry) sample_callee(event, start);
  }
  if (!event.at.is_current) return is_sound;
  // Getting here and back takes about as long as three readings of the clock.
  const uint64_t end = Clock::read(shape_.clock) + trace.budget.read_ticks;
  const uint64_t cost = end - start + 2 * trace.budget.read_ticks;
  meter_.end_event(cost, end);
  if (payer != nullptr) payer->slow_ticks += std::min(cost, meter_.longest_ticks / kOwnCostDivisor);
  return is_sound;
}

}  // namespace ftrace
