// A caller that knows what a function reads may leave the rest of an object unfilled.
#pragma once

#include "tool/values/layout.h"

namespace ftrace::values {

// Whether the code, or something that it calls, may look at this register's first value.
bool may_be_used(Module& module, const RegisterUse& use, Registers bit, int depth = 0);

// GCC does so field by field. This marks the calls that pass a local variable's address to a
// function of which the compiler can tell what it reads.
void mark_unfilled(Module& module, uint64_t function, const RegisterUse& use, Layout& layout);

}  // namespace ftrace::values
