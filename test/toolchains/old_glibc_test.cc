// Programs and libraries on glibc 2.28, which has libdl and libpthread apart.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "test/driver/terminal.h"
#include "test/install/other_system.h"
#include "test/toolchains/toolchains.h"

namespace ftrace::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

std::string driver() { return "ftrace-cc --compiler=" + current_gcc("gcc") + " "; }

TEST(OldGlibc, AProgramGainsNoLibrary) {
  const Terminal terminal;
  terminal.type(driver() + on_old_glibc() + " calls.c");
  EXPECT_EQ(terminal.trace_calls(), kCallsTree);
  EXPECT_THAT(terminal.type("readelf -d a.out"),
              AllOf(HasSubstr("libc.so.6"), Not(HasSubstr("libdl")), Not(HasSubstr("libpthread"))));
  terminal.type(driver() + "-static calls.c");
  EXPECT_EQ(terminal.trace_calls(), kCallsTree);
}

TEST(OldGlibc, AConfigureScriptFindsNoFunctionThatItLacks) {
  const Terminal terminal;
  for (const std::string name : {"close_range", "closefrom", "execveat"}) {
    terminal.write("probe.c", "char " + name + "(void); int main(void) { return " + name + "(); }");
    for (const char* kind : {"", "-static "}) {
      EXPECT_THAT(terminal.attempt(driver() + kind + "probe.c").err,
                  HasSubstr("undefined reference to `" + name));
    }
  }
}

TEST(OldGlibc, ALibraryLoadsTheRuntimeIntoAPlainProgram) {
  const Terminal terminal;
  terminal.write("host.c", "void branch(int); int main(void) { branch(1); return 0; }");
  terminal.type(driver() + "-shared -fPIC -DAS_LIBRARY -Wl,-z,defs calls.c -o libcalls.so\n" +
                current_gcc("gcc") + " " + on_old_glibc() + " host.c ./libcalls.so\n" +
                "FTRACE=--ftrace-out=log ./a.out");
  EXPECT_EQ(call_tree(terminal.read("log")), "branch\n  leaf\n  leaf\n");
}

TEST(OldGlibc, ThreadsEndInTimeWhenLibpthreadComesWithAPlugin) {
  const Terminal terminal;
  terminal.write("plugin.c", R"(#include <pthread.h>
void* work(void* unused) { return unused; }
__attribute__((constructor)) void start(void) {
  pthread_t thread;
  for (int i = 0; i < 300; i++) pthread_create(&thread, 0, work, 0), pthread_join(thread, 0);
})");
  terminal.write("host.c", R"(#include <dlfcn.h>
int main(void) { return !dlopen("./plugin.so", RTLD_NOW); })");
  terminal.type(driver() + "-shared -fPIC -pthread plugin.c -o plugin.so\n" + driver() +
                on_old_glibc() + " host.c -ldl; ./a.out --ftrace-record=recording");
  EXPECT_EQ(terminal.type("ftrace log recording | grep -c ' work$'"), "300\n");
  // A thread that seems to live keeps a whole block of the file.
  EXPECT_LT(std::filesystem::file_size(terminal.path("recording")), 1 << 20);
}

TEST(OldGlibc, FtraceRunTracesAPlainProgram) {
  const Terminal terminal;
  terminal.type(current_gcc("gcc") + " " + on_old_glibc() + " calls.c\n" +
                "ftrace run --ftrace-out=log --ftrace-under=main -- ./a.out");
  EXPECT_EQ(call_tree(terminal.read("log")), kCallsTree);
}

// The compiler's own programs need no more than glibc 2.17.
class OnlyOldGlibc : public testing::Test {
 protected:
  OnlyOldGlibc() {
    system_.share(fetched(".."), "tools");
    system_.share(fetched("../x86_64-conda-linux-gnu/sysroot/lib64"), "lib64");
    system_.type("ln -s tools/x86_64-conda-linux-gnu/bin bin");
  }

  std::string inside(const std::string& command) { return system_.type(system_.inside(command)); }

  const std::string gcc_ = "/tools/bin/x86_64-conda-linux-gnu-gcc";
  OtherSystem system_;
};

TEST_F(OnlyOldGlibc, TheTarballBuildsTracesAndReadsOnBothLibcs) {
  ASSERT_THAT(inside("/lib64/libc.so.6"), HasSubstr("version 2.28"));
  for (const char* options : {"-O2 -flto", "-static", "--libc=mini"}) {
    inside("ftrace-cc --compiler=" + gcc_ + " " + options + " calls.c");
    EXPECT_EQ(inside("/a.out --ftrace-record=recording --ftrace-only=main,branch,leaf"),
              "total 14\n");
    EXPECT_EQ(call_tree(inside("ftrace log recording")), kCallsTree);
  }
}

TEST_F(OnlyOldGlibc, TheTarballTracesAPlainProgramWithItsValues) {
  inside(gcc_ + " -g calls.c");
  inside("ftrace run --ftrace-out=log --ftrace-under=main -- /a.out");
  EXPECT_EQ(call_tree(system_.read("log")), kCallsTree);
  inside("ftrace run --ftrace-out=log --ftrace-args=leaf -- /a.out");
  EXPECT_THAT(system_.read("log"), HasSubstr("leaf(amount=10)"));
}

}  // namespace
}  // namespace ftrace::test
