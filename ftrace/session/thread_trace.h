// One thread's part in one session: its open calls, and a writer for each output. Only that thread
// uses it, with its ReentryGuard held. The session owns it.
//
// The inline functions are the fast paths. They are compiled with a constant TraceShape for each of
// the usual Pipelines, and once more (quick_path.cc) with the shape that the session has.
#pragma once

#include <cstddef>
#include <cstdint>

#include "ftrace/arch/code.h"
#include "ftrace/arch/stubs.h"
#include "ftrace/budget/meter.h"
#include "ftrace/calls/event.h"
#include "ftrace/session/output_list.h"
#include "ftrace/session/session.h"

namespace ftrace {

// What a thread copies from a session each time that something has changed.
struct SessionSnapshot {
  TraceState state;
  OutputMask wanted;
  OutputMask following_calls;
};

class alignas(64) ThreadTrace {
 public:
  using FastResult = arch::FastResult;

  // The first frames of its call stack follow it.
  static constexpr size_t bytes() {
    return sizeof(ThreadTrace) + CallStack::kFirstFrames * sizeof(Frame);
  }
  // Makes one in `resident` if that is free, or else in memory of its own. Null if there is none.
  // A resident trace and its frames are never unmapped, so a stub may read them with no guard.
  static ThreadTrace* create(Session& session, ThreadTrace& resident);
  void destroy();

  Session& session() const { return session_; }
  ThreadCalls& calls() { return calls_; }
  CallStack& stack() { return calls_.stack; }
  Meter& meter() { return meter_; }
  bool is_running() const { return calls_.state.is_running; }

  // Each of these returns false if it has left the event, or the rest of it, to track().
  // `read_clock` gives the event's ticks, and is not called for an event that needs none.

  template <typename ReadClock>
  bool try_enter(const TraceShape& shape, uintptr_t stack_pointer, const Function* function,
                 std::string_view values, ReadClock read_clock) {
    const bool hears_exits = shape.hears_exits();
    Frame* frame = stack().prepare(stack_pointer, function, true, !hears_exits);
    if (frame == nullptr) [[unlikely]]
      return false;
    const Call call = call_of(*frame, shape, read_clock(), values);
    if (hears_exits) {
      if (calls_.waits.is_due(call.ticks)) [[unlikely]]
        return false;
      frame->start_ticks = call.ticks;
    }
    if (!writers_.all_of(shape.outputs, [&](auto& writer) { return writer.can_put_entry(call); }))
        [[unlikely]] {
      return false;
    }
    // A signal handler may jump out at any instruction. So a frame is pushed after the outputs have
    // got its entry, and popped before they get its exit.
    writers_.for_each(shape.outputs, [&](auto& writer) { writer.put_entry(call); });
    stack().push(frame);
    return true;
  }

  // The top call must not be hidden, nor begin the scope. It ends with all its tail calls.
  template <typename ReadClock>
  bool try_leave(const TraceShape& shape, uintptr_t stack_pointer, std::string_view values,
                 ReadClock read_clock) {
    const OutputMask outputs = shape.outputs & AllOutputs::kHearingExits;
    const uint64_t ticks = outputs != 0 ? read_clock() : 0;
    Frame* top = stack().top();
    if (top->stack_pointer != stack_pointer || (outputs != 0 && calls_.waits.is_due(ticks)))
        [[unlikely]]
      return false;
    do {
      const Call call = call_of(*top, shape, ticks, values);
      if (!writers_.all_or_none(
              outputs, [&](auto& writer) { return writer.room_for_exit(call); },
              [&] { stack().pop(top--); },
              [&](auto& writer, auto room) { writer.put_exit(call, room); })) [[unlikely]] {
        return false;
      }
    } while (__builtin_expect(top->stack_pointer == stack_pointer, 0));
    return true;
  }

