#include "ftrace/session/pipelines.h"

#include "ftrace/arch/code.h"
#include "ftrace/arch/stubs.h"
#include "ftrace/base/process_page.h"
#include "ftrace/patch/return_sites.h"
#include "ftrace/session/thread.h"
#include "ftrace/session/tuned_layout.h"

namespace ftrace {
namespace {

using arch::FastResult;

constexpr size_t kSharedKey = 0;

template <size_t kKey, typename Work>
FastResult with_fast_trace(uintptr_t stack_pointer, Work work) {
  if (!this_thread.is_sealed()) [[unlikely]]
    return FastResult::kDeclined;
  Thread& thread = this_thread.sealed();
  if (!thread.guard.try_hold(stack_pointer, process_page.fast_keys[kKey])) [[unlikely]] {
    return FastResult::kDeclined;
  }
  const FastResult result = work(thread.resident());
  const size_t deferred = thread.guard.release();
  return result == FastResult::kDone ? static_cast<FastResult>(deferred) : result;
}

FastResult done_if(bool is_done) { return is_done ? FastResult::kDone : FastResult::kDeclined; }

// Most calls that are shown are declined here without taking the guard.
FastResult enter_hidden(uintptr_t at, uintptr_t function) {
  if (this_thread.is_sealed() && this_thread.sealed().resident().stack().would_show_a_call()) {
    return FastResult::kDeclined;
  }
  return with_fast_trace<kSharedKey>(at, [&](ThreadTrace& trace) {
    return trace.enter_if_hidden(at, reinterpret_cast<const Function*>(function));
  });
}

// At a return site, the callee has most often had an exit of its own. And a brief tail call leaves
// its end to a site, if one is waiting for it.
FastResult pass_brief_exit(uintptr_t at, uintptr_t /*unused*/) {
  return with_fast_trace<kSharedKey>(at, [&](ThreadTrace& trace) {
    CallStack& stack = trace.stack();
    const uintptr_t top = stack.top()->stack_pointer;
    if (top == at) {
      const auto site = load<uintptr_t>(arch::return_slot(at));
      // It may be another site of the same caller, which a jump out of the top call has led to.
      if (site - stack.top()->return_address > kSledBytes) return FastResult::kUnusual;
      return done_if(is_return_site_on(site) && AwaitedSites::may_have(site) &&
                     stack.try_jump(at, kAnyTarget));
    }
    return done_if(stack.is_inside_top(at) || stack.is_under_top_at_home(at));
  });
}

FastResult jump(uintptr_t at, uintptr_t target) {
  AwaitedSites::add(load<uintptr_t>(arch::return_slot(at)), target);
  return with_fast_trace<kSharedKey>(
      at, [&](ThreadTrace& trace) { return done_if(trace.stack().try_jump(at, target)); });
}

FastResult jump_briefly(uintptr_t at, uintptr_t target) {
  return is_entry_sled_on(target) ? jump(at, target) : FastResult::kDeclined;
}

FastResult land(uintptr_t at, uintptr_t /*unused*/) {
  return with_fast_trace<kSharedKey>(
      at, [&](ThreadTrace& trace) { return done_if(trace.try_land(at)); });
}

constexpr bool has_operand(EventKind kind) {
  return kind == EventKind::kEntry || kind == EventKind::kTail || kind == EventKind::kBriefTail;
}

template <EventKind kKind>
constexpr arch::Stub* kGeneric = arch::generic_stub<has_operand(kKind), static_cast<int>(kKind)>;

template <EventKind kKind, arch::FastPath* kPath, arch::Stub* kNext = kGeneric<kKind>>
constexpr arch::Stub* kFast =
    arch::fast_stub<has_operand(kKind), static_cast<int>(kKind), kPath, kNext>;

template <EventKind kKind, arch::Stub* kShown>
constexpr arch::Stub* kHiddenExit =
    arch::pop_stub<TunedLayout, kSharedKey, kGeneric<kKind>, true, kShown>;

Stubs stubs_with(arch::Stub* entry, arch::Stub* exit, arch::Stub* brief_exit) {
  return {address_of(entry),
          address_of(exit),
          address_of(brief_exit),
          address_of(kFast<EventKind::kBriefTail, jump_briefly>),
          address_of(kFast<EventKind::kTail, jump>),
          address_of(kFast<EventKind::kLanding, land>),
          address_of(arch::return_site_stub<kGeneric<EventKind::kBriefExit>>)};
}

template <size_t kIndex, Clock::Kind kClock, typename... Outputs>
struct Compiled {
  static_assert(kIndex != kSharedKey && kIndex < ProcessPage::kFastKeys);
  static constexpr OutputMask kOutputs = AllOutputs::kMask<Outputs...>;
  static constexpr bool kIsTimed = kClock != Clock::Kind::kNone;

