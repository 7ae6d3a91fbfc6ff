// Takes out the windows of the functions that --ftrace-budget lets rest, since the detour through a
// trampoline costs more than most budgets allow. Only the holder of the Controller may use it.
//
// Windows move only while the process has one thread, and no signal has interrupted that inside
// one. They all go back in just before the program starts a thread, because they could not
// afterwards.
#pragma once

#include <cstdint>

#include "ftrace/patch/thunk_block.h"
#include "ftrace/plans/module_table.h"
#include "ftrace/session/registry.h"

namespace ftrace::plans {

// Finds whether windows may move now. The calling thread is at `stack_pointer` in the program.
// False if they may not, and some are out.
bool prepare_to_move_windows(ModuleTable& modules, uintptr_t stack_pointer);

// These two come after that, with the Controller still held. They return 0 or the error.

// Makes the windows of the budget's functions suit their sleds.
long move_resting_windows(ModuleTable& modules, const Budget& budget);
// Puts back the windows of `only`, or if that is null, all that are out.
long wake_units(PlannedModule& module, const plan::Unit* only);

// Changes the return site that stands for this address, if the module has one. It is turned off if
// there are no `stubs`. Returns its unit if that has yet to be woken.
const plan::Unit* set_planned_return_site(PlannedModule& module, uintptr_t return_address,
                                          const Stubs* stubs);

// Whether set_windows() is to leave the unit's windows out.
bool stays_at_rest(const PlannedModule& module, const plan::Unit& unit, const Sessions& sessions);

}  // namespace ftrace::plans
