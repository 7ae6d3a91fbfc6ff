// CMake's package, Meson, and the ways in which a build tree keeps its compiler.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "test/driver/terminal.h"

namespace ftrace::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

constexpr char kHost[] = "void branch(int); int main(void) { branch(1); return 0; }";
constexpr char kHostTree[] = "main\n  branch\n    leaf\n    leaf\n";

std::string trace(const Terminal& terminal, const std::string& program) {
  terminal.type(program + " --ftrace-out=log");
  return call_tree(terminal.read("log"));
}

std::string project(const std::string& rest) {
  return "cmake_minimum_required(VERSION 3.10)\nproject(calls C)\n"
         "find_package(ftrace 0.2 REQUIRED)\n" +
         rest;
}

TEST(CMakePackage, EnablesTheTargetsThatItIsGivenAndNoOthers) {
  const Terminal terminal;
  terminal.write("host.c", kHost);
  terminal.write("CMakeLists.txt", project(R"(
add_library(calls SHARED calls.c)
add_library(own::calls ALIAS calls)
target_compile_definitions(calls PRIVATE AS_LIBRARY)
add_executable(host host.c)
target_link_libraries(host calls)
add_executable(plain calls.c)
target_link_libraries(plain ftrace::headers)
add_executable(small calls.c)
ftrace_enable(host own::calls)
ftrace_enable(host)
ftrace_enable(small LIBC mini)
)"));
  // The launcher is kept, and runs the compiler itself.
  terminal.write("launcher", "#!/bin/sh\necho \"$1\" >>\"$0.log\"\nexec \"$@\"\n");
  terminal.type(
      "chmod +x launcher\n"
      "CC=clang cmake -G Ninja -B out -DCMAKE_C_COMPILER_LAUNCHER=$PWD/launcher\n"
      "ninja -j1 -C out");
  EXPECT_EQ(trace(terminal, "out/host"), kHostTree);
  EXPECT_EQ(terminal.type("sed 's,.*/,,' launcher.log | uniq"), "clang\n");
  EXPECT_THAT(terminal.type("readelf -SW out/plain"),
              AllOf(Not(HasSubstr("ftrace")), Not(HasSubstr("xray"))));
  EXPECT_THAT(trace(terminal, "out/small"), HasSubstr("  printf\n"));
  EXPECT_THAT(terminal.type("ninja -C out"), HasSubstr("no work to do"));
}

TEST(CMakePackage, AnArchiveThatUsesTheApiLinksIntoAnyProgram) {
  const Terminal terminal;
  terminal.write(
      "part.c",
      "#include <ftrace.h>\nint part(void) { FTRACE_MARK(\"here\"); return ftrace_stop(); }");
  terminal.write("user.c", "int part(void); int main(void) { return part(); }");
  terminal.write("CMakeLists.txt", project(R"(
add_library(part STATIC part.c)
link_libraries(part)
add_executable(traced user.c)
add_executable(plain user.c)
ftrace_enable(part traced)
)"));
  terminal.type("cmake -G Ninja -B out; ninja -j1 -C out; out/plain; out/traced --ftrace-out=log");
  EXPECT_THAT(terminal.read("log"), AllOf(HasSubstr("  part\n"), HasSubstr("here\n")));
}

TEST(CMakePackage, RebuildsATreeThatWasBuiltWithoutIt) {
  const Terminal terminal;
  terminal.write("CMakeLists.txt", project("add_executable(calls calls.c)\n"));
  terminal.type(
      "CC='ccache gcc' cmake -B out; make -C out\n"
      "echo 'ftrace_enable(calls)' >>CMakeLists.txt; cmake -B out; make -C out");
  EXPECT_EQ(terminal.trace_calls("out/calls"), kCallsTree);
}

TEST(CMakePackage, SaysWhatIsWrongWithACall) {
  const Terminal terminal;
  const auto complaint = [&](const std::string& line) {
    terminal.write("CMakeLists.txt",
                   "cmake_minimum_required(VERSION 3.10)\nproject(calls NONE)\n" + line);
    const Outcome outcome = terminal.attempt("cmake -B out");
    EXPECT_EQ(outcome.exit_code, 1) << line;
    return outcome.err;
  };
  const std::string find = "find_package(ftrace)\nadd_library(headers INTERFACE)\n";
  EXPECT_THAT(complaint(find + "ftrace_enable(typo)"), HasSubstr("no target named typo"));
  EXPECT_THAT(complaint(find + "ftrace_enable(headers)"), HasSubstr("no code for headers"));
  EXPECT_THAT(complaint(find + "ftrace_enable(headers LIBC tiny)"), HasSubstr("Usage"));
  EXPECT_THAT(complaint("find_package(ftrace 999 REQUIRED)"),
              HasSubstr("version: " FTRACE_VERSION));
}

// The recipes of docs/building.md. ninja runs with nothing in its environment.
TEST(Meson, BuildsWithEitherDriverAndKeepsIt) {
  for (const auto& [setup, compiler] :
       {std::pair("CC=ftrace-cc meson setup out -Db_lto=true", "GCC"),
        std::pair("meson setup out --native-file=traced.ini", "clang")}) {
    const Terminal terminal;
    terminal.write("host.c", kHost);
    terminal.write("traced.ini", "[binaries]\nc = 'ftrace-clang'\ncpp = 'ftrace-clang++'\n");
    terminal.write("meson.build", R"(project('calls', 'c', default_options: ['werror=true'])
calls = both_libraries('calls', 'calls.c', c_args: '-DAS_LIBRARY')
executable('shared', 'host.c', link_with: calls.get_shared_lib())
executable('static', 'host.c', link_with: calls.get_static_lib())
)");
    terminal.type(std::string(setup) + "\nninja -j1 -C out");
    EXPECT_EQ(trace(terminal, "out/shared"), kHostTree) << setup;
    EXPECT_EQ(trace(terminal, "out/static"), kHostTree) << setup;
    EXPECT_THAT(terminal.type("readelf -p .debug_str out/shared"),
                HasSubstr(compiler == std::string("GCC") ? "GNU" : "clang version"));
  }
}

TEST(ClangDrivers, RunClangWhateverTheEnvironmentSays) {
  const Terminal terminal;
  for (const std::string driver : {"ftrace-clang", "ftrace-clang++ -xc++"}) {
    terminal.type("FTRACE_CC=gcc FTRACE_CXX=g++ " + driver + " calls.c");
    EXPECT_EQ(terminal.trace_calls(), kCallsTree) << driver;
    EXPECT_THAT(terminal.type("readelf -SW a.out"), HasSubstr("xray_instr_map")) << driver;
  }
}

TEST(ClangDrivers, ALinkWithAVersionRunsThatVersion) {
  const Terminal terminal;
  terminal.write("clang-77", "#!/bin/sh\necho seventy-seven\n");
  EXPECT_EQ(
      terminal.type("chmod +x clang-77; ln -s \"$(command -v ftrace-clang)\" ftrace-clang-77\n"
                    "PATH=$PWD:$PATH ftrace-clang-77 --version"),
      "seventy-seven\n");
  EXPECT_EQ(terminal.attempt("./ftrace-clang-77 calls.c").err,
            "ftrace-clang: error: cannot find clang-77 on PATH\n");
}

TEST(CompilerOption, OutranksTheVariableAndMayNameADriver) {
  const Terminal terminal;
  for (const std::string option : {"--compiler=clang", "--compiler ftrace-clang"}) {
    terminal.type("FTRACE_CC=gcc ftrace-cc " + option + " calls.c");
    EXPECT_EQ(terminal.trace_calls(), kCallsTree) << option;
    EXPECT_THAT(terminal.type("readelf -SW a.out"), HasSubstr("xray_instr_map")) << option;
  }
  EXPECT_THAT(terminal.attempt("ftrace-cc -O2 --compiler=clang calls.c").err,
              HasSubstr("must come first"));
  EXPECT_THAT(terminal.attempt("ftrace-cc --compiler=absent calls.c").err,
              HasSubstr("cannot find \"absent\", which --compiler names"));
}

}  // namespace
}  // namespace ftrace::test
