// Puts a plan's windows into its module, and takes them out again. Only the holder of the
// Controller may use it.
//
// A window is several instructions, so no other thread may run while it is written. That holds at
// start-up, in a module that has only just been mapped, and while an attached tool holds the
// threads. Without that tool, windows that are no longer wanted stay in, and lead through sleds
// that are off. resting.h has the one exception.
#pragma once

#include "ftrace/plans/module_table.h"
#include "ftrace/session/registry.h"

namespace ftrace::plans {

// A unit is wanted if any of its sleds is on, or if a session may turn one on later.
void set_windows(ModuleTable& modules, const Sessions& sessions, bool is_in_loader);

bool has_windows_in(const PlannedModule& module);
void tell_of_changed_code(const PlannedModule& module, uint64_t functions);

}  // namespace ftrace::plans
