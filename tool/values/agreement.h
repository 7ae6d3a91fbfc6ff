// Compares the places that DWARF gives with the calling convention's, and with each other.
#pragma once

#include <vector>

#include "tool/values/place.h"
#include "tool/values/register_use.h"

namespace ftrace::values {

Registers registers_of(const Place& place);

// Whether each piece that is `said` lies where it is `expected`.
bool agrees(const Place& said, const Place& expected);

// An optimiser keeps the arguments in order, and each in a register of its own. Where DWARF says
// otherwise, it tells of an assignment such as `a = b`, which needed no instruction. Such places
// are emptied.
void drop_disordered(std::vector<Place>& places);

}  // namespace ftrace::values