  // The same two, compiled once for any shape.
  const TraceShape& shape() const { return shape_; }
  bool try_any_enter(uintptr_t stack_pointer, const Function* function, std::string_view values,
                     uint64_t ticks);
  bool try_any_leave(uintptr_t stack_pointer, std::string_view values, uint64_t ticks);

  // For a recording, and a function whose values take steps that the hand-written stub leaves.
  bool try_with_steps(const arch::Registers& registers, const Function& function);

  // For a log with --ftrace-sync.
  bool try_enter_and_write(uintptr_t stack_pointer, const Function* function) {
    LogWriter& log = writers_.get<LogWriter>();
    log.open_for_one_line();
    const bool has_entered = try_any_enter(stack_pointer, function, {}, Clock::read(shape_.clock));
    has_entered ? log.write_line() : log.close_unused();
    return has_entered;
  }

  // A call that --ftrace-under or --ftrace-depth hides is only pushed and popped, and reads no
  // clock. These two decline a call that is shown.
  FastResult enter_if_hidden(uintptr_t stack_pointer, const Function* function) {
    if (stack().would_show_a_call()) return FastResult::kDeclined;
    Frame* frame = stack().prepare(stack_pointer, function, false, false);
    if (frame == nullptr) return FastResult::kUnusual;
    stack().push(frame);
    return FastResult::kDone;
  }
  FastResult leave_if_hidden(uintptr_t stack_pointer) {
    while (stack().hides_top()) {
      if (stack().top()->stack_pointer != stack_pointer) return FastResult::kUnusual;
      stack().pop(stack().top());
      if (stack().top()->stack_pointer != stack_pointer) return FastResult::kDone;
    }
    return stack().begins_scope(stack_pointer) ? FastResult::kUnusual : FastResult::kDeclined;
  }

  // Landings stand on both sides of a call that may wait. A reading there keeps that wait apart
  // from any preemption before or after it.
  bool try_land(uintptr_t stack_pointer) {
    return (stack().is_near_top(stack_pointer) || stack().is_under_top_at_home(stack_pointer)) &&
           (stack().shown().empty() || !calls_.waits.is_due_now());
  }

  bool wants_callee_sample(const Function& function, uint64_t ticks);
  // Counts an entry that the budget's stubs have not, and perhaps times the call. Returns whether
  // it is to be traced.
  bool take_sample(Meter::Counter& counter, const Function& function, uintptr_t at, uint64_t ticks);

  // Takes any event to the outputs. False if one of them has failed for good.
  bool handle(Event& event) {
    return has_budget_ ? handle_within_budget(event) : handle_any(event);
  }

  // Catches up with the session, in a CriticalSection. `home` is the thread's stack.
  void follow(const SessionSnapshot& now, HomeStack home);
  // From now on this serves another thread, or its own thread in a forked child. The writers start
  // afresh at the next follow(). Only a forked child keeps the open calls.
  void hand_over(ReentryGuard& guard, uint32_t pid, uint32_t tid, bool has_forked);
  // A child of vfork begins inside its parent's calls.
  void inherit(ThreadTrace& parent);
  // A signal handler has jumped out of the middle of an event.
  void recover();
  // A signal handler has forked in the middle of an event, and this is the child.
  void disown() {
    writers_.for_each(outputs_, [](auto& writer) { writer.disown(); });
  }

 private:
  class Tracker;
  friend struct BudgetLayout;
  friend struct TunedLayout;

  static constexpr size_t kUnknownDepth = SIZE_MAX;

  [[gnu::cold]] explicit ThreadTrace(Session& session)
      : calls_(reinterpret_cast<Frame*>(this + 1)),
        session_(session),
        probes_(&session.trace().probes) {}

  Call call_of(Frame& frame, const TraceShape& shape, uint64_t ticks, std::string_view values) {
    const bool is_timed = shape.clock != Clock::Kind::kNone;
    return {frame, stack().shown_depth_of(frame), ticks, is_timed, shape.has_min, values};
  }

