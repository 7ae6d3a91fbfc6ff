#include "ftrace/session/pipelines.h"

#include "ftrace/arch/code.h"
#include "ftrace/arch/stubs.h"
#include "ftrace/base/process_page.h"
#include "ftrace/patch/return_sites.h"
#include "ftrace/session/fast_trace.h"
#include "ftrace/session/tuned_layout.h"

namespace ftrace {
namespace {

using arch::FastResult;

constexpr OutputMask kLog = AllOutputs::kMask<LogOutput>;
constexpr OutputMask kRecord = AllOutputs::kMask<RecordOutput>;
constexpr OutputMask kStats = AllOutputs::kMask<StatsOutput>;
constexpr OutputMask kLast = AllOutputs::kMask<LastOutput>;
constexpr OutputMask kHandler = AllOutputs::kMask<HandlerOutput>;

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

// Where no output hears of exits, no return site is on, and calls that have jumped away stay open.
FastResult jump_unheard(uintptr_t at, uintptr_t target) {
  return with_fast_trace<kSharedKey>(at, [&](ThreadTrace& trace) {
    trace.stack().drop_jumped_calls(at);
    return done_if(trace.stack().try_jump(at, target));
  });
}

FastResult jump_briefly(uintptr_t at, uintptr_t target) {
  return is_entry_sled_on(target) ? jump(at, target) : FastResult::kDeclined;
}

FastResult land(uintptr_t at, uintptr_t /*unused*/) {
  return with_fast_trace<kSharedKey>(
      at, [&](ThreadTrace& trace) { return done_if(trace.try_land(at)); });
}

template <EventKind kKind, arch::Stub* kShown>
constexpr arch::Stub* kHiddenExit =
    arch::pop_stub<TunedLayout, kSharedKey, kGeneric<kKind>, true, kShown>;

constexpr arch::Stub* kGenericSite = arch::return_site_stub<kGeneric<EventKind::kBriefExit>>;

[[gnu::noinline]] Stubs stubs_with(arch::Stub* entry, arch::Stub* exit, arch::Stub* brief_exit,
                                   arch::Stub* return_site) {
  return {address_of(entry),
          address_of(exit),
          address_of(brief_exit),
          address_of(kFast<EventKind::kBriefTail, jump_briefly>),
          address_of(kFast<EventKind::kTail, jump>),
          address_of(kFast<EventKind::kLanding, land>),
          address_of(return_site)};
}

// With a scope, each stub has one in front of it that sees to the hidden calls.
template <arch::Stub* kEntry, arch::Stub* kExit, arch::Stub* kBriefExit, bool kHearsExits>
Stubs stubs_around(bool has_scope) {
  const auto stubs = []<arch::Stub * kBrief>(arch::Stub* entry, arch::Stub* exit) {
    if constexpr (kHearsExits) {
      constexpr arch::Stub* kPassing = kFast<EventKind::kBriefExit, pass_brief_exit, kBrief>;
      return stubs_with(
          entry, exit, kPassing,
          arch::passing_site_stub<TunedLayout, kSharedKey, arch::return_site_stub<kPassing>>);
    } else {
      return stubs_with(entry, exit, kBrief, kGenericSite);
    }
  };
  if (!has_scope) {
    Stubs plain = stubs.template operator()<kBriefExit>(kEntry, kExit);
    if (!kHearsExits) plain.tail = address_of(kFast<EventKind::kTail, jump_unheard>);
    return plain;
  }
  return stubs.template operator()<kHiddenExit<EventKind::kBriefExit, kBriefExit>>(
      kFast<EventKind::kEntry, enter_hidden, kEntry>, kHiddenExit<EventKind::kReturn, kExit>);
}

// The fast paths for sessions of one shape.
template <size_t kIndex, TraceShape kShape>
struct Compiled {
  static_assert(kIndex != kSharedKey && kIndex < ProcessPage::kFastKeys);
  static constexpr bool kHearsExits = kShape.hears_exits();
  // A hand-written stub cannot call the vDSO.
  static constexpr OutputMask kTuned = kShape.clock != Clock::Kind::kMonotonic ? kShape.outputs : 0;

  static uint64_t read_clock() { return Clock::read(kShape.clock); }

  static FastResult enter(uintptr_t at, uintptr_t function) {
    return with_fast_trace<kIndex>(at, [&](ThreadTrace& trace) {
      return done_if(trace.try_enter(kShape, at, reinterpret_cast<const Function*>(function), {},
                                     [] { return read_clock(); }));
    });
  }

