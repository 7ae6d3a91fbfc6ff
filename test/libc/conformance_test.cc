// Each program in programs/ is built on glibc and on the mini libc, and must do the same on both,
// traced or not.

#include <gtest/gtest.h>

#include "test/support/workspace.h"

#include <sstream>

namespace ftrace::test {
namespace {

struct Program {
  std::string name;
  std::string source;
  Arguments flags = {"-D_GNU_SOURCE"};
};

void PrintTo(const Program& program, std::ostream* out) { *out << program.source; }

// The outputs run to megabytes, so this names only the first line that differs.
testing::AssertionResult same_text(const std::string& expected, const std::string& actual) {
  if (expected == actual) return testing::AssertionSuccess();
  std::istringstream expected_lines(expected);
  std::istringstream actual_lines(actual);
  std::string wanted;
  std::string got;
  int number = 0;
  while (wanted == got && (expected_lines || actual_lines)) {
    wanted = got = "";
    std::getline(expected_lines, wanted);
    std::getline(actual_lines, got);
    number++;
  }
  return testing::AssertionFailure()
         << "line " << number << "\nglibc: " << wanted << "\nmini:  " << got;
}

class Conformance : public testing::TestWithParam<Program> {
 protected:
  // The programs make files, so each run has a folder of its own.
  static Outcome run_alone(const Arguments& command) {
    return Workspace().run(command, {.environment = {"TZ=CET-1CEST,M3.5.0,M10.5.0/3"}});
  }

  static void expect_same(const Outcome& expected, const Outcome& actual) {
    EXPECT_EQ(actual.exit_code, 0) << "signal " << actual.signal;
    EXPECT_TRUE(same_text(expected.out, actual.out));
    EXPECT_TRUE(same_text(expected.err, actual.err));
  }
};

TEST_P(Conformance, BehavesAsOnGlibcTracedOrNot) {
  const std::string source = source_path("test/libc/programs/" + GetParam().source);
  // Without -fno-builtin the compiler would work many of the answers out itself.
  Arguments flags = {"-O1", "-fno-builtin", "-fstack-protector-strong"};
  flags.insert(flags.end(), GetParam().flags.begin(), GetParam().flags.end());
  flags.emplace_back("-lm");

  const Workspace glibc;
  Arguments compile = {source.ends_with(".c") ? "gcc" : "g++", source, "-o", "program"};
  compile.insert(compile.end(), flags.begin(), flags.end());
  const Outcome compiled = glibc.run(compile);
  ASSERT_EQ(compiled.exit_code, 0) << compiled.err;
  const Outcome expected = run_alone({glibc.path("program")});
  ASSERT_EQ(expected.exit_code, 0) << expected.err;
  ASSERT_NE(expected.out, "");

  const Workspace mini;
  flags.emplace_back("--libc=mini");
  const std::string program = mini.build(source, flags);
  expect_same(expected, run_alone({program}));
  expect_same(expected, run_alone({program, "--ftrace-out=/dev/null", "--strace"}));
}

INSTANTIATE_TEST_SUITE_P(
    MiniLibc, Conformance,
    testing::Values(
        Program{"Allocator", "allocator.c"}, Program{"Files", "files.c"},
        Program{"Mathematics", "mathematics.c"}, Program{"Numbers", "numbers.c"},
        Program{"Quad", "quad.c"}, Program{"Printf", "printf.c"},
        Program{"Processes", "processes.c"}, Program{"Scanf", "scanf.c"},
        Program{"Streams", "streams.c"}, Program{"Strings", "strings.c"},
        Program{"Threads", "threads.c"}, Program{"Time", "time.c"}, Program{"Users", "users.c"},
        Program{"Utilities", "utilities.c"}, Program{"Portability", "portability.c"},
        Program{"OwnNames", "own_names.c", {"-std=c11"}}, Program{"Locales", "locales.c"},
        Program{"Wide", "wide.c"}, Program{"WideIo", "wide_io.c"},
        Program{"Patterns", "patterns.c"}, Program{"System", "system.c"},
        Program{"Services", "services.c"}, Program{"Events", "events.c"},
        Program{"Cancellation", "cancellation.c"}, Program{"Variants", "variants.c"},
        Program{"Iostreams", "iostreams.cpp", {"-std=c++20"}},
        Program{"Cxx17", "objects.cpp", {"-std=c++17"}},
        Program{"Cxx20", "objects.cpp", {"-std=c++20"}}, Program{"Stb", "images.c", {"-I" STB_DIR}},
        Program{"Duktape", "javascript.c", {"-O0", "-I" DUKTAPE_DIR, DUKTAPE_DIR "/duktape.c"}}),
    [](const auto& entry) { return entry.param.name; });

}  // namespace
}  // namespace ftrace::test
