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
      // It may be another site of the same caller, which a jump out of the top call has led to. A
      // plan's site lies in a trampoline, and ends the call in either case.
      if (site - stack.top()->return_address > kSledBytes)
        return sites_around(site) != nullptr ? FastResult::kUnusual : FastResult::kDeclined;
      return done_if(is_return_site_on(site) && AwaitedSites::may_have(site) &&
                     stack.try_jump(at, kAnyTarget));
    }
    if (stack.is_inside_top(at) || stack.is_under_top_at_home(at)) return FastResult::kDone;
    // A call whose own caller has no site is ended by the first one further up.
    if (stack.top()->tail_target != 0 && at - top < Frame::kNearBytes)
      AwaitedSites::add(load<uintptr_t>(arch::return_slot(at)) - kSledBytes, kAnyTarget);
    return done_if(false);
  });
}

FastResult jump(uintptr_t at, uintptr_t target) {
  AwaitedSites::add(load<uintptr_t>(arch::return_slot(at)), target);
  return with_fast_trace<kSharedKey>(
      at, [&](ThreadTrace& trace) { return done_if(trace.stack().try_jump(at, target)); });
}

// Where no return site is on, calls that have jumped away stay open.
FastResult jump_unheard(uintptr_t at, uintptr_t target) {
  return with_fast_trace<kSharedKey>(at, [&](ThreadTrace& trace) {
    while (!trace.stack().try_jump(at, target)) {
      if (!trace.stack().drop_finished_chain(at)) return FastResult::kDeclined;
    }
    return FastResult::kDone;
  });
}

FastResult jump_briefly(uintptr_t at, uintptr_t target) {
  return is_entry_sled_on(target) ? jump(at, target) : FastResult::kDeclined;
}

FastResult land(uintptr_t at, uintptr_t /*unused*/) {
  return with_fast_trace<kSharedKey>(
      at, [&](ThreadTrace& trace) { return done_if(trace.try_land(at)); });
}

struct OwnStubs {
  arch::Stub* entry;
  arch::Stub* exit;
  arch::Stub* brief_exit;
};

struct Row {
  TraceShape shape;
  bool hears_exits;
  uint8_t index;
  OwnStubs own;
};

// The stubs that every pipeline shares go on to these. Each of them checks its own key.
std::atomic<uintptr_t> own_entry, own_exit, own_brief_exit;

constexpr arch::Stub* kOwnEntry = arch::onward_stub<true, &own_entry>;
constexpr arch::Stub* kOwnExit = arch::onward_stub<false, &own_exit>;
constexpr arch::Stub* kOwnBriefExit = arch::onward_stub<false, &own_brief_exit>;

template <EventKind kKind, arch::Stub* kShown>
constexpr arch::Stub* kHiddenExit =
    arch::pop_stub<TunedLayout, kSharedKey, kGeneric<kKind>, true, kShown>;

// Where return sites are on, these two handle the brief exits that end no call.
template <arch::Stub* kBriefExit>
void add_passing_stubs(Stubs& stubs) {
  constexpr arch::Stub* kPassing = kFast<EventKind::kBriefExit, pass_brief_exit, kBriefExit>;
  stubs.brief_exit = address_of(kPassing);
  stubs.return_site = address_of(
      arch::passing_site_stub<TunedLayout, kSharedKey, arch::return_site_stub<kPassing>>);
}

