// At -O0, clang leaves an unused object that is passed by its address out of DWARF. The registers
// that the code reads show where it stood among the integer parameters, but not among the
// floating-point ones.
#pragma once

#include <span>
#include <string_view>

#include "tool/values/place.h"
#include "tool/values/signature.h"

namespace ftrace::values {

// Marks the parameters whose positions are in doubt for that reason. `places` are theirs by the
// calling convention, and `symbol` is the function's mangled name.
void doubt_positions(std::span<Parameter> parameters, std::span<const Place> places,
                     std::string_view symbol);

}  // namespace ftrace::values
