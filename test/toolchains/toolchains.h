// The toolchains that test/toolchains/fetch has got, as values for FTRACE_CC and FTRACE_CXX.
#pragma once

#include <string>

namespace ftrace::test {

// A program such as "mold" or "cmake".
std::string fetched(const std::string& program);

// A current "gcc" or "g++", which links against glibc 2.28.
std::string current_gcc(const std::string& name);
// The options with which a dynamic program also runs on that glibc.
std::string on_old_glibc();

inline constexpr char kMuslGcc[] = "x86_64-linux-musl-gcc";

}  // namespace ftrace::test
