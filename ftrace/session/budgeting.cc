#include "ftrace/session/budgeting.h"

#include <ctime>

#include "ftrace/base/host.h"
#include "ftrace/base/seccomp.h"
#include "ftrace/patch/return_sites.h"
#include "ftrace/session/thread_trace.h"

namespace ftrace {
namespace {

constexpr uint64_t kGlanceNs = 1'000'000;
// A glance reads every thread's meter, and the kernel every thread's time.
constexpr uint64_t kGlanceNsForThread = 20'000;
// If a thread has taken on a review and never ends it, another does after this.
constexpr uint64_t kReviewTicks = 1 << 28;
// This many calls of each thread are looked at, from the innermost.
constexpr size_t kNearCalls = 32;

Gauge* gauge_of(const Trace& trace, const Frame& frame) {
  return trace.probes.of(*frame.function).gauge;
}

// Below the base frame there are zeros. So this is safe on another thread's stack as that changes.
template <typename Visit>
void for_near_calls(const Frame* top, Visit visit) {
  for (size_t i = 0; i < kNearCalls && top->stack_pointer != 0; i++) visit(*top--);
}

// One glance at a session's cost, with the review that may follow.
class Review {
 public:
  Review(Controller& controller, Session& session)
      : controller_(controller),
        session_(session),
        trace_(session.trace()),
        budget_(trace_.budget),
        ticks_(trace_.clock.ticks()),
        scale_(trace_.clock.scale(ticks_)) {
    usage_.cpu_ns = cpu_ns();
    usage_.wall_ns = trace_.clock.since_origin_ns(ticks_);
    if (budget_.read_ticks == 0)
      budget_.read_ticks = trace_.clock.time_reads() / Clock::kTimedReads + 1;
    // The fast paths cost little more than their readings of the clock, and are not timed.
    uint64_t call_ticks = 3 * budget_.read_ticks;
    for (OutputMask more = session.following_calls(); (more &= more - 1) != 0;) {
      call_ticks += budget_.read_ticks;
    }
    for (ThreadTrace* each = session.first_thread(); each != nullptr; each = each->next) {
      const Meter& meter = each->meter();
      usage_.cost_ns += meter.cost_ticks + meter.shown_calls() * call_ticks;
      usage_.passes += meter.passes();
      glance_ns_ += kGlanceNsForThread;
    }
    usage_.cost_ns = ticks_to_ns(usage_.cost_ns, scale_);
  }

  // Returns whether there was a review. The last one only adds up. `at` is the thread's place.
  bool run(bool is_last, uintptr_t at);

 private:
  uint64_t cpu_ns();
  void add_up_counts();
  void change_levels(uintptr_t at);

