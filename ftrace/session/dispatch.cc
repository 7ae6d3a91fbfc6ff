#include "ftrace/session/dispatch.h"

#include "ftrace/arch/code.h"
#include "ftrace/arch/stubs.h"
#include "ftrace/base/critical_section.h"
#include "ftrace/base/runtime_text.h"
#include "ftrace/patch/return_sites.h"
#include "ftrace/session/controller.h"
#include "ftrace/session/fast_trace.h"
#include "ftrace/session/registry.h"
#include "ftrace/session/thread_life.h"

namespace ftrace {
namespace {

// `slots` has a bit for each session that has missed the event.
void count_miss(const Event& event, Miss why, uint32_t slots = UINT32_MAX) {
  if (event.kind != EventKind::kEntry || !Registry::has_sessions()) return;
  CriticalSection::run([&] {
    for (const SessionRef& session : Sessions()) {
      const Trace& trace = session->trace();
      if ((slots >> session->slot & 1) != 0 && trace.state.is_running &&
          trace.probes.of(*event.function()).is_traced) {
        session->count_miss(why);
      }
    }
  });
}

void defer(Thread& thread, Event& event) {
  disown_interrupted_event();
  if (event.kind == EventKind::kNone) return;
  const bool is_note = event.kind == EventKind::kMarker || event.kind == EventKind::kCrashSignal;
  if (!is_note && thread.guard.is_by_user_handler(event)) return;
  for (const Clock::Kind clock : {Clock::Kind::kTsc, Clock::Kind::kMonotonic}) {
    if (Registry::is_clock_in_use(clock)) event.ticks(clock);
  }
  if (!thread.guard.defer(event)) count_miss(event, Miss::kLongHandler);
}

inline void deliver(Thread& thread, Event& event) {
  for (ThreadTrace* const* trace = thread.running; *trace != nullptr; trace++) {
    if (!(*trace)->handle(event)) [[unlikely]]
      drop_failed_outputs((*trace)->session());
  }
  if (thread.lacking_traces != 0) [[unlikely]] {
    count_miss(event, Miss::kNoMemory, thread.lacking_traces);
    thread.generation = Thread::kOutOfDate;
  }
}

void replay_deferred(Thread& thread) {
  DeferredEvents& deferred = thread.guard.deferred();
  while (!deferred.empty()) {
    if (std::optional<Event> event = deferred.pop()) deliver(thread, *event);
  }
}

// Until the thread has caught up with the sessions, its traces may have been freed.
inline void begin_event(Thread& thread, uintptr_t stack_pointer, bool takes_over) {
  thread.guard.hold(stack_pointer);
  if (takes_over) thread.guard.quick_writer = nullptr;
  if (thread.generation != process_page.generation.load(std::memory_order_relaxed)) [[unlikely]] {
    refresh_thread(thread);
  }
  if (takes_over) [[unlikely]] {
    thread.guard.set_in_user_handler(false);
    for (ThreadTrace* const* trace = thread.running; *trace != nullptr; trace++) {
      (*trace)->recover();
    }
  }
  thread.guard.set_key(thread.key);
  if (!thread.guard.deferred().empty()) [[unlikely]]
    replay_deferred(thread);
}

inline void process(Thread& thread, Event& event, bool takes_over) {
  begin_event(thread, event.at.stack_pointer, takes_over);
  deliver(thread, event);
  while (thread.guard.release() != 0)
    [[unlikely]] begin_event(thread, event.at.stack_pointer, false);
  if (thread.postponed_signals != 0) [[unlikely]] {
    const sys::SignalSet signals = thread.postponed_signals.exchange(0);
    CriticalSection::postponed_signals &= ~signals;
    sys::call(SYS_rt_sigprocmask, SIG_UNBLOCK, &signals, nullptr, sizeof signals);
  }
}

inline void dispatch(Event& event) {
  if (Registry::is_abandoned()) [[unlikely]]
    return;
  Thread* thread = this_thread;
  if (thread->self != thread) [[unlikely]]
    return Registry::abandon();
  if (CriticalSection::may_be_interrupted() && CriticalSection::at(event.at.stack_pointer))
      [[unlikely]] {
    Session::unblocked_calls += event.kind == EventKind::kEntry ? 1 : 0;
    return;
  }
  if (must_look_for_forks && thread != &no_thread && thread->epoch != process_epoch())
      [[unlikely]] {
    thread->generation = Thread::kOutOfDate;
  }
  if (thread == &no_thread || thread->vfork_stack_pointer != 0) [[unlikely]] {
    // With no call open, a landing has none to close.
    const bool only_closes =
        event.kind == EventKind::kLanding || event.kind == EventKind::kAfterSystemCall;
    if (thread == &no_thread && only_closes) return;
    if (thread == &no_thread && CriticalSection::at(event.at.stack_pointer)) return;
    thread = find_thread(event.at.stack_pointer);
    if (thread == nullptr) return count_miss(event, Miss::kNoMemory);
  }
  const bool is_held = thread->guard.is_held();
  if (is_held && thread->guard.is_nested(event.at)) return defer(*thread, event);
  process(*thread, event, is_held);
}

}  // namespace

void handle_event(Event event) { dispatch(event); }

void disown_interrupted_event() {
  Thread& thread = *this_thread;
  if (!thread.guard.is_held() || !Registry::has_forked()) return;
  if (std::exchange(thread.disowned_in, process_epoch()) == process_epoch()) return;
  thread.guard.deferred().skip_all();
  for (ThreadTrace* const* trace = thread.running; *trace != nullptr; trace++) (*trace)->disown();
}

void abandon_interrupted_event() {
  Thread& thread = *this_thread;
  if (&thread == &no_thread || thread.guard.deferred().empty()) return;
  Event event = {EventKind::kNone, {address_of(__builtin_frame_address(0))}};
  process(thread, event, thread.guard.is_held());
}

extern "C" void ftrace_on_sled(const arch::Registers* registers, uintptr_t operand) {
  auto kind = static_cast<EventKind>(registers->kind());
  if (kind == EventKind::kEntryWithSteps) {
    const arch::FastResult result =
        with_fast_trace<kSharedKey>(registers->stack_pointer(), [&](ThreadTrace& trace) {
          return done_if(
              trace.try_with_steps(*registers, *reinterpret_cast<const Function*>(operand)));
        });
    if (result == arch::FastResult::kDone) return;
    kind = result == arch::FastResult::kDeclined ? EventKind::kEntry : EventKind::kNone;
  }
  Event event = {kind, {registers->stack_pointer()}, operand};
  event.at.registers = registers;
  if (event.kind == EventKind::kEntry) {
    event.return_address = registers->return_address();
    event.payload = registers->arguments();
    if (registers->enters_signal_handler()) [[unlikely]] {
      event.at.enters_signal_handler = true;
      event.at.interrupted_at = arch::stack_pointer_of(registers->interrupted());
      const uintptr_t instruction = arch::saved_instruction_of(registers->interrupted());
      event.at.instruction = is_in_runtime(instruction) ? Position::kInRuntime : instruction;
    }
  } else if (event.kind == EventKind::kReturn) {
    event.payload = registers->results();
    event.at.is_return = true;
  } else if (event.kind == EventKind::kBriefTail) {
    event.kind = is_entry_sled_on(operand) ? EventKind::kTail : EventKind::kBriefExit;
  }
  if (event.kind == EventKind::kBriefExit && is_return_site_on(registers->return_address())) {
    event.kind = EventKind::kTail;
    event.operand = kAnyTarget;
  }
  if (event.kind == EventKind::kTail) {
    const uintptr_t site = registers->return_address();
    AwaitedSites::add(site, event.operand);
    if (!AwaitedSites::may_be_any && AwaitedSites::may_have(site) &&
        sites_around(site) != nullptr && !is_return_site_on(site)) {
      AwaitedSites::may_be_any = true;
    }
  }
  if (event.kind == EventKind::kBriefExit) {
    const uintptr_t site = registers->return_address() - kSledBytes;
    if (is_return_site_on(site)) {
      if (!AwaitedSites::may_have(site) && !AwaitedSites::may_be_any) return;
      event.at.return_site = site;
    }
    // At a return site too, it is the return slot that tells whose code is running.
    event.at.is_return = event.at.is_brief_exit = true;
  }
  dispatch(event);
}

}  // namespace ftrace
