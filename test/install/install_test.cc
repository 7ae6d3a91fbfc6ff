// Installed trees, after they have been moved.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "test/driver/terminal.h"

namespace ftrace::test {
namespace {

using testing::HasSubstr;

// A space and a comma, which -Wl, would split at.
const std::string kTree = "'moved, tree'";

class Tarball : public testing::Test {
 protected:
  Tarball() {
    const std::string name = "ftrace-" FTRACE_VERSION "-linux-x86_64";
    terminal_.type("tar -xzf '" + built_path(name + ".tar.gz") + "'; mv " + name + " " + kTree);
  }

  Terminal terminal_;
};

TEST_F(Tarball, BuildsAndTracesWithTheSystemsLibc) {
  for (const char* options : {"-O2", "-O2 -flto=2 -Wl,--gc-sections", "-static",
                              "-fuse-ld=mold -Wl,--gc-sections", "--compiler=clang"}) {
    terminal_.type(kTree + "/bin/ftrace-cc " + options + " -include ftrace.h calls.c");
    EXPECT_EQ(terminal_.trace_calls(), kCallsTree) << options;
  }
}

TEST_F(Tarball, BuildsAndTracesWithTheMiniLibc) {
  terminal_.type(kTree + "/bin/ftrace-cc --libc=mini -O2 -include ftrace.h calls.c -lm");
  EXPECT_THAT(terminal_.trace_calls(), HasSubstr("    leaf\n  leaf\n  printf\n"));
}

TEST_F(Tarball, UsesNoFileOfTheCheckout) {
  const std::string commands =
      terminal_.type("for libc in system mini; do " + kTree +
                     "/bin/ftrace-cc -v --libc=$libc -include ftrace.h calls.c 2>&1; done");
  EXPECT_THAT(commands, HasSubstr("moved, tree/lib/ftrace/dynamic.o"));
  EXPECT_THAT(commands, testing::Not(HasSubstr(built_path(""))));
}

TEST_F(Tarball, WorksThroughLinksOfAnyName) {
  terminal_.write("main.cc", "#include <iostream>\nint main() { std::cout << \"linked\"; }");
  EXPECT_EQ(terminal_.type("mkdir links; ln -s ../" + kTree + "/bin/ftrace-c++ links/CC\n" +
                           "PATH=links:$PATH CC main.cc; ./a.out --ftrace-out=log"),
            "linked");
  EXPECT_THAT(call_tree(terminal_.read("log")), HasSubstr("main\n"));
}

TEST_F(Tarball, ALibraryLoadsTheRuntimeFromTheMovedTree) {
  terminal_.write("host.c", "void branch(int); int main(void) { branch(1); return 0; }");
  terminal_.type(kTree + "/bin/ftrace-cc -shared -fPIC -DAS_LIBRARY calls.c -o libcalls.so\n" +
                 "gcc host.c ./libcalls.so; FTRACE=--ftrace-out=log ./a.out");
  EXPECT_EQ(call_tree(terminal_.read("log")), "branch\n  leaf\n  leaf\n");
  EXPECT_THAT(terminal_.read("libcalls.so"), HasSubstr("moved, tree/lib/ftrace/libftrace.so"));
}

TEST_F(Tarball, ItsReaderReadsARecording) {
  terminal_.type(kTree + "/bin/ftrace-cc calls.c; ./a.out --ftrace-record=recording");
  EXPECT_EQ(call_tree(terminal_.type(kTree + "/bin/ftrace log recording")), kCallsTree);
}

// This is how the tool runs on glibc 2.34 and 2.35. It starts itself again to make a plan.
TEST_F(Tarball, OnItsOwnGlibcTheToolAttachesToAPlainProgram) {
  terminal_.write("ticks.c", R"(#include <stdio.h>
#include <unistd.h>
void tick(void) { usleep(1000); }
int main(void) { for (puts("ready"), fflush(stdout);;) tick(); })");
  terminal_.type("gcc ticks.c");
  const Process process({terminal_.path("a.out")});
  ASSERT_TRUE(process.await_output("ready"));
  EXPECT_THAT(
      terminal_.type(
          "export XDG_CACHE_HOME=$PWD/cache; cd " + kTree + "/lib/ftrace\n" +
          "glibc/ld-linux-x86-64.so.2 --library-path '$ORIGIN/glibc' \"$PWD/ftrace-tool\" attach " +
          std::to_string(process.pid()) + " --for=500ms --ftrace-stats 2>&1"),
      HasSubstr(" tick\n"));
}

TEST_F(Tarball, PkgConfigGivesAPlainCompilerTheRecipe) {
  const std::string start = "export PKG_CONFIG_PATH=$PWD/" + kTree + "/lib/pkgconfig\neval ";
  for (const char* compiler : {"gcc", "g++"}) {
    terminal_.type(start + compiler +
                   " -O2 -include ftrace.h calls.c \"$(pkg-config --cflags --libs ftrace)\"");
    EXPECT_EQ(terminal_.trace_calls(), kCallsTree);
    EXPECT_FALSE(std::filesystem::exists(terminal_.path("gmon.out")));
  }
}

TEST(Install, HonoursDestdirAndIsReadableByEveryone) {
  const Terminal terminal;
  const std::string install = "make -C '" + source_path("") +
                              "' MODE=" FTRACE_MODE " install DESTDIR=\"$PWD/it's staged\" " +
                              "PREFIX=/opt/ftrace\n";
  terminal.type("umask 077\n" + install + install + "mv \"it's staged/opt/ftrace\" tree");
  EXPECT_EQ(terminal.type("find tree ! -perm -o+r -o -perm -u+x ! -perm -o+x"), "");
  EXPECT_EQ(terminal.type("cd tree/share/man; ls -L man1 | sed 's/.1$//' | sort"),
            terminal.type("ls tree/bin | sort"));
  EXPECT_EQ(terminal.type("cd tree/share/man; echo man[2-9]/*"), "man3/ftrace.3 man7/ftrace.7\n");
  EXPECT_THAT(terminal.read("tree/share/doc/ftrace/notices/musl-dev.txt"),
              HasSubstr("Rich Felker"));
  terminal.type("tree/bin/ftrace-cc calls.c");
  EXPECT_EQ(terminal.trace_calls(), kCallsTree);
}

TEST(Deps, NamesWhatToInstallWhereThereIsNoApt) {
  const Terminal terminal;
  terminal.type("mkdir tools; ln -s $(command -v sed) tools");
  const Outcome outcome =
      terminal.attempt("PATH=$PWD/tools '" + source_path("build/install-packages") + "' '" +
                       source_path("build/packages.txt") + "' || echo failed");
  EXPECT_EQ(outcome.out, "failed\n");
  EXPECT_THAT(outcome.err, testing::ContainsRegex("For building:\n.*libdw-dev +elfutils"));
}

TEST(Deps, TheDemoAsksForNoOtherPackage) {
  const Terminal terminal;
  terminal.type("mkdir -p o/obj/lists");
  const std::string steps = terminal.type(
      "unset MAKEFLAGS; make -n -C '" + source_path("") +
      "' O=$PWD/o HEADER_FOLDERS= MUSL_ARCHIVE=none demo | grep -F 'echo \"The package'"
      " || echo none");
  EXPECT_EQ(steps, "none\n");
}

TEST(Warnings, AreErrorsOnlyWhenAskedFor) {
  const Terminal terminal;
  const std::string show = "unset WERROR MAKEFLAGS; make -n -C '" + source_path("") +
                           "' O=$PWD/o $PWD/o/obj/tool/system/files.o ";
  terminal.type("mkdir -p o/obj/lists");
  EXPECT_THAT(terminal.type(show), HasSubstr("-Wextra -Wshadow"));
  EXPECT_THAT(terminal.type(show + "WERROR=1"), HasSubstr("-Wextra -Werror -Wshadow"));
}

}  // namespace
}  // namespace ftrace::test
