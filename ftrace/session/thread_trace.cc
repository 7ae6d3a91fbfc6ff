#include "ftrace/session/thread_trace.h"

#include <new>
#include <type_traits>
#include <utility>

#include "ftrace/base/host.h"
#include "ftrace/format/call_values.h"
#include "ftrace/session/plan_hooks.h"
#include "ftrace/syscalls/functions.h"

namespace ftrace {

// Passes the call stack's changes on to the writers.
class ThreadTrace::Tracker final : public CallObserver {
 public:
  Tracker(ThreadTrace& trace, Event& event) : trace_(trace), stack_(trace.stack()), event_(event) {
    ticks = event.ticks(trace.shape_.clock);
  }

  void opened(const Fiber* resumed) override {
    Frame& frame = *stack_.top();
    const Trace& trace = trace_.session_.trace();
    const bool is_resumed = resumed != nullptr;
    // A forked child counts only its own time in the calls that it inherits.
    const bool goes_on = is_resumed && frame.start_ticks > trace.fibers.forked_at &&
                         resumed->epoch == process_epoch();
    const bool has_failed_test =
        is_resumed ? frame.start_ticks == Frame::kFailedTest : !trace_.has_passed_test_;
    if (!goes_on) frame.start_ticks = ticks;
    const Probe& probe = trace.probes.of(*frame.function);
    if (trace_.root_depth_ == 0 && probe.opens_scope) {
      if (has_failed_test && probe.values != nullptr && probe.values->condition != nullptr) {
        frame.start_ticks = Frame::kFailedTest;
      } else {
        trace_.set_scope(stack_.depth(), probe.only_opens_scope);
      }
    }
    if (!shows_top()) return;
    Call call = top_call(!is_resumed);
    call.data = trace_.entry_data_;
    if (goes_on) call.parked_at = resumed->parked_at;
    trace_.writers_.for_each(trace_.shape_.outputs,
                             [&](auto& writer) { writer.enter(call, is_resumed); });
  }

  void resumed() override {
    trace_.awaited_depth_ = kUnknownDepth;
    trace_.writers_.for_each(trace_.shape_.outputs,
                             [&](auto& writer) { writer.resumed(stack_.shown(), ticks); });
  }

  void closing(Closing why) override {
    const bool has_returned = why == Closing::kReturned;
    const bool is_hidden = !shows_top();
    const bool is_own_return =
        event_.kind == EventKind::kReturn && stack_.top()->stack_pointer == event_.at.stack_pointer;
    Call call =
        top_call(has_returned && (is_own_return || event_.kind == EventKind::kAfterSystemCall));
    call.closing = why;
    may_have_returned_ &= has_returned || (why == Closing::kUnwound && call.frame.tail_target != 0);
    if (trace_.root_depth_ == stack_.depth()) trace_.set_scope(0);
    const Probe& probe = trace_.session_.trace().probes.of(*call.frame.function);
    if (is_hidden) return;
    if (has_returned && probe.wants_result() &&
        call.frame.stack_pointer == event_.at.stack_pointer &&
        (is_own_return || is_at_return_site_of(call.frame))) {
      call.data = trace_.data_of(*call.frame.function, probe.values->exit, event_.at);
    }
    if (!has_returned && may_have_returned_ && probe.wants_result()) {
      static constexpr auto kUnknown = kUnknownDatum;
      call.data = bytes_of(kUnknown);
    }
    trace_.writers_.for_each(trace_.shape_.outputs,
                             [&](auto& writer) { writer.leave(call, has_returned); });
  }

  void guessed() override {
    // A marker's payload begins with the length of its name.
    static constexpr char kMarker[] = "\x23\0ftrace: these callers are uncertain";
    static_assert(kMarker[0] == sizeof kMarker - sizeof(uint16_t) - 1);
    note(EventKind::kMarker, {kMarker, sizeof kMarker - 1});
  }

  void note(EventKind kind, std::string_view payload) {
    const Options& options = trace_.session_.options();
    const bool is_in_scope = !options.has_roots() || trace_.root_depth_ != 0;
    const size_t depth = stack_.depth() - trace_.calls_below_scope();
    if (!is_in_scope || !is_note_within_depth(depth, options.depth_limit())) return;
    const Note note = {kind, stack_.shown(), ticks, stack_.stack_bytes_at(event_.at.stack_pointer),
                       payload};
    trace_.tell_writers(note);
  }