  static FastResult leave(uintptr_t at, uintptr_t /*unused*/) {
    return with_fast_trace<kIndex>(at, [&](ThreadTrace& trace) {
      return done_if(trace.try_leave(kShape, at, {}, [] { return read_clock(); }));
    });
  }

  static constexpr arch::Stub* entry_stub() {
    constexpr arch::Stub* kNext = kGeneric<EventKind::kEntry>;
    if constexpr (kTuned == kLog) {
      return arch::log_entry_stub<TunedLayout, kIndex, kShape.clock != Clock::Kind::kNone, kNext>;
    } else if constexpr (kTuned == kRecord) {
      return arch::record_entry_stub<TunedLayout, kIndex, kShape.has_min, kNext>;
    } else if constexpr (kTuned == kLast) {
      return arch::last_entry_stub<TunedLayout, kIndex, kNext>;
    } else {
      return kFast<EventKind::kEntry, enter>;
    }
  }

  template <EventKind kKind>
  static constexpr arch::Stub* exit_stub() {
    if constexpr (kTuned == kRecord) {
      return arch::record_exit_stub<TunedLayout, kIndex, kShape.has_min, kGeneric<kKind>>;
    } else if constexpr (kHearsExits) {
      return kFast<kKind, leave>;
    } else {
      return arch::pop_stub<TunedLayout, kIndex, kGeneric<kKind>>;
    }
  }

  static bool choose(const TraceShape& shape, bool has_scope, Pipeline& pipeline) {
    if (shape != kShape) return false;
    pipeline = {kIndex, stubs_around<entry_stub(), exit_stub<EventKind::kReturn>(),
                                     exit_stub<EventKind::kBriefExit>(), kHearsExits>(has_scope)};
    return true;
  }
};

// Those for any other shape, which test for each output. A user's handler needs the registers,
// which only the generic stub has.
template <size_t kIndex, bool kHearsExits>
struct AnyShape {
  static FastResult enter(uintptr_t at, uintptr_t function) {
    return with_fast_trace<kIndex>(at, [&](ThreadTrace& trace) {
      return done_if(trace.try_any_enter(at, reinterpret_cast<const Function*>(function), {},
                                         Clock::read(trace.shape().clock)));
    });
  }

  static FastResult leave(uintptr_t at, uintptr_t /*unused*/) {
    return with_fast_trace<kIndex>(at, [&](ThreadTrace& trace) {
      return done_if(trace.try_any_leave(at, {}, Clock::read(trace.shape().clock)));
    });
  }

  template <EventKind kKind>
  static constexpr arch::Stub* exit_stub() {
    if constexpr (kHearsExits) {
      return kFast<kKind, leave>;
    } else {
      return arch::pop_stub<TunedLayout, kIndex, kGeneric<kKind>>;
    }
  }

  static bool choose(const TraceShape& shape, bool has_scope, Pipeline& pipeline) {
    if (shape.outputs == 0 || (shape.outputs & kHandler) != 0 || shape.hears_exits() != kHearsExits)
      return false;
    pipeline = {kIndex,
                stubs_around<kFast<EventKind::kEntry, enter>, exit_stub<EventKind::kReturn>(),
                             exit_stub<EventKind::kBriefExit>(), kHearsExits>(has_scope)};
    return true;
  }
};

template <typename... All>
Pipeline choose_among(const TraceShape& shape, bool has_scope) {
  Pipeline pipeline = generic_pipeline();
  static_cast<void>((All::choose(shape, has_scope, pipeline) || ...));
  return pipeline;
}

}  // namespace

[[gnu::cold]] Pipeline choose_pipeline(const TraceShape& shape, bool has_scope) {
  using enum Clock::Kind;
  return choose_among<Compiled<1, {kLog, kTsc}>,              //
                      Compiled<2, {kLog, kMonotonic}>,        //
                      Compiled<3, {kLog, kNone}>,             //
                      Compiled<4, {kRecord, kTsc}>,           //
                      Compiled<5, {kRecord, kTsc, true}>,     //
                      Compiled<6, {kStats, kTsc}>,            //
                      Compiled<7, {kLast, kTsc}>,             //
                      Compiled<8, {kLog | kLast, kTsc}>,      //
                      Compiled<9, {kRecord | kStats, kTsc}>,  //
                      Compiled<10, {kLog | kRecord, kTsc}>,   //
                      AnyShape<11, true>, AnyShape<12, false>>(shape, has_scope);
}

Pipeline generic_pipeline() {
  return {0, stubs_with(kGeneric<EventKind::kEntry>, kGeneric<EventKind::kReturn>,
                        kGeneric<EventKind::kBriefExit>, kGenericSite)};
}

}  // namespace ftrace
