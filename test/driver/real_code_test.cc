// Other people's code and build systems, through the drivers.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>
#include <sstream>

#include "ftrace/format/names/short_name.h"
#include "test/driver/terminal.h"

namespace ftrace::test {
namespace {

using testing::HasSubstr;

using CallCounts = std::map<std::string, long>;

std::string name_in_log(const std::string& symbol) {
  char name[kMaxNameBytes];
  return {name, short_name(symbol, name)};
}

CallCounts counts_in_log(const std::string& log) {
  std::istringstream lines(call_tree(log));
  CallCounts counts;
  for (std::string line; std::getline(lines >> std::ws, line);) ++counts[line];
  return counts;
}

// From a profile with names written out. A call is a `cfn=` line and then a `calls=` line.
CallCounts counts_in_callgrind_profile(const std::string& profile) {
  std::istringstream lines(profile);
  CallCounts counts;
  std::string callee;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("cfn=")) callee = line.substr(4);
    if (line.starts_with("calls=")) counts[callee] += std::stol(line.substr(6));
  }
  return counts;
}

TEST(RealCode, AThreadedJsonProgramMakesTheCallsThatCallgrindCounts) {
  const Terminal terminal;
  // callgrind would count a function's .part and .cold pieces as calls.
  terminal.type("ftrace-c++ -O2 -fno-partial-inlining -fno-reorder-blocks-and-partition -c '" +
                source_path("test/driver/programs/threaded_json.cc") + "' -o json.o\n" +
                "ftrace-c++ -pthread json.o");
  const std::string output = terminal.type("./a.out");
  EXPECT_THAT(output, HasSubstr(R"({"id":16,"name":"item 4","ratio":0.5714285714285714})"));
  EXPECT_EQ(terminal.type("./a.out --ftrace-out=log"), output);

  terminal.type(
      "valgrind -q --tool=callgrind --demangle=no --compress-strings=no --separate-recs=1 "
      "--callgrind-out-file=profile ./a.out");
  const CallCounts by_symbol = counts_in_callgrind_profile(terminal.read("profile"));
  std::istringstream symbols(terminal.type("nm --defined-only --just-symbols json.o"));
  CallCounts expected;
  for (std::string symbol; std::getline(symbols, symbol);) {
    if (by_symbol.contains(symbol)) expected[name_in_log(symbol)] += by_symbol.at(symbol);
  }
  EXPECT_GT(expected.size(), 30);
  EXPECT_EQ(counts_in_log(terminal.read("log")), expected);
}

TEST(RealCode, GoogleTestsSamplesBuiltByCMakePrintTheSameWhenTraced) {
  const Terminal terminal;
  terminal.type("CC=ftrace-cc CXX=ftrace-c++ cmake -Wno-deprecated -S " GTEST_SOURCE_DIR
                " -B . -Dgtest_build_samples=ON -DBUILD_GMOCK=OFF -DBUILD_SHARED_LIBS=ON\n"
                "cmake --build . -j2 2>&1");
  for (int sample = 1; sample <= 10; ++sample) {
    const std::string command =
        "env -i googletest/sample" + std::to_string(sample) + "_unittest --gtest_print_time=0";
    const std::string output = terminal.type(command);
    EXPECT_EQ(terminal.type(command + " --ftrace-out=log"), output) << command;
    CallCounts counts = counts_in_log(terminal.read("log"));
    EXPECT_EQ(counts["main"], 1) << command;
    EXPECT_EQ(counts["testing::UnitTest::Run"], 1) << command;
    EXPECT_EQ(std::to_string(counts["testing::Test::Run"]) + "\n",
              terminal.type(command + " | grep -c '^\\[ RUN'"))
        << command;
  }
}

TEST(RealCode, CMakeFindsTheArchiverForLinkTimeOptimisation) {
  for (const std::string compiler : {"gcc", "clang"}) {
    const Terminal terminal;
    terminal.write("CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.10)
project(calls C)
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION ON)
add_library(calls STATIC calls.c)
add_executable(program empty.c)
target_link_libraries(program calls)
)");
    terminal.write("empty.c", "");
    terminal.type("export FTRACE_CC=" + compiler + "; CC=ftrace-cc cmake -B out; make -C out");
    EXPECT_EQ(terminal.trace_calls("out/program"), kCallsTree) << compiler;
  }
}

TEST(RealCode, MakesBuiltInRulesWork) {
  const Terminal terminal;
  terminal.type("make CC=ftrace-cc CFLAGS='-O2 -MMD' calls");
  EXPECT_EQ(terminal.trace_calls("./calls"), kCallsTree);
}

// libtool links a C++ library with -nostdlib and the objects that it saw the compiler use.
TEST(RealCode, AutoconfAndLibtoolBuildATracedLibrary) {
  const Terminal terminal;
  terminal.write("configure.ac", R"(AC_INIT([calls], [1])
AC_CONFIG_AUX_DIR([aux])
AM_INIT_AUTOMAKE([foreign])
AC_PROG_CC
AC_PROG_CXX
LT_INIT([disable-static])
AC_CHECK_FUNCS([strdup no_such_function])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
)");
  terminal.write("Makefile.am", R"(lib_LTLIBRARIES = libcalls.la
libcalls_la_SOURCES = library.cc
bin_PROGRAMS = host
host_LDADD = libcalls.la
)");
  terminal.write("library.cc", "#define AS_LIBRARY\nextern \"C\" {\n#include \"calls.c\"\n}\n");
  terminal.write("host.c", "void branch(int); int main(void) { branch(1); return 0; }");
  const std::string output = terminal.type(
      "exec 2>&1; autoreconf -i\n"
      "./configure CC=ftrace-cc CXX=ftrace-c++ LDFLAGS=-Wl,--gc-sections; make");
  EXPECT_THAT(output, HasSubstr("checking for strdup... yes"));
  EXPECT_THAT(output, HasSubstr("checking for no_such_function... no"));
  terminal.type("./host --ftrace-out=log");
  EXPECT_EQ(call_tree(terminal.read("log")), "main\n  branch\n    leaf\n    leaf\n");
}

}  // namespace
}  // namespace ftrace::test