  static FastResult enter(uintptr_t at, uintptr_t function) {
    return with_fast_trace<kIndex>(at, [&](ThreadTrace& trace) {
      return done_if(trace.try_enter(kOutputs, kIsTimed, at,
                                     reinterpret_cast<const Function*>(function), {},
                                     [] { return Clock::read(kClock); }));
    });
  }

  static FastResult leave(uintptr_t at, uintptr_t /*unused*/) {
    return with_fast_trace<kIndex>(at, [&](ThreadTrace& trace) {
      return done_if(
          trace.try_leave(kOutputs, kIsTimed, at, {}, [] { return Clock::read(kClock); }));
    });
  }

  static constexpr arch::Stub* entry_stub() {
    if constexpr (kOutputs == AllOutputs::kMask<LogOutput> && kClock != Clock::Kind::kMonotonic) {
      return arch::log_entry_stub<TunedLayout, kIndex, kIsTimed, kGeneric<EventKind::kEntry>,
                                  arch::generic_stub<true, 0>>;
    } else {
      return kFast<EventKind::kEntry, enter>;
    }
  }

  template <EventKind kKind>
  static constexpr arch::Stub* exit_stub() {
    if constexpr ((kOutputs & AllOutputs::kHearingExits) == 0) {
      return arch::pop_stub<TunedLayout, kIndex, kGeneric<kKind>>;
    } else {
      return kFast<kKind, leave>;
    }
  }

  // With a scope, each stub has one in front of it that sees to the hidden calls.
  static bool choose(OutputMask outputs, Clock::Kind clock, bool has_scope, Pipeline& pipeline) {
    if (outputs != kOutputs || clock != kClock) return false;
    constexpr arch::Stub* kEntry = entry_stub();
    constexpr arch::Stub* kExit = exit_stub<EventKind::kReturn>();
    constexpr arch::Stub* kBriefExit = exit_stub<EventKind::kBriefExit>();
    constexpr arch::Stub* kAnyBriefExit = kHiddenExit<EventKind::kBriefExit, kBriefExit>;
    pipeline.index = kIndex;
    pipeline.stubs = has_scope ? stubs_with(kFast<EventKind::kEntry, enter_hidden, kEntry>,
                                            kHiddenExit<EventKind::kReturn, kExit>, kAnyBriefExit)
                               : stubs_with(kEntry, kExit, kBriefExit);
    if constexpr ((kOutputs & AllOutputs::kHearingExits) != 0) {
      constexpr arch::Stub* kPassing = kFast<EventKind::kBriefExit, pass_brief_exit, kAnyBriefExit>;
      pipeline.stubs.brief_exit = address_of(kPassing);
      pipeline.stubs.return_site = address_of(
          arch::passing_site_stub<TunedLayout, kSharedKey, arch::return_site_stub<kPassing>>);
    }
    return true;
  }
};

template <typename... All>
Pipeline choose_among(OutputMask outputs, Clock::Kind clock, bool has_scope) {
  Pipeline pipeline = generic_pipeline();
  static_cast<void>((All::choose(outputs, clock, has_scope, pipeline) || ...));
  return pipeline;
}

}  // namespace

Pipeline choose_pipeline(OutputMask outputs, Clock::Kind clock, bool has_scope) {
  constexpr Clock::Kind kTsc = Clock::Kind::kTsc;
  constexpr Clock::Kind kVdso = Clock::Kind::kMonotonic;
  return choose_among<Compiled<1, kTsc, LogOutput>,                  //
                      Compiled<2, kTsc, RecordOutput>,               //
                      Compiled<3, kTsc, StatsOutput>,                //
                      Compiled<4, kTsc, LastOutput>,                 //
                      Compiled<5, kTsc, LogOutput, LastOutput>,      //
                      Compiled<6, kTsc, LogOutput, RecordOutput>,    //
                      Compiled<7, kTsc, RecordOutput, StatsOutput>,  //
                      Compiled<8, kTsc, RecordOutput, LastOutput>,   //
                      Compiled<9, kVdso, LogOutput>,                 //
                      Compiled<10, kVdso, RecordOutput>,             //
                      Compiled<11, kVdso, StatsOutput>,              //
                      Compiled<12, kVdso, LastOutput>,               //
                      Compiled<13, Clock::Kind::kNone, LogOutput>>(outputs, clock, has_scope);
}

Pipeline generic_pipeline() {
  return {0, stubs_with(kGeneric<EventKind::kEntry>, kGeneric<EventKind::kReturn>,
                        kGeneric<EventKind::kBriefExit>)};
}

}  // namespace ftrace
