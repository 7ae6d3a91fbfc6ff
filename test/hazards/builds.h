// The ways in which a suite builds the hazards. This one and test/toolchains each have their own.
#pragma once

#include <string>
#include <vector>

#include "test/hazards/hazard.h"
#include "test/support/process.h"

namespace ftrace::test {

struct Build {
  std::string name;
  Toolchain toolchain;
  Arguments flags;
  Arguments environment = {};
  // For a program that is not rebuilt: its compilers for C and for C++.
  Arguments compilers = {};
  // Only the log and a recording are checked.
  bool is_brief = false;
  // More of Toolchain's values, for which a hazard may be unfit.
  unsigned also = 0;
};

std::vector<Build> builds();

}  // namespace ftrace::test
