// Links by mold. test/toolchains runs these again with a current one.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "test/driver/terminal.h"

namespace ftrace::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

constexpr char kTree[] = "main\n  used\n";

class Mold : public testing::Test {
 protected:
  Mold() {
    terminal_.write("part.c", R"(#include <ftrace.h>
void missing(void);
void unused(void) { FTRACE_MARK("never"); missing(); }
int used(void) { return 0; }
)");
    terminal_.write("main.c", R"(#include <ftrace.h>
int used(void);
int main(void) { FTRACE_MARK("here"); return used(); }
)");
  }

  // The link fails unless `unused` is dropped.
  void expect_collected(const std::string& commands) const {
    terminal_.type(
        "rm -f a.out; mkdir -p tmp; export TMPDIR=$PWD/tmp\n"
        "flags='-ffunction-sections -Wl,--gc-sections'\n" +
        commands + "\n./a.out --ftrace-out=log; rmdir tmp");
    EXPECT_EQ(terminal_.type("grep ^FUN log | cut -c50-"), kTree) << commands;
    EXPECT_THAT(terminal_.type("grep ^MRK log"), HasSubstr("here")) << commands;
    EXPECT_THAT(terminal_.type("readelf -SW a.out"), HasSubstr(" ftrace_marks ")) << commands;
  }

  Terminal terminal_;
};

TEST_F(Mold, DropsUnusedFunctionsThatHaveSleds) {
  expect_collected("ftrace-cc -fuse-ld=mold $flags main.c part.c");
  expect_collected("ftrace-clang -fuse-ld=mold $flags main.c part.c");
}

TEST_F(Mold, NeedsNoMoreOfTmpdirThanTheCompilerDoes) {
  expect_collected("TMPDIR=absent ftrace-cc -fuse-ld=mold $flags main.c part.c");
}

TEST_F(Mold, DropsThemFromArchives) {
  terminal_.type(
      "ftrace-cc -ffunction-sections -c main.c part.c; mkdir lib\n"
      "ar rc lib/libwhole.a part.o; ar rcT lib/libthin.a part.o");
  for (const std::string input : {"lib/libwhole.a", "-L lib -lwhole", "-Llib -l:libthin.a"}) {
    expect_collected("ftrace-cc -fuse-ld=mold $flags main.o " + input);
  }
}

TEST_F(Mold, IsKnownHoweverItIsChosen) {
  terminal_.type(
      "ftrace-cc -ffunction-sections -c main.c part.c\n"
      "mkdir own; ln -s \"$(command -v mold)\" own/ld");
  for (const std::string command :
       {"ftrace-cc -Bown", "ftrace-clang --ld-path=own/ld", "mold -run ftrace-cc"}) {
    expect_collected(command + " $flags main.o part.o");
  }
}

TEST_F(Mold, NamesTheUsersOwnFiles) {
  const std::string link = "ftrace-cc -fuse-ld=mold -Wl,--gc-sections ";
  terminal_.type("ftrace-cc -ffunction-sections -c main.c part.c\n" + link +
                 "-Wl,--dependency-file=inputs,-Map,map main.o part.o");
  const auto names_original = AllOf(HasSubstr(" main.o"), Not(HasSubstr("ftrace-link")));
  EXPECT_THAT(terminal_.read("inputs"), AllOf(names_original, Not(HasSubstr("/proc/"))));
  EXPECT_THAT(terminal_.read("map"), names_original);
  const Outcome failed = terminal_.attempt(link + "main.o");
  EXPECT_EQ(failed.exit_code, 1);
  EXPECT_THAT(failed.err, AllOf(HasSubstr("undefined symbol: used"), names_original));
}

TEST_F(Mold, LosesNoSledOfAnInputThatOnlyAScriptNames) {
  terminal_.write("more.c", "void missing(void) {}");
  terminal_.write("script", "INPUT(part.o)");
  expect_collected(
      "ftrace-clang -ffunction-sections -c main.c part.c more.c\n"
      "ftrace-clang -fuse-ld=mold $flags main.o more.o script");
}

// mold puts notes of different alignments in one segment.
TEST_F(Mold, ALibraryAndTheToolFindTheProgramsRuntime) {
  terminal_.write("host.c", R"(#include <dlfcn.h>
int main(void) { ((void (*)(int))dlsym(dlopen("./calls.so", RTLD_NOW), "branch"))(1); })");
  terminal_.type(
      "ftrace-cc -fuse-ld=mold -shared -fPIC -DAS_LIBRARY calls.c -o calls.so\n"
      "ftrace-cc -fuse-ld=mold host.c");
  for (const std::string way :
       {"./a.out --ftrace-out=log", "ftrace run --ftrace-out=log -- ./a.out"}) {
    terminal_.type(way);
    EXPECT_EQ(call_tree(terminal_.read("log")), "main\n  branch\n    leaf\n    leaf\n") << way;
  }
  EXPECT_THAT(terminal_.type("ftrace functions a.out"), Not(HasSubstr("ftrace::")));
}

TEST_F(Mold, AStaticProgramsSymbolsAreNotCalledCorrupt) {
  terminal_.type("ftrace-cc -fuse-ld=mold -static calls.c");
  EXPECT_EQ(terminal_.trace_calls(), kCallsTree);
}

}  // namespace
}  // namespace ftrace::test
