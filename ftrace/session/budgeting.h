// Keeps a session within its --ftrace-budget: measures for budget/budget.h, and acts on what that
// decides. There is no thread and no signal for this. Whichever thread has an event when the time
// has come does the work.
#pragma once

#include "ftrace/session/controller.h"
#include "ftrace/session/pipelines.h"

namespace ftrace {

// Puts the stubs that count and time calls in front of a pipeline's. It has them from then on.
void put_budget_in_front(Stubs& stubs);
// Makes every tail jump take the generic path, which turns its return site on.
void make_generic_for_budget(Stubs& generic);

// The return sites that are known to be on, and have been needed since they were last found hot.
// One that has lost its slot here is only looked at again.
[[gnu::visibility("hidden")]] extern uintptr_t known_sleds[2048];

inline std::atomic_ref<uintptr_t> known_slot(uintptr_t address) {
  return std::atomic_ref(known_sleds[(address ^ address >> 11) % std::size(known_sleds)]);
}
inline bool is_known_to_be_on(uintptr_t address) {
  return known_slot(address).load(std::memory_order_relaxed) == address;
}

// A jump whose return site is not on for good may be seen to its end in other ways. Such a jump is
// known by this key, until `jump_epoch` changes.
inline constinit std::atomic<uintptr_t> jump_epoch = 0;
inline uintptr_t key_of_jump(uintptr_t site, uintptr_t target) {
  return site + 3 * (target & ~Frame::kRelayed) + jump_epoch.load(std::memory_order_relaxed);
}
inline bool is_end_in_sight(uintptr_t site, uintptr_t target) {
  return is_known_to_be_on(site) || is_known_to_be_on(key_of_jump(site, target));
}

// Sees to the end of each open call that has jumped away, in all threads.
void keep_ends_in_sight(Controller& controller, Session& session);

// How many of a thread's calls are looked at, from the innermost: at an event, and in rare work.
inline constexpr size_t kNearCalls = 32;
inline constexpr size_t kFarCalls = 4096;

// Returns whether those were all. Below the base frame there are zeros, so this is safe on another
// thread's stack as that changes.
template <typename Visit>
bool for_near_calls(const Frame* top, size_t most, Visit visit) {
  for (; most != 0 && top->stack_pointer != 0; most--) visit(*top--);
  return most != 0;
}

inline Gauge* gauge_of(const Trace& trace, const Frame& frame) {
  return trace.probes.of(*frame.function).gauge;
}

// Whether the event is the entry of a function whose sleds stay on from one spell to the next.
inline bool is_steady_entry(const Trace& trace, const Event& event) {
  if (event.kind != EventKind::kEntry) return false;
  const Gauge* gauge = trace.probes.of(*event.function()).gauge;
  return gauge != nullptr && gauge->level != Level::kResting;
}

// Brings the figures up to date, because the trace stops or ends.
void settle_budget(Controller& controller, Session& session);

// Whether the next review has to give every function back.
inline bool has_new_fibers(const Trace& trace) {
  return trace.fibers.has_had_any() && !trace.budget.has_fibers;
}

}  // namespace ftrace
