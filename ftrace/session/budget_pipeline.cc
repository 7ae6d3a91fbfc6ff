// The stubs of a session that has a budget.

#include "ftrace/patch/return_sites.h"
#include "ftrace/session/budgeting.h"
#include "ftrace/session/fast_trace.h"
#include "ftrace/session/tuned_layout.h"

namespace ftrace {

struct BudgetLayout : TunedLayout {
  using Counter = Meter::Counter;

  static constexpr long kMeter = sizeof(Thread) + offsetof(ThreadTrace, meter_);
  static constexpr long kCounters = kMeter + offsetof(Meter, table.counters);
  static constexpr long kCounterCount = kMeter + offsetof(Meter, table.size);
  static constexpr long kStopAt = kMeter + offsetof(Meter, stop_at);
  static constexpr long kExitsBelow = kMeter + offsetof(Meter, exits_below);
  static constexpr long kPassesLeft = kMeter + offsetof(Meter, passes_left);
  static constexpr long kShownLeft = kMeter + offsetof(Meter, shown_left);
  static constexpr long kCounted = kMeter + offsetof(Meter, counted);
  static constexpr long kNearBytes =
      sizeof(Thread) + offsetof(ThreadTrace, calls_.stack.near_bytes_);
  static constexpr long kHomeBottom =
      sizeof(Thread) + offsetof(ThreadTrace, calls_.stack.home_.bottom);
  static constexpr long kCounterShift = 5;
  static constexpr long kHidden = offsetof(Counter, counts.hidden);
  static constexpr long kShown = offsetof(Counter, counts.shown);
  static constexpr long kHidesUntil = offsetof(Counter, hides_until);
  static constexpr long kIsShown = offsetof(Counter, is_shown);

  static_assert(sizeof(Counter) == 1 << kCounterShift);
};

namespace {

using arch::FastResult;

// Where the stubs go on to.
constinit uintptr_t usual_entry = 0;
constinit uintptr_t usual_exit = 0;
constinit uintptr_t usual_brief_exit = 0;
constinit uintptr_t generic_entry = 0;
constinit uintptr_t own_tail = 0;
constinit uintptr_t own_brief_tail = 0;

FastResult sample(uintptr_t at, uintptr_t operand) {
  return with_fast_trace<kSharedKey>(at, [&](ThreadTrace& trace) {
    const auto& function = *reinterpret_cast<const Function*>(operand);
    const uint64_t ticks = Clock::read(trace.shape().clock);
    Meter::Counter& counter = trace.meter().table.counters[function.id];
    if (!counter.is_known || (counter.is_shown && trace.wants_callee_sample(function, ticks)) ||
        (counter.run_length == 0 && ticks >= trace.session().trace().reviews.due_at))
      return FastResult::kUnusual;
    return done_if(!trace.take_sample(counter, function, at, ticks));
  });
}

// Ends the sample. The stub then starts again with the same exit, which no longer stops it. In a
// signal's handler the guard may be taken, and starting again would never end.
FastResult stop(uintptr_t at, uintptr_t /*unused*/) {
  FastResult result = FastResult::kUnusual;
  with_fast_trace<kSharedKey>(at, [&](ThreadTrace& trace) {
    trace.meter().end_sample(at, Clock::read_in_order(trace.shape().clock));
    trace.meter().note_exit(at);
    if (!trace.meter().is_watched(at)) result = FastResult::kDeclined;
    return result;
  });
  return result;
}

FastResult jump(uintptr_t at, uintptr_t target) {
  const bool is_covered = is_end_in_sight(load<uintptr_t>(arch::return_slot(at)), target);
  return with_fast_trace<kSharedKey>(at, [&](ThreadTrace& trace) {
    return done_if(is_covered && trace.stack().try_jump(at, target));
  });
}

constinit uintptr_t exit_again = 0;
constinit uintptr_t brief_exit_again = 0;
constinit uintptr_t usual_landing = 0;
constinit uintptr_t landing_again = 0;

template <EventKind kKind, const uintptr_t* kUsual, const uintptr_t* kAgain>
constexpr arch::Stub* kExit =
    arch::passing_stub<BudgetLayout, kSharedKey, false, kUsual,
                       kFast<kKind, stop, arch::relay_stub<false, kAgain>>, kGeneric<kKind>>;

template <EventKind kKind, const uintptr_t* kOwn>
constexpr arch::Stub* kJump =
    arch::passing_stub<BudgetLayout, kSharedKey, true, kOwn, kGeneric<kKind>, kGeneric<kKind>>;

}  // namespace

// A module tells its blocks of thunks apart by the entry's stub.
void make_generic_for_budget(Stubs& generic) {
  generic_entry = std::exchange(generic.entry, address_of(arch::relay_stub<true, &generic_entry>));
  generic.tail = address_of(kGeneric<EventKind::kTail>);
  generic.brief_tail = address_of(kGeneric<EventKind::kBriefTail>);
}

void put_budget_in_front(Stubs& stubs) {
  using enum EventKind;
  constexpr arch::Stub* kSample = kFast<kEntry, sample, arch::relay_stub<true, &usual_entry>>;
  constexpr arch::Stub* kBrief = kExit<kBriefExit, &usual_brief_exit, &brief_exit_again>;
  usual_entry = std::exchange(
      stubs.entry,
      address_of(
          arch::counting_stub<BudgetLayout, kSharedKey, &usual_entry, kSample, kGeneric<kEntry>>));
  usual_exit =
      std::exchange(stubs.exit, exit_again = address_of(kExit<kReturn, &usual_exit, &exit_again>));
  usual_brief_exit = std::exchange(stubs.brief_exit, brief_exit_again = address_of(kBrief));
  usual_landing = std::exchange(
      stubs.landing, landing_again = address_of(kExit<kLanding, &usual_landing, &landing_again>));
  own_tail = address_of(kFast<kTail, jump>);
  own_brief_tail = address_of(kGeneric<kBriefTail>);
  stubs.tail = address_of(kJump<kTail, &own_tail>);
  stubs.brief_tail = address_of(kJump<kBriefTail, &own_brief_tail>);
  stubs.return_site = address_of(arch::return_site_stub<kBrief>);
}

}  // namespace ftrace
