// Compares the tracer's cost with the budget, and turns sleds off and on as that decides.

#include <ctime>

#include "ftrace/base/host.h"
#include "ftrace/base/seccomp.h"
#include "ftrace/session/budgeting.h"
#include "ftrace/session/thread_trace.h"

namespace ftrace {
namespace {

constexpr uint64_t kGlanceNs = 1'000'000;
// A glance reads every thread's meter, and the kernel every thread's time.
constexpr uint64_t kGlanceNsForThread = 20'000;

// One review may find it unsafe to move windows only because of where a signal has come.
constexpr uint32_t kMostStuckReviews = 3;

// One glance at a session's cost, with the review that may follow.
class Review {
 public:
  Review(Controller& controller, Session& session)
      : controller_(controller),
        session_(session),
        trace_(session.trace()),
        budget_(trace_.budget),
        notes_(trace_.reviews),
        ticks_(trace_.clock.ticks()),
        scale_(trace_.clock.scale(ticks_)) {
    usage_.cpu_ns = cpu_ns();
    usage_.wall_ns = trace_.clock.since_origin_ns(ticks_);
    if (budget_.read_ticks == 0) {
      budget_.read_ticks = trace_.clock.time_reads() / Clock::kTimedReads + 1;
      budget_.ordered_read_ticks =
          trace_.clock.time_reads(Clock::read_in_order) / Clock::kTimedReads;
    }
    // The fast paths are not timed.
    uint64_t call_ticks = Budget::kReadsForCall * budget_.read_ticks;
    for (OutputMask more = session.following_calls(); (more &= more - 1) != 0;) {
      call_ticks += budget_.read_ticks;
    }
    for (ThreadTrace* each = session.first_thread(); each != nullptr; each = each->next) {
      const Meter& meter = each->meter();
      usage_.stack_ticks += meter.stack_sample.ticks;
      usage_.stack_passes += meter.stack_sample.passes;
      usage_.cost_ns += meter.cost_ticks + meter.shown_calls() * call_ticks;
      usage_.passes += meter.passes();
      glance_ns_ += kGlanceNsForThread;
    }
    usage_.cost_ns = ticks_to_ns(usage_.cost_ns, scale_);
  }

  // Returns whether there was a review. The last one has no `event`, and only adds up.
  bool run(const Event* event);

 private:
  uint64_t cpu_ns();
  void add_up_counts();
  void change_levels();
  void tell_of_excess(const char* cause);

