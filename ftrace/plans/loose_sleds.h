// The sleds of a plan that are not turned on with their functions: return sites, and those around
// system calls. Only the holder of the Controller may use these. A `long` is 0 or the error.
#pragma once

#include "ftrace/patch/patcher.h"
#include "ftrace/patch/thunk_block.h"
#include "ftrace/plans/planned_module.h"

namespace ftrace::plans {

// As set_return_sites() does for a module with sleds.
long set_planned_return_sites(PlannedModule& module, const Stubs* stubs);

struct PlannedSite {
  const plan::Unit* unit;
  const plan::Sled* sled;  // It is null if there is no such site.
};
PlannedSite find_return_site(const PlannedModule& module, uintptr_t return_address);
// With no `stubs`, it goes off.
long set_planned_return_site(PlannedModule& module, const plan::Sled& sled, const Stubs* stubs);

// As PlanHooks describes it.
void add_hidden_returns(const Module& module, Patcher& patcher, const Stubs& stubs);

// Which system calls have their sleds on. These can be added up.
enum SystemCalls : uint8_t {
  kNoSystemCalls = 0,
  kThoseThatClone = 1,
  // The system calls that start a child in the caller's memory, or a program. Such a child must not
  // be mistaken for the calling thread, and the log must be written before an exec.
  kThoseThatStart = 2 | kThoseThatClone,
  kThoseThatExit = 4,
  kSigaction = 8,
  kAllSystemCalls = 16,
};

// Whether each such system call that the plan knows of leads to the runtime.
bool watches_clone_and_sigaction(const PlannedModule& module);

long set_system_call_sleds(PlannedModule& module, uint8_t wanted);

}  // namespace ftrace::plans
