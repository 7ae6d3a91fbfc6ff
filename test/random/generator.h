// Makes up a program, and the way to build it, from a seed.
#pragma once

#include <cstdint>
#include <string>

#include "test/support/process.h"

namespace ftrace::test {

// This many seeds in a row cover every combination of compiler, libc and optimisation level.
inline constexpr uint64_t kBuildCombinations = 24;

struct RandomProgram {
  std::string source;  // C++ that includes prelude.h
  std::string compiler;
  bool has_mini_libc;
  Arguments flags;
};

RandomProgram generate_program(uint64_t seed);

}  // namespace ftrace::test