// With a scope, each of the pipeline's own stubs has one in front of it for the hidden calls.
[[gnu::cold]] Stubs stubs_around(const OwnStubs& own, bool has_sites, bool has_scope) {
  constexpr arch::Stub* kHiddenBriefExit = kHiddenExit<EventKind::kBriefExit, kOwnBriefExit>;
  Stubs stubs = {
      address_of(own.entry),
      address_of(own.exit),
      address_of(own.brief_exit),
      address_of(kFast<EventKind::kBriefTail, jump_briefly>),
      address_of(kFast<EventKind::kTail, jump>),
      address_of(kFast<EventKind::kLanding, land>),
      address_of(arch::passing_site_stub<TunedLayout, kSharedKey,
                                         arch::return_site_stub<kGeneric<EventKind::kBriefExit>>>)};
  if (has_scope) {
    stubs.entry = address_of(kFast<EventKind::kEntry, enter_hidden, kOwnEntry>);
    stubs.exit = address_of(kHiddenExit<EventKind::kReturn, kOwnExit>);
    stubs.brief_exit = address_of(kHiddenBriefExit);
    if (has_sites) add_passing_stubs<kHiddenBriefExit>(stubs);
  } else if (has_sites) {
    add_passing_stubs<kOwnBriefExit>(stubs);
  } else if (own.entry != kGeneric<EventKind::kEntry>) {
    stubs.tail = address_of(kFast<EventKind::kTail, jump_unheard>);
  }
  return stubs;
}

// It stands for every set of outputs that has no row of its own.
constexpr TraceShape kAnyShape = {};

// The fast paths for sessions of one shape. Those for kAnyShape test for each output.
template <size_t kIndex, TraceShape kShape, bool kHearsExits = kShape.hears_exits()>
struct Compiled {
  static_assert(kIndex != kSharedKey && kIndex < ProcessPage::kFastKeys);
  // A hand-written stub can call neither the vDSO nor the kernel.
  static constexpr OutputMask kTuned =
      kShape.clock != Clock::Kind::kMonotonic && !kShape.is_sync ? kShape.outputs : 0;

  static FastResult enter(uintptr_t at, uintptr_t operand) {
    const auto* function = reinterpret_cast<const Function*>(operand);
    return with_fast_trace<kIndex>(at, [&](ThreadTrace& trace) {
      if (kShape.is_sync) return done_if(trace.try_enter_and_write(at, function));
      return done_if(kShape == kAnyShape
                         ? trace.try_any_enter(at, function, {}, Clock::read(trace.shape().clock))
                         : trace.try_enter(kShape, at, function, {},
                                           [] { return Clock::read(kShape.clock); }));
    });
  }

  static FastResult leave(uintptr_t at, uintptr_t /*unused*/) {
    return with_fast_trace<kIndex>(at, [&](ThreadTrace& trace) {
      return done_if(
          kShape == kAnyShape
              ? trace.try_any_leave(at, {}, Clock::read(trace.shape().clock))
              : trace.try_leave(kShape, at, {}, [] { return Clock::read(kShape.clock); }));
    });
  }

  static constexpr arch::Stub* entry_stub() {
    constexpr arch::Stub* kNext = kGeneric<EventKind::kEntry>;
    if constexpr (kTuned == kLog) {
      return arch::log_entry_stub<TunedLayout, kIndex, kShape.clock != Clock::Kind::kNone, kNext>;
    } else if constexpr (kTuned == kRecord) {
      return arch::record_entry_stub<TunedLayout, kIndex, kShape.has_min, kNext>;
    } else if constexpr ((kTuned & ~kRecord) == kStats) {
      return arch::stats_entry_stub<TunedLayout, kIndex, kTuned != kStats, kNext>;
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
    } else if constexpr ((kTuned & ~kRecord) == kStats) {
      return arch::stats_exit_stub<TunedLayout, kIndex, kTuned != kStats, kGeneric<kKind>>;
    } else if constexpr (kHearsExits) {
      return kFast<kKind, leave>;
    } else {
      return arch::pop_stub<TunedLayout, kSharedKey, kGeneric<kKind>>;
    }
  }

  static constexpr Row row() {
    return {kShape,
            kHearsExits,
            kIndex,
            {entry_stub(), exit_stub<EventKind::kReturn>(), exit_stub<EventKind::kBriefExit>()}};
  }
};

