// Puts the original code of a function back while --ftrace-budget lets it rest, since its detours
// alone may cost more than the budget. The windows of return sites that are off come out too.
//
// A window must not change while anything stands inside it. So this is done only while both hold:
//
//   - The process has one thread, and shares its memory with no other process. The libc's clone
//     tells of a thread before it starts, and every window goes back in first.
//   - Every signal that has a handler comes to the runtime first, which moves the interrupted
//     address to the trampolines. It then does not matter where the kernel's frame is kept, or for
//     how long. The libc's sigaction tells of a handler that would not, and every window goes back
//     in for good.
//
// The functions here are the RestingHooks of session/plan_hooks.h.
#pragma once

#include "ftrace/plans/module_table.h"
#include "ftrace/session/plan_hooks.h"
#include "ftrace/session/registry.h"

namespace ftrace::plans::resting {

// Call it whenever the sessions have changed the sleds and the windows.
void follow_sessions(ModuleTable& modules, const Sessions& sessions);

bool begin_review();
bool end_review();
SiteCover set_return_site(uintptr_t address, SiteWish wish, const Stubs& stubs);
Awaiting set_awaited(uintptr_t address, bool is_awaited, const PatchPlan& plan);
uintptr_t shelter(uintptr_t address);
void before_clone(uint64_t flags);
void before_unseen_handler();

}  // namespace ftrace::plans::resting