  Controller& controller_;
  Session& session_;
  Trace& trace_;
  Budget& budget_;
  const uint64_t ticks_;
  const uint64_t scale_;
  Usage usage_ = {};
  uint64_t glance_ns_ = kGlanceNs;
};

// Where a filter refuses the CPU clock, the time goes on by the trace's own.
uint64_t Review::cpu_ns() {
  timespec now = {};
  const uint64_t ticks = trace_.clock.ticks();
  const uint64_t elapsed = ticks - std::exchange(budget_.cpu_read_at, ticks);
  const sys::OptionalWork work;
  if (work && sys::call(SYS_clock_gettime, CLOCK_PROCESS_CPUTIME_ID, &now) == 0) {
    return budget_.cpu_read_ns = now.tv_sec * 1'000'000'000 + now.tv_nsec;
  }
  return budget_.cpu_read_ns += ticks_to_ns(elapsed, scale_);
}

void Review::add_up_counts() {
  for (Gauge* gauge = budget_.first(); gauge != nullptr; gauge = gauge->next) {
    Counts sum = {};
    for (ThreadTrace* each = session_.first_thread(); each != nullptr; each = each->next) {
      Meter::Counter* counter = each->meter().find(gauge->entry.function);
      if (counter == nullptr || counter->calls() == 0) continue;
      sum.hidden += counter->counts.hidden;
      sum.shown += counter->counts.shown;
      sum.samples += counter->counts.samples;
      sum.timed += counter->counts.timed;
      sum.ticks += counter->counts.ticks;
    }
    gauge->counts = sum;
    gauge->is_open = false;
  }
  for (ThreadTrace* each = session_.first_thread(); each != nullptr; each = each->next) {
    for_near_calls(each->stack().top(), [&](const Frame& frame) {
      if (Gauge* gauge = gauge_of(trace_, frame)) gauge->is_open = true;
    });
  }
}

// The threads learn that a function's sleds are off before they are, and that they are on
// afterwards.
void Review::change_levels(uintptr_t at) {
  const sys::OptionalWork work;
  const bool may_patch = work && !budget_.has_failed_to_patch && controller_.may_repatch(at);
  const bool has_changes = budget_.decide(ticks_, may_patch);
  bool has_dropped = false;
  for (Gauge* gauge = budget_.first(); gauge != nullptr; gauge = gauge->next) {
    has_dropped |= gauge->is_dropped();
    if (gauge->is_off) {
      gauge->on_since = Gauge::kOff;
      uintptr_t address = gauge->function->address;
      known_slot(address).compare_exchange_strong(address, 0);
    }
    if (gauge->is_dropped() == gauge->is_said_to_be_dropped) continue;
    for (ThreadTrace* each = session_.first_thread(); each != nullptr; each = each->next) {
      Meter::Counter* counter = each->meter().find(gauge->entry.function);
      if (counter != nullptr && counter->is_known) counter->forget_level();
    }
  }
  if (!may_patch && has_dropped && !std::exchange(budget_.has_told_of_no_patching, true))
    Notice(&trace_.console) << "--ftrace-budget may not be kept, since it is not safe to patch";
  if (!has_changes) return;
  for (ThreadTrace* each = session_.first_thread(); each != nullptr; each = each->next) {
    uint64_t never = 0;
    if (!budget_.is_in_spell())
      each->meter().unwatched_since.compare_exchange_strong(never, ticks_);
  }
  if (may_patch && controller_.repatch(budget_) != 0) {
    budget_.has_failed_to_patch = true;
    return budget_.call_off_spell();
  }
  const uint64_t now = trace_.clock.ticks();
  for (Gauge* gauge = budget_.first(); gauge != nullptr; gauge = gauge->next) {
    if (!gauge->is_off && gauge->on_since == Gauge::kOff) gauge->on_since = now;
  }
}

bool Review::run(bool is_last, uintptr_t at) {
  const bool has_forked = std::exchange(budget_.epoch, process_epoch()) != process_epoch();
  const bool begins =
      std::exchange(budget_.run, trace_.state.run) != trace_.state.run || has_forked;
  const bool is_due = begins || is_last || budget_.is_review_due(usage_);
  if (is_due) {
    add_up_counts();
    if (begins) {
      budget_.begin(usage_, ticks_, has_forked);
      // A small budget is soon used up.
      glance_ns_ = std::min(glance_ns_, ticks_to_ns(10 * kGlanceNs, budget_.share));
    } else {
      budget_.account(usage_, scale_);
      if (!is_last) change_levels(at);
    }
    session_.outputs().get<RecordOutput>().record_budget();
    const uint64_t wall_ns = ticks_to_ns(trace_.clock.ticks() - ticks_, scale_);
    const uint64_t now_ns = cpu_ns();
    budget_.resume(now_ns, std::min(wall_ns, now_ns - usage_.cpu_ns));
  }
  const uint64_t pause_ns = budget_.is_in_spell()
                                ? Budget::kSpellNs
                                : glance_ns_ * (budget_.has_resting() && !is_due ? 3 : 1);
  budget_.due_at = trace_.clock.ticks() + ns_to_ticks(pause_ns, scale_);
  return is_due;
}

}  // namespace

// A memory tester that overwrites it only makes some addresses unknown.
[[gnu::section(".bss.anonymous")]] constinit uintptr_t known_sleds[2048];

void settle_budget(Controller& controller, Session& session) {
  if (session.trace().budget.share != 0 && session.trace().state.is_running)
    Review(controller, session).run(true, 0);
}

// A thread notes its jump before it asks whether the site is on, and one that turns a site off
// looks at the jumps afterwards. So one of the two sees the need.
void ThreadTrace::set_site(uintptr_t site, bool is_on, uintptr_t at) {
  run_session_work([&] {
    Controller controller;
    const sys::OptionalWork work;
    if (!is_on) {
      if (work) controller.set_return_site(site, false, at);
      for (ThreadTrace* each = session_.first_thread(); each != nullptr; each = each->next) {
        for_near_calls(each->stack().top(), [&](const Frame& call) {
          is_on |= call.tail_target != 0 && call.return_address == site;
        });
      }
      if (!is_on) return;
    }
    AwaitedSites::add(site, kAnyTarget);
    if (work) controller.set_return_site(site, true, at);
    known_slot(site) = site;
  });
}

// Most of the passes through a hot return site end no call, so it is turned off until one has to.
void ThreadTrace::tend_sites(const Event& event) {
  const uintptr_t at = event.at.stack_pointer;
  if (event.kind == EventKind::kNone && meter_.takes_look() &&
      !session_.trace().budget.is_in_spell()) {
    const uintptr_t from = event.at.registers->return_address();
    uintptr_t site = in_own_function(from);
    if (site == from) site = is_return_site_on(from - kSledBytes) ? from - kSledBytes : 0;
    if (uintptr_t known = site; site != 0 && !known_slot(site).compare_exchange_strong(known, 0))
      set_site(site, false, at);
  }
  const Frame& top = *stack().top();
  if (top.tail_target == 0 || is_known_to_be_on(top.return_address)) return;
  const Function* target = Controller::function_around(top.tail_target);
  const Gauge* gauge = target != nullptr ? session_.trace().probes.of(*target).gauge : nullptr;
  if (gauge == nullptr || gauge->level == Level::kResting) {
    set_site(top.return_address, true, at);
  } else {
    known_slot(top.tail_target) = top.tail_target;
  }
}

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
    track(event);
  }
  // Nothing has changed below the watched call, unless the thread has changed stacks.
  if (!rescans && !trace.fibers.has_had_any()) return;
  const size_t most = std::min(stack().depth(), kNearCalls);
  size_t i = 1;
  for (; i < most && !is_unwatched(top[-1]); i++) top--;
  meter_.watch(i < most || most == kNearCalls ? top->stack_pointer : Meter::kNowhere);
}

