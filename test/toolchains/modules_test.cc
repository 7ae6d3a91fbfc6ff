// C++20 modules, by hand and under a current CMake.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "test/driver/terminal.h"
#include "test/toolchains/toolchains.h"

namespace ftrace::test {
namespace {

constexpr char kTree[] = "main\n  work\n";

class Modules : public testing::Test {
 protected:
  // The scanner must find the header, and see the macro, as the compiler does.
  Modules() {
    terminal_.write("m.cppm", R"(module;
#include <ftrace.h>
export module m;
FTRACE_NEVER int hidden() { return 0; }
export int work() { return hidden(); }
)");
    terminal_.write("user.cc", R"(#include <ftrace.h>
#include <stddef.h>
#if __FTRACE__
import m;
#endif
int main() { return work(); }
)");
  }

  std::string trace(const std::string& program) const {
    terminal_.type(program + " --ftrace-out=log --ftrace-under=main");
    return call_tree(terminal_.read("log"));
  }

  std::string build_with_cmake(const std::string& compiler, const std::string& more = "") const {
    terminal_.write("CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.28)
project(user CXX)
set(CMAKE_CXX_STANDARD 20)
add_executable(user user.cc)
target_sources(user PRIVATE FILE_SET CXX_MODULES FILES m.cppm)
)" + more);
    terminal_.type("CXX=" + compiler + " " + fetched("cmake") + " -G Ninja -B out");
    terminal_.type("ninja -j1 -C out");
    return trace("out/user");
  }

  Terminal terminal_;
};

TEST_F(Modules, APrecompiledInterfaceGetsSleds) {
  terminal_.type(R"(c="ftrace-clang++ --compiler=clang++-19 -std=c++20 -Werror"
    $c --precompile m.cppm -o m.pcm
    $c -c m.pcm
    $c -fprebuilt-module-path=. user.cc m.o -o apart
    $c -fprebuilt-module-path=. user.cc m.pcm -o together)");
  EXPECT_EQ(trace("./apart"), kTree);
  EXPECT_EQ(trace("./together"), kTree);
}

TEST_F(Modules, CMakeScansThroughAClangDriver) {
  terminal_.type("ln -s \"$(command -v ftrace-clang++)\" ftrace-clang++-19");
  EXPECT_EQ(build_with_cmake("$PWD/ftrace-clang++-19"), kTree);
}

TEST_F(Modules, CMakeScansThroughTheGccDriver) {
  EXPECT_EQ(build_with_cmake("'ftrace-c++ --compiler=" + current_gcc("g++") + "'"), kTree);
}

TEST_F(Modules, FtraceEnableBuildsThemWithClang) {
  EXPECT_EQ(build_with_cmake("clang++-19", "find_package(ftrace REQUIRED)\nftrace_enable(user)\n"),
            kTree);
}

TEST_F(Modules, FtraceEnableBuildsThemWithGcc) {
  EXPECT_EQ(
      build_with_cmake(current_gcc("g++"), "find_package(ftrace REQUIRED)\nftrace_enable(user)\n"),
      kTree);
}

}  // namespace
}  // namespace ftrace::test
