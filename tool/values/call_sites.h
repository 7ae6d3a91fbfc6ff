// The places from which a function is called.
#pragma once

#include <vector>

#include "tool/values/locations.h"
#include "tool/values/module.h"

namespace ftrace::values {

// Wherever a module is loaded, so many of the low bits of an address stay the same.
inline constexpr uint8_t kPageBits = 12;

// Where two bytes look like a jump to the function.
std::vector<uint64_t> possible_short_jumps(Module& module, uint64_t function);

// Those calls of a local function that the low bits of the return address tell from every other.
// There are none if it may also be reached in some other way.
std::vector<CallSite> all_calls_of(Module& module, uint64_t function);

}  // namespace ftrace::values