// The markers go out with no lock held, since the log may have to wait for its reader.
void ThreadTrace::review_budget(Event& event) {
  Trace& trace = session_.trace();
  const uint64_t ticks = event.ticks(shape_.clock);
  measure_waits(event);
  run_session_work([&] {
    {
      Controller controller;
      if (!trace.state.is_running ||
          !Review(controller, session_).run(false, event.at.stack_pointer))
        return;
    }
    for (Gauge* gauge = trace.budget.first(); gauge != nullptr; gauge = gauge->next) {
      const bool is_dropped = gauge->is_dropped();
      if (std::exchange(gauge->is_said_to_be_dropped, is_dropped) == is_dropped) continue;
      // A marker's payload begins with the length of its name.
      char payload[kMaxNameBytes];
      Text name({payload + sizeof(uint16_t), std::end(payload)});
      name << recording::kBudgetMarker << (is_dropped ? recording::kDrops : recording::kGivesBack)
           << trace.name_of(*gauge->function);
      store(payload, static_cast<uint16_t>(name.view().size()));
      tell_writers({EventKind::kMarker,
                    stack().shown(),
                    ticks,
                    stack().top()->stack_bytes,
                    {payload, name.view().end()}});
    }
  });
  meter_.has_been_preempted();
  if (calls_.waits.is_on()) report_pause(event);
}

bool ThreadTrace::take_sample(Meter::Counter& counter, const Function& function, uintptr_t at,
                              uint64_t ticks) {
  meter_.count_sample(counter, ticks);
  if (at != 0 && meter_.may_begin_sample(at, ticks)) {
    bool is_inner = false;
    if (!counter.is_shown) {
      for_near_calls(stack().top(),
                     [&](const Frame& call) { is_inner |= call.function == &function; });
    }
    meter_.begin_sample(counter, at, is_inner, Clock::read(shape_.clock));
  }
  meter_.counted = counter.is_shown ? &function : nullptr;
  return counter.is_shown;
}

// Counts an entry, unless a stub has. Returns whether the call is to be traced.
bool ThreadTrace::counts_entry(Event& event) {
  Trace& trace = session_.trace();
  const Function& function = *event.function();
  const Probe& probe = trace.probes.of(function);
  if (std::exchange(meter_.counted, nullptr) == &function) return true;
  Meter::Counter* counter = meter_.make(function.id, trace.budget.last_id);
  if (counter == nullptr || probe.gauge == nullptr || !is_traced(probe, event)) return true;
  if (Meter::hide(*counter)) return false;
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

// The generic path of a session that has a budget.
bool ThreadTrace::handle_within_budget(Event& event) {
  Budget& budget = session_.trace().budget;
  const uintptr_t at = event.at.stack_pointer;
  uint64_t start = event.ticks(shape_.clock);
  const bool is_exit = event.kind == EventKind::kReturn || event.kind == EventKind::kBriefExit;
  if (is_exit && event.at.is_current) meter_.end_sample(at, start);
  const bool is_watched = meter_.is_watched(at);
  if (const uint64_t since = meter_.unwatched_since.exchange(0); since != 0 || is_watched)
    abandon_unwatched_calls(since != 0 ? since : start, true);

  const bool may_patch = event.at.is_current && event.at.registers != nullptr &&
                         !calls_.is_vfork_child && CriticalSection::at(at) == nullptr;
  const auto is_due = [&] {
    uint64_t due_at = budget.due_at.load(std::memory_order_relaxed);
    return may_patch && start >= due_at &&
           budget.due_at.compare_exchange_strong(due_at, start + kReviewTicks);
  };
  // A call begins after the review, and ends before it.
  const bool is_entry = event.kind == EventKind::kEntry;
  bool is_sound = is_entry || event.kind == EventKind::kNone || handle_any(event);
  if (is_due()) {
    review_budget(event);
    meter_.unwatched_since = 0;
    abandon_unwatched_calls(event.ticks(shape_.clock), true);
    start = Clock::read(shape_.clock);
    if (calls_.guard->deferred().empty()) event.reading(shape_.clock) = start;
  }
  if (is_entry && counts_entry(event)) {
    is_sound = handle_any(event);
    Gauge* gauge = session_.trace().probes.of(*event.function()).gauge;
    if (gauge != nullptr && event.function()->is_part)
      gauge->is_piece = stack().top()->function != event.function();
  }
  abandon_unwatched_calls(event.ticks(shape_.clock), is_watched);
  if (may_patch) tend_sites(event);
  // Getting here and back takes about as long as three readings of the clock.
  if (event.at.is_current) {
    meter_.cost_ticks +=
        std::min(Clock::read(shape_.clock) - start, meter_.longest_ticks) + 3 * budget.read_ticks;
  }
  return is_sound;
}

}  // namespace ftrace
