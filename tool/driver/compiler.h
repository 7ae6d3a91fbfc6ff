// The compiler underneath a driver: which it is, and how to run it without coming back here.
#pragma once

#include "tool/driver/installation.h"
#include "tool/driver/invocation.h"

namespace ftrace::driver {

enum class Family { kGcc, kClang };

struct Compiler {
  Language language;
  Words command;  // the compiler's path, after a launcher such as ccache
  Words options;  // those that FTRACE_CC gave after it
};

// Counts this driver in the environment, and returns how many drivers are above it. More than none
// means that what a driver took for the compiler has led back to a driver.
int enter_driver();

// From --compiler, the driver's variable, or else its default. Throws if there is none.
Compiler find_compiler(const Invocation& invocation, const Installation& installation,
                       int drivers_above);

Family identify(const Compiler& compiler);

}  // namespace ftrace::driver
