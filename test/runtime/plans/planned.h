// The fixture for programs and libraries that are traced through plans.
#pragma once

#include <string>

#include "test/runtime/traced.h"

namespace ftrace::test {

inline std::string plain(const std::string& source) { return built_plainly("gcc", source); }
inline std::string plain_library() {
  return built_plainly("gcc", "library.c", {"-shared", "-fPIC"});
}

inline std::string module_flag(const Arguments& paths) {
  std::string flag = "--ftrace-module=";
  for (const std::string& path : paths)
    flag += std::filesystem::path(path).filename().string() + ",";
  return flag;
}

inline Arguments under_run(const Arguments& flags, const Arguments& command) {
  return Arguments{built_path("bin/ftrace"), "run"} + flags + Arguments{"--"} + command;
}

}  // namespace ftrace::test
