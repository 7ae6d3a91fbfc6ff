// A compiler or a linker may fold functions with the same code into one, whatever their types.
#pragma once

#include <span>

#include "tool/values/layout.h"

namespace ftrace::values {

// Leaves in the layout of `function` only what all the functions with these symbols declare alike.
// `unchanged` says that the optimiser has left the signature alone. If not, nothing counts as
// alike.
void allow_for_folding(Module& module, Dwarf_Die function, std::span<const planner::Symbol> symbols,
                       bool unchanged, Layout& layout);

}  // namespace ftrace::values
