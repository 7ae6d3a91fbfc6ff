// The sleds of a plan that are not turned on with their functions: return sites, and those around
// system calls. Only the holder of the Controller may use these. Each returns 0 or the error.
#pragma once

#include "ftrace/patch/patcher.h"
#include "ftrace/patch/thunk_block.h"
#include "ftrace/plans/planned_module.h"

namespace ftrace::plans {

// As set_return_sites() does for a module with sleds.
long set_planned_return_sites(PlannedModule& module, const Stubs* stubs);

// Changes the one that stands for this address, if the module has it. With no `stubs`, it goes off.
void set_planned_return_site(PlannedModule& module, uintptr_t return_address, const Stubs* stubs);

// As PlanHooks describes it.
void add_hidden_returns(const Module& module, Patcher& patcher, const Stubs& stubs);

enum class SystemCalls : uint8_t {
  kNone,
  // The system calls that start a child in the caller's memory, or a program. Such a child must not
  // be mistaken for the calling thread, and the log must be written before an exec.
  kThoseThatStart,
  kAll,
};

long set_system_call_sleds(PlannedModule& module, SystemCalls wanted);

}  // namespace ftrace::plans