  // A handler's stack may be anywhere, so the signal goes where the thread was interrupted.
  void crash_signal() {
    const uintptr_t at = arch::as_seen_by_stub(event_.at.interrupted_at);
    const auto signal = load<CrashSignal>(event_.payload.data());
    stack_.settle_interrupted(event_.at, signal.instruction, *this);
    if (!trace_.calls_.crash.note(signal, at, stack_)) return;
    const Note note = {event_.kind, stack_.shown(), ticks, stack_.top()->stack_bytes, {}};
    trace_.writers_.for_each(trace_.outputs_, [&](auto& writer) { writer.crash_begins(note); });
  }

 private:
  // At a return site the registers hold the result, and the site's own return address is in the
  // slot. At a brief tail call the frame's is still there.
  bool is_at_return_site_of(const Frame& frame) const {
    const Position& at = event_.at;
    if (at.return_site != 0) return true;
    if (event_.kind != EventKind::kBriefExit || !at.is_current) return false;
    const uintptr_t site = at.registers->return_address();
    return site != frame.return_address && in_own_function(site) == frame.return_address;
  }

  bool shows_top() const { return !stack_.hides_top() && !stack_.shown().empty(); }

  Call top_call(bool has_values) const {
    return trace_.call_of(*stack_.top(), trace_.shape_, ticks,
                          has_values ? event_.payload : std::string_view());
  }