// Those for any shape with a user's handler, which is given the registers.
template <size_t kIndex>
struct WithHandler {
  static FastResult enter(uintptr_t at, uintptr_t function, std::string_view arguments) {
    return with_fast_trace<kIndex>(at, [&](ThreadTrace& trace) {
      return done_if(trace.try_any_enter(at, reinterpret_cast<const Function*>(function), arguments,
                                         Clock::read(trace.shape().clock)));
    });
  }

  static FastResult leave(uintptr_t at, uintptr_t /*unused*/, std::string_view results) {
    return with_fast_trace<kIndex>(at, [&](ThreadTrace& trace) {
      return done_if(trace.try_any_leave(at, results, Clock::read(trace.shape().clock)));
    });
  }

  static constexpr Row row() {
    return {{kHandler},
            true,
            kIndex,
            {kFast<EventKind::kEntry, enter>, kFast<EventKind::kReturn, leave>,
             kGeneric<EventKind::kBriefExit>}};
  }
};

using enum Clock::Kind;

constexpr Row kRows[] = {
    Compiled<1, {kLog, kTsc}>::row(),
    Compiled<2, {kLog, kMonotonic}>::row(),
    Compiled<3, {kLog, kNone}>::row(),
    Compiled<4, {kRecord, kTsc}>::row(),
    Compiled<5, {kRecord, kTsc, true}>::row(),
    Compiled<6, {kStats, kTsc}>::row(),
    Compiled<7, {kLast, kTsc}>::row(),
    Compiled<8, {kLog | kLast, kTsc}>::row(),
    Compiled<9, {kRecord | kStats, kTsc}>::row(),
    Compiled<10, {kLog | kRecord, kTsc}>::row(),
    Compiled<11, {kLog, kTsc, false, true}>::row(),
    WithHandler<12>::row(),
    Compiled<13, kAnyShape, true>::row(),
    Compiled<14, kAnyShape, false>::row(),
};

}  // namespace

[[gnu::cold]] Pipeline choose_pipeline(TraceShape shape, bool has_scope, bool has_filter) {
  if (shape.outputs == 0) return generic_pipeline();
  if ((shape.outputs & kHandler) != 0) shape = {kHandler};
  const Row* row = kRows;
  while (row->hears_exits != shape.hears_exits() ||
         (row->shape != shape && row->shape != kAnyShape)) {
    row++;
  }
  return {row->index, stubs_around(row->own, row->hears_exits || has_filter, has_scope)};
}

[[gnu::cold]] Pipeline generic_pipeline() {
  return {0, stubs_around({kGeneric<EventKind::kEntry>, kGeneric<EventKind::kReturn>,
                           kGeneric<EventKind::kBriefExit>},
                          false, false)};
}

[[gnu::cold]] void use_pipeline(const Pipeline& pipeline) {
  for (const Row& row : kRows) {
    if (row.index != pipeline.index) continue;
    own_entry = address_of(row.own.entry);
    own_exit = address_of(row.own.exit);
    own_brief_exit = address_of(row.own.brief_exit);
  }
}

[[gnu::cold]] Stubs stubs_with_values(Stubs generic, bool is_plain) {
  constexpr size_t kKey = kRows[3].index;
  static_assert(kRows[3].shape == TraceShape{kRecord, kTsc});
  constexpr arch::Stub* kEntry =
      arch::values_entry_stub<TunedLayout, kKey, kGeneric<EventKind::kEntryWithSteps>>;
  constexpr arch::Stub* kExit =
      arch::values_exit_stub<TunedLayout, kKey, kGeneric<EventKind::kReturn>>;
  // A module tells its sets of stubs apart by their entries.
  static std::atomic<uintptr_t> generic_entry;
  generic_entry = generic.entry;
  generic.entry = address_of(is_plain ? kEntry : arch::onward_stub<true, &generic_entry>);
  if (is_plain) generic.exit = address_of(kExit);
  generic.tail = address_of(kGeneric<EventKind::kTail>);
  generic.brief_tail = address_of(kGeneric<EventKind::kBriefTail>);
  return generic;
}

}  // namespace ftrace
