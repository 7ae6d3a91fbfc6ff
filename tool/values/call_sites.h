// The places from which a function is called.
#pragma once

#include <vector>

#include "tool/values/locations.h"
#include "tool/values/module.h"

namespace ftrace::values {

// Wherever a module is loaded, this many of the low bits of an address stay the same.
inline constexpr uint8_t kPageBits = 12;

// Where two bytes look like a jump to the function.
std::vector<uint64_t> possible_short_jumps(Module& module, uint64_t function);

// The calls of a local function that the low bits of their return addresses identify uniquely.
// Empty if the function may also be reached in some other way.
std::vector<CallSite> all_calls_of(Module& module, uint64_t function);

}  // namespace ftrace::values