  ThreadTrace& trace_;
  CallStack& stack_;
  const Event& event_;
  // Each call that this event has closed has returned, or had jumped to code whose return cannot be
  // seen. The result of such a call is unknown, and that is shown.
  bool may_have_returned_ =
      event_.kind != EventKind::kThreadEnd && event_.kind != EventKind::kAbandon;
};

void ThreadTrace::tell_writers(const Note& note) {
  writers_.for_each(outputs_, [&](auto& writer) { writer.note(note); });
}

bool ThreadTrace::is_traced(const Probe& probe, const Event& entry) {
  return probe.is_traced &&
         (!probe.is_library_call || plan_hooks->is_library_call(session_.trace(), stack(), entry));
}

// An event that has waited in a queue is older than anything that the meter could read now.
void ThreadTrace::measure_waits(Event& event) {
  if (!calls_.waits.is_on() || !event.at.is_current) return;
  const uint64_t ticks = event.ticks(shape_.clock);
  recording::WaitRecord waits;
  if (calls_.waits.is_due(ticks) && calls_.waits.look(ticks, waits)) report_waits(event, waits);
}

// The time since the event is the tracer's own, and the event's time moves past it. That would be
// wrong if a signal handler has made calls meanwhile.
void ThreadTrace::report_waits(Event& event, recording::WaitRecord waits) {
  uint64_t& ticks = event.reading(shape_.clock);
  uint64_t now = ticks;
  const uint64_t period_start = calls_.waits.period_start();
  const recording::WaitRecord own = calls_.waits.own_time(now);
  if (calls_.guard->deferred().empty()) {
    waits.add(own);
    ticks = now;
  }
  const Frames open = stack().shown();
  size_t levels = waits.brief_faults != 0 ? open.size() : 0;
  while (levels != 0 && open[levels - 1].start_ticks > period_start) levels--;
  waits.owner_levels = levels;
  if (levels == 0) waits.brief_faults = 0;
  const Wait wait = {waits, open, ticks};
  if (!wait.open.empty())
    writers_.for_each(shape_.outputs, [&](auto& writer) { writer.wait(wait); });
}

void ThreadTrace::track_entry(const Event& event, Tracker& tracker) {
  const Probe& probe = session_.trace().probes.of(*event.function());
  const bool is_wanted = is_traced(probe, event);
  if (!is_wanted || probe.only_opens_scope) {
    stack().pass(event.at, event.function(), event.return_address, tracker);
    if (!is_wanted || root_depth_ != 0) return;
  }
  if (!stack().enter(event.at, event.function(), event.return_address, tracker)) {
    session_.count_miss(Miss::kTooDeep);
  }
}

// The room for a system call's values is mapped, because the stack may be a small signal stack.
constexpr size_t kSystemCallRoom =
    sizeof(syscalls::ValueWriter) + syscalls::ValueWriter::kLongestPath;
static_assert(kSystemCallRoom >= values::Capture::kRoom);

char* ThreadTrace::room() { return room_ != nullptr ? room_ : room_ = sys::map(kSystemCallRoom); }

// The observer gets the call's values in place of its registers. The clock is read after the
// arguments have been described and before the outcome is, so that is no part of the duration.
[[gnu::cold, gnu::noinline]] void ThreadTrace::track_system_call(Event& event) {
  if (event.operand == Event::kUnderWay && stack().top()->stack_pointer == event.at.stack_pointer)
    return;
  const std::string_view registers = event.payload;
  const auto call = load<syscalls::SystemCall>(registers.data());
  if (room() == nullptr) return session_.count_miss(Miss::kNoMemory);
  auto& values = *new (room_) syscalls::ValueWriter(event.at.is_current,
                                                    room_ + sizeof(syscalls::ValueWriter));
  const Function* function = nullptr;
  if (event.kind == EventKind::kBeforeSystemCall) {
    function = &syscalls::function_of(call.number);
    const Probe& probe = session_.trace().probes.of(*function);
    if (!probe.is_traced || probe.only_opens_scope) function = nullptr;
    const bool is_in_scope = !session_.options().has_roots() || root_depth_ != 0;
    if (function != nullptr && (is_in_scope || probe.opens_scope)) {
      syscalls::describe(*function, call, syscalls::kArguments, values);
    }
  }
  measure_waits(event);
  Tracker tracker(*this, event);
  if (event.kind == EventKind::kBeforeSystemCall) {
    event.payload = values.values();
    stack().enter_system_call(event.at, function, event.return_address, tracker);
  } else if (finds_system_call(event.at, call.result, tracker)) {
    if (!stack().hides_top()) {
      syscalls::describe(*stack().top()->function, call, syscalls::kOutcome, values);
    }
    event.payload = values.values();
    stack().leave_system_call(tracker);
  }
  event.payload = registers;
}

// Makes the system call that has returned at `at` the top call. False if it is not open.
[[gnu::cold]] bool ThreadTrace::finds_system_call(const Position& at, long result,
                                                  Tracker& tracker) {
  // The child of a clone returns on a stack of its own.
  const auto is_own = [&] {
    const Frame& top = *stack().top();
    const long number = syscalls::number_of(*top.function);
    return top.function->is_system_call &&
           (top.stack_pointer == at.stack_pointer ||
            (result == 0 && (number == __NR_clone || number == __NR_clone3)));
  };
  if (!is_own()) stack().settle(at, tracker);
  return is_own();
}

void ThreadTrace::track_other(Event& event) {
  measure_waits(event);
  Tracker tracker(*this, event);
  switch (event.kind) {
    case EventKind::kNone:
    case EventKind::kEntryWithSteps:
    case EventKind::kBeforeSystemCall:
    case EventKind::kAfterSystemCall:
      break;
    case EventKind::kEntry:
      track_entry(event, tracker);
      break;
    case EventKind::kReturn:
    case EventKind::kBriefExit:
      stack().leave(event.at, tracker);
      break;
    case EventKind::kTail:
    case EventKind::kBriefTail:
      stack().jump(event.at, event.operand, tracker);
      break;
    case EventKind::kLanding:
      stack().settle(event.at, tracker);
      break;
    case EventKind::kMarker:
    case EventKind::kSyscall:
      stack().settle(event.at, tracker);
      tracker.note(event.kind, event.payload);
      break;
    case EventKind::kCrashSignal:
      tracker.crash_signal();
      break;
    case EventKind::kNewStack:
      stack().note_fiber_stack(load<StackRange>(event.payload.data()), event.at, tracker);
      break;
    case EventKind::kAbandon:
      stack().abandon_top(tracker);
      break;
    case EventKind::kThreadEnd:
      stack().close_all(tracker);
      writers_.for_each(outputs_, [](auto& writer) { writer.thread_ends(); });
      break;
  }
}

// This is not inlined, so that its WaitRecord takes no room in the frame of track(), which is on
// the stack while the user's handler runs.
[[gnu::noinline]] void ThreadTrace::report_pause(Event& event) { report_waits(event, {}); }

bool ThreadTrace::track(Event& event) {
  if (event.kind != EventKind::kBeforeSystemCall && event.kind != EventKind::kAfterSystemCall) {
    track_other(event);
  } else if (session_.options().traces_syscalls && shape_.outputs != 0) {
    track_system_call(event);
  }
  if (std::exchange(calls_.tracer_has_paused, false) && calls_.waits.is_on() &&
      event.at.is_current) {
    report_pause(event);
  }
  return (session_.failed() & outputs_) == 0;
}

void ThreadTrace::set_scope(size_t root_depth, bool hides_root) {
  const Options& options = session_.options();
  root_depth_ = root_depth;
  hides_root_ = hides_root;
  const bool is_shut = options.has_roots() && root_depth == 0;
  stack().set_scope(calls_below_scope(), is_shut ? 0 : options.depth_limit());
}

void ThreadTrace::follow(const SessionSnapshot& now, HomeStack home) {
  // While tracing is off the old run number stays, so that the next start is seen as a new run.
  calls_.state.is_running = false;
  if (!now.state.is_running) return;
  if (calls_.state.run != now.state.run) {
    writers_.for_each(outputs_, [&](auto& writer) { writer.restart(now.state.paused_at); });
    stack().reset(home, &session_.trace().fibers, now.state.run, calls_.guard);
    set_scope(0);
    calls_.waits.stop();
  }
  calls_.state = now.state;
  has_value_flags_ = !session_.options().value_flags().empty();
  has_budget_ = session_.options().budget != 0;
  if (has_budget_) {
    Clock& clock = session_.trace().clock;
    meter_.longest_ticks = ns_to_ticks(Meter::kLongestNs, clock.scale(clock.ticks()));
  }
  started_ |= session_.outputs().select(now.wanted & ~tried_, [&](auto& output) {
    using Writer = typename std::remove_reference_t<decltype(output)>::Writer;
    if (calls_.is_vfork_child && !output.follows_vfork_child()) return false;
    const bool has_started = output.start(writers_.get<Writer>(), calls_);
    if (!has_started) session_.count_miss(Miss::kThreadWithoutMemory);
    return has_started;
  });
  tried_ |= now.wanted;
  outputs_ = started_ & now.wanted;
  shape_ = session_.shape_with(outputs_ & now.following_calls);
  if (!calls_.waits.is_on() && session_.options().measures_waits()) {
    // A reading takes about a microsecond, and a small budget cannot pay for one every 20 us.
    const uint64_t budget = session_.options().budget;
    calls_.waits.start(session_.trace().clock,
                       budget != 0 ? std::min(500'000 / budget, 49UL) + 1 : 1);
  }
}

void ThreadTrace::hand_over(ReentryGuard& guard, uint32_t pid, uint32_t tid, bool has_forked) {
  shape_.outputs = outputs_ = started_ = tried_ = 0;
  calls_.waits.stop();
  calls_.guard = &guard;
  calls_.pid = pid;
  calls_.tid = tid;
  calls_.is_vfork_child = calls_.has_ended = false;
  calls_.crash = {};
  if (has_forked) return;
  calls_.state = {};
  stack().forget_calls();
}

void ThreadTrace::inherit(ThreadTrace& parent) {
  if (!parent.is_running()) return;
  calls_.state = parent.calls_.state;
  stack().reset(parent.stack().home(), nullptr, 0, nullptr);
  stack().copy(parent.stack());
  set_scope(parent.root_depth_, parent.hides_root_);
}

void ThreadTrace::recover() {
  stack().recover();
  if (root_depth_ > stack().depth()) set_scope(0);
  writers_.for_each(outputs_, [](auto& writer) { writer.recover(); });
}

ThreadTrace* ThreadTrace::create(Session& session, ThreadTrace& resident) {
  if (resident.is_resident_) {
    char* memory = sys::map(bytes());
    return memory != nullptr ? new (memory) ThreadTrace(session) : nullptr;
  }
  const CallStack::Storage storage = resident.left_storage_;
  const Meter::Table counters = resident.meter_.table;
  ThreadTrace* trace = new (&resident) ThreadTrace(session);
  trace->meter_.table = counters;
  if (storage.base != nullptr) trace->stack().adopt_storage(storage);
  trace->is_resident_ = true;
  return trace;
}

void ThreadTrace::destroy() {
  writers_.for_each(kAllOutputs, [](auto& writer) { writer.free_memory(); });
  if (is_resident_) left_storage_ = stack().release_storage();
  stack().free_memory();
  const size_t counter_bytes = meter_.table.size * sizeof(Meter::Counter);
  if (counter_bytes != 0)
    (is_resident_ ? sys::replace_with_private(meter_.table.counters, counter_bytes)
                  : sys::unmap(meter_.table.counters, counter_bytes));
  sys::unmap(room_, kSystemCallRoom);
  if (!is_resident_.exchange(false)) sys::unmap(this, bytes());
}

}  // namespace ftrace
