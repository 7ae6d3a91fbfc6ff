// How a driver was called: which of the four it is, and the options of its own that come first.
#pragma once

#include <optional>
#include <string>

#include "tool/system/programs.h"

namespace ftrace::driver {

using system::Words;

enum class Language { kC, kCxx };

struct Driver {
  const char* name;
  Language language;
  const char* compiler;  // unless another is chosen
  const char* variable;  // by which one is, or null
};

inline constexpr Driver kDrivers[] = {{"ftrace-cc", Language::kC, "gcc", "FTRACE_CC"},
                                      {"ftrace-c++", Language::kCxx, "g++", "FTRACE_CXX"},
                                      {"ftrace-clang", Language::kC, "clang", nullptr},
                                      {"ftrace-clang++", Language::kCxx, "clang++", nullptr}};

struct Invocation {
  Driver driver;
  // The driver's own compiler, with the version that a link such as ftrace-clang-19 asks for.
  std::string default_compiler;
  std::string compiler = {};  // from --compiler
  Words launcher = {};        // from --launcher
  Words arguments = {};       // the rest
};

// The first word is the name that it was called by. Throws if --compiler has no value.
Invocation parse_invocation(const Driver& driver, const Words& command);

}  // namespace ftrace::driver
