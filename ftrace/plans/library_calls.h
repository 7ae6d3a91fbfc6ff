// --ftrace-libcalls. The callee is patched, so that the call has an exit, and its entry is shown
// only if it comes from a module that is traced.
#pragma once

#include "ftrace/calls/event.h"
#include "ftrace/outputs/trace.h"
#include "ftrace/patch/thunk_block.h"
#include "ftrace/plans/plan_file.h"
#include "ftrace/program/module.h"

namespace ftrace::plans {

// Only the holder of the Controller may use these three.

// The trace shows the library calls that this module makes.
void add_caller(Trace& trace, const Module& module);
// Follows those modules as they are unloaded and loaded again.
void update_callers(Trace& trace);
// Marks the probes of the functions that this module exports. `plan` is null if it has sleds.
void add_library(Trace& trace, const Module& module, const Plan* plan);

bool is_library_call(const Trace& trace, CallStack& stack, const Event& entry);
// As PlanHooks describes it.
Stubs library_stubs(const Stubs& usual);

}  // namespace ftrace::plans