  Controller& controller_;
  Session& session_;
  Trace& trace_;
  Budget& budget_;
  ReviewNotes& notes_;
  const uint64_t ticks_;
  const uint64_t scale_;
  Usage usage_ = {};
  uint64_t glance_ns_ = kGlanceNs;
};

// Where a filter refuses the CPU clock, the time goes on by the trace's own.
uint64_t Review::cpu_ns() {
  timespec now = {};
  const uint64_t ticks = trace_.clock.ticks();
  const uint64_t elapsed = ticks - std::exchange(notes_.cpu_read_at, ticks);
  const sys::OptionalWork work;
  if (work && sys::call(SYS_clock_gettime, CLOCK_PROCESS_CPUTIME_ID, &now) == 0) {
    return notes_.cpu_read_ns = now.tv_sec * 1'000'000'000 + now.tv_nsec;
  }
  return notes_.cpu_read_ns += ticks_to_ns(elapsed, scale_);
}

void Review::add_up_counts() {
  for (Gauge* gauge = budget_.first(); gauge != nullptr; gauge = gauge->next) {
    Counts sum = {};
    if (gauge->next != nullptr) {
      for (size_t at = 0; at < offsetof(Gauge, timing); at += 64)
        __builtin_prefetch(reinterpret_cast<char*>(gauge->next) + at);
    }
    for (ThreadTrace* each = session_.first_thread(); each != nullptr; each = each->next) {
      Meter::Counter* counter = each->meter().find(gauge->entry.function);
      if (counter == nullptr || counter->calls() == 0) continue;
      sum.hidden += counter->counts.hidden;
      sum.shown += counter->counts.shown;
      sum.samples += counter->counts.samples;
      sum.timed += counter->counts.timed;
      sum.ticks += counter->counts.ticks;
      gauge->has_callees |= counter->has_callees;
      sum.brief_ticks += counter->counts.brief_ticks;
    }
    gauge->counts = sum;
    gauge->is_open = false;
  }
  for (ThreadTrace* each = session_.first_thread(); each != nullptr; each = each->next) {
    for_near_calls(each->stack().top(), kFarCalls, [&](const Frame& frame) {
      if (Gauge* gauge = gauge_of(trace_, frame)) gauge->is_open = true;
    });
  }
}

void Review::tell_of_excess(const char* cause) {
  if (!std::exchange(notes_.has_told_of_excess, true))
    Notice(&trace_.console) << "--ftrace-budget may not be kept, since " << cause;
}

// The threads learn that a function's sleds are off before they are, and that they are on
// afterwards.
void Review::change_levels() {
  const sys::OptionalWork work;
  const bool is_safe = work && !notes_.has_failed_to_patch && controller_.may_repatch();
  const bool may_patch = is_safe && (plan_hooks == nullptr || plan_hooks->resting.begin_review());
  notes_.stuck_reviews = is_safe && !may_patch ? notes_.stuck_reviews + 1 : 0;
  budget_.has_fibers = trace_.fibers.has_had_any();
  const bool has_changes = budget_.decide(ticks_, may_patch);
  for (Gauge* gauge = budget_.first(); gauge != nullptr; gauge = gauge->next) {
    if (gauge->is_off) gauge->on_since = Gauge::kOff;
    const bool has_new_level = gauge->is_dropped() != gauge->is_said_to_be_dropped;
    const std::optional<uint32_t> calls = budget_.calls_before_timing(*gauge);
    if (!has_new_level && !calls) continue;
    for (ThreadTrace* each = session_.first_thread(); each != nullptr; each = each->next) {
      Meter::Counter* counter = each->meter().find(gauge->entry.function);
      if (counter == nullptr || !counter->is_known) continue;
      if (has_new_level) counter->forget_level();
      if (calls) counter->sample_within(*calls);
    }
  }
  trace_.fibers.has_dropped_calls = budget_.has_dropped();
  if (!is_safe && budget_.has_dropped())
    tell_of_excess("a filter or writable code makes it unsafe to patch");
  if (notes_.stuck_reviews == kMostStuckReviews) {
    tell_of_excess(
        "writable code, or a thread or a signal's handler that the libc has not set up, makes it "
        "unsafe to patch");
  }
  for (ThreadTrace* each = session_.first_thread(); each != nullptr; each = each->next) {
    uint64_t never = 0;
    if (has_changes && !budget_.is_in_spell())
      each->meter().unwatched_since.compare_exchange_strong(never, ticks_);
  }
  if (may_patch) keep_ends_in_sight(controller_, session_);
  if (may_patch && has_changes && controller_.repatch(budget_) != 0) {
    notes_.has_failed_to_patch = true;
    return budget_.call_off_spell();
  }
  if (may_patch && plan_hooks != nullptr) budget_.keeps_detours = plan_hooks->resting.end_review();
  if (!has_changes) return;
  const uint64_t now = trace_.clock.ticks();
  for (Gauge* gauge = budget_.first(); gauge != nullptr; gauge = gauge->next) {
    if (!gauge->is_off && gauge->on_since == Gauge::kOff) gauge->on_since = now;
  }
}

bool Review::run(const Event* event) {
  const bool is_last = event == nullptr;
  usage_.is_at_steady_entry = !is_last && is_steady_entry(trace_, *event);
  const bool has_forked = std::exchange(notes_.epoch, process_epoch()) != process_epoch();
  const bool begins = std::exchange(notes_.run, trace_.state.run) != trace_.state.run || has_forked;
  const bool is_due = begins || is_last || has_new_fibers(trace_) || budget_.is_review_due(usage_);
  if (is_due) {
    add_up_counts();
    if (begins) {
      budget_.begin(usage_, ticks_, has_forked);
      // A small budget is soon used up.
      glance_ns_ = std::min(glance_ns_, ticks_to_ns(10 * kGlanceNs, budget_.share));
    } else {
      budget_.account(usage_, scale_);
      for (ThreadTrace* each = session_.first_thread(); each != nullptr; each = each->next)
        each->meter().costs = budget_.costs();
      if (!is_last) change_levels();
      if (is_last && budget_.is_far_exceeded()) {
        tell_of_excess(
            budget_.has_fibers ? "it drops nothing in a program that has fibers"
            : budget_.keeps_detours
                ? "code that was not rebuilt cannot be put back as it "
                  "was beside a thread or a handler that the runtime has not seen, or with no /proc"
                : "what it cannot drop costs more");
      }
    }
    session_.outputs().get<RecordOutput>().record_budget();
    const uint64_t wall_ns = ticks_to_ns(trace_.clock.ticks() - ticks_, scale_);
    const uint64_t now_ns = cpu_ns();
    budget_.resume(now_ns, std::min(wall_ns, now_ns - usage_.cpu_ns));
  }
  const uint64_t pause_ns = budget_.is_in_spell()
                                ? budget_.spell_ns() / (is_due ? 1 : 4)
                                : glance_ns_ * (budget_.has_resting() && !is_due ? 3 : 1);
  notes_.due_at = trace_.clock.ticks() + ns_to_ticks(pause_ns, scale_);
  return is_due;
}

}  // namespace

void settle_budget(Controller& controller, Session& session) {
  if (session.trace().budget.share != 0 && session.trace().state.is_running)
    Review(controller, session).run(nullptr);
}

// The markers go out with no lock held, since the log may have to wait for its reader.
void ThreadTrace::review_budget(Event& event) {
  Trace& trace = session_.trace();
  const uint64_t ticks = event.ticks(shape_.clock);
  measure_waits(event);
  run_session_work([&] {
    {
      Controller controller;
      if (!trace.state.is_running || !Review(controller, session_).run(&event)) return;
    }
    meter_.forget_sample();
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
  Meter::has_been_preempted(meter_.preemptions);
  meter_.hidden_calls.skip(Clock::read(shape_.clock) - ticks);
  if (calls_.waits.is_on()) report_pause(event);
}

}  // namespace ftrace