  bool is_traced(const Probe& probe, const Event& entry);
  bool handle_any(Event& event) {
    return has_value_flags_ ? handle_with_values(event) : try_quickly(event) || track(event);
  }
  bool try_quickly(Event& event);
  bool track(Event& event);
  void track_system_call(Event& event);
  bool finds_system_call(const Position& at, long result, Tracker& tracker);
  void track_other(Event& event);
  void track_entry(const Event& event, Tracker& tracker);
  void measure_waits(Event& event);
  void report_waits(Event& event, recording::WaitRecord waits);
  void report_pause(Event& event);
  void tell_writers(const Note& note);
  // These are in budget_events.cc, budget_review.cc, budget_sites.cc and budget_surveys.cc.
  bool handle_within_budget(Event& event);
  bool counts_entry(Event& event);
  bool takes_review(const Event& event, uint64_t ticks);
  void abandon_unwatched_calls(uint64_t ticks, bool rescans);
  void review_budget(Event& event);
  void see_to_jump();
  void turn_hot_sled_off(const Event& pass);
  void survey_hidden_calls(Event& event);
  void end_survey(const Event& event, uint64_t ticks);
  bool may_see_all_exits(uintptr_t stack_pointer);
  template <typename Visit>
  bool for_hidden_callers(const Event& entry, Visit visit);
  void sample_stack(const Event& event, bool is_look, uint64_t ticks);
  void begin_stack_sample(const Event& entry, uint64_t ticks);
  void end_stack_sample(uint64_t ticks);
  void sample_callee(const Event& entry, uint64_t ticks);
  bool is_on_only_stack(uintptr_t stack_pointer);
  void set_scope(size_t root_depth, bool hides_root = false);
  char* room();
  values::ProgramMemory::Reader reader_at(uintptr_t stack_pointer) {
    const HomeStack& home = stack().home();
    const bool is_at_home = !home.is_probed && home.top - stack_pointer < home.top - home.bottom;
    return {fault_cover_, Clock::reader_of(shape_.clock), calls_.tid, stack_pointer,
            is_at_home ? home.top : 0};
  }
  // These are in thread_values.cc.
  bool handle_with_values(Event& event);
  void capture_entry(const Event& event, const values::FunctionValues& values);
  bool try_with_values(Event& event, const Probe& probe);
  std::string_view data_of(const Function& function, const values::Step* step, const Position& at);
  void await_results();
  size_t calls_below_scope() const {
    return root_depth_ - (root_depth_ != 0 && !hides_root_ ? 1 : 0);
  }

  ThreadCalls calls_;
  AllOutputs::Writers writers_;
  TraceShape shape_ = {};   // Its outputs are those of `outputs_` that follow calls.
  OutputMask outputs_ = 0;  // Those that have started and are still wanted.
  OutputMask started_ = 0;
  OutputMask tried_ = 0;  // Those that have started, or had no memory to.
  // How many calls are open up to the outermost one that --ftrace-under names, or 0 if none is.
  size_t root_depth_ = 0;
  bool hides_root_ = false;  // --ftrace-skip names that call.
  bool has_budget_ = false;
  Session& session_;
  const ProbeTable* probes_;
  std::atomic<bool> is_resident_ = false;  // It is the resident trace, and is in use.
  CallStack::Storage left_storage_ = {};   // The frames, kept for the next resident trace.
  char* room_ = nullptr;                   // For the values of one call or system call.
  std::string_view entry_data_;            // Of the entry that is being tracked.
  // How many calls are shown up to the innermost that has jumped away and whose result is wanted.
  size_t awaited_depth_ = 0;
  bool has_passed_test_ = false;  // The entry that is being tracked meets an --ftrace-if.
  bool has_value_flags_ = false;
  values::ProgramMemory::FaultCover fault_cover_;
  Meter meter_;

 public:
  ThreadTrace* next = nullptr;  // In the session's list.
};

}  // namespace ftrace
