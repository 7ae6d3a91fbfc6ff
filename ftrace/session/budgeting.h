// Keeps a session within its --ftrace-budget: measures for budget/budget.h, and acts on what that
// decides. There is no thread and no signal for this. Whichever thread has an event when the time
// has come does the work.
#pragma once

#include "ftrace/session/controller.h"
#include "ftrace/session/pipelines.h"

namespace ftrace {

// Puts the stubs that count and time calls in front of a pipeline's. It has them from then on.
void put_budget_in_front(Stubs& stubs);
// Makes the generic stubs lead every tail jump to the generic path too, which sees to its return
// site.
void make_generic_for_budget(Stubs& generic);

// The code addresses at which a sled is known to be on. Such a return site has been needed since it
// was last found hot, and such a function has been jumped to. One that has lost its slot here is
// only looked at again.
[[gnu::visibility("hidden")]] extern uintptr_t known_sleds[2048];

inline std::atomic_ref<uintptr_t> known_slot(uintptr_t address) {
  return std::atomic_ref(known_sleds[(address ^ address >> 11) % std::size(known_sleds)]);
}
inline bool is_known_to_be_on(uintptr_t address) {
  return known_slot(address).load(std::memory_order_relaxed) == address;
}

// Brings the figures up to date, because the trace stops or ends.
void settle_budget(Controller& controller, Session& session);

}  // namespace ftrace
