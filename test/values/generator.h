// Writes programs whose functions have random signatures, and that print what they pass and get
// back.
#pragma once

#include <cstdint>
#include <string>

namespace ftrace::test {

// Before each call the program calls `begin_call(number)`, and it prints the call and its result as
// a log would show them, each after that number and a space:
//
//   7 f3(p1=-5, p2={m0=2.5, m1="text"})
//   7 f3 = true
//
// The functions are named f0, f1 and so on. Those whose number is a multiple of 3 have external
// linkage, are never inlined and use every argument, so no optimiser has reason to hide a value.
std::string random_signatures(uint64_t seed, bool is_cxx, int functions);

}  // namespace ftrace::test
