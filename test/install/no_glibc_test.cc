// The tarball on a system that has musl and no glibc, as Alpine does.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "test/install/other_system.h"

namespace ftrace::test {
namespace {

using testing::HasSubstr;

const std::string kMuslGcc = "x86_64-linux-musl-gcc";

// It has no compiler, so this prints its arguments in the place of each program of one.
constexpr char kEcho[] = R"(#include <stdio.h>
int main(int argc, char** argv) {
  for (int i = 0; i < argc; i++) puts(argv[i]);
})";

// Attaches to a child from inside the same namespaces, and prints the counts.
constexpr char kAttacher[] = R"(#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>
__attribute__((noipa)) void tick(void) { usleep(1000); }
int main(void) {
  char text[16];
  int ready[2];
  if (pipe(ready) != 0) return 1;
  const int child = fork();
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    close(ready[1]);
    for (;;) tick();
  }
  close(ready[1]);
  if (read(ready[0], text, 1) != 0) return 1;
  sprintf(text, "%d", child);
  execlp("ftrace", "ftrace", "attach", text, "--for=500ms", "--ftrace-stats", NULL);
  return 1;
})";

class OnlyMusl : public testing::Test {
 protected:
  void SetUp() override {
    if (!system_.can_be_entered()) GTEST_SKIP() << "no user namespaces here";
    system_.type("mkdir bin lib; cp /lib/ld-musl-x86_64.so.1 lib");
  }

  std::string inside(const std::string& command) { return system_.type(system_.inside(command)); }

  OtherSystem system_;
};

TEST_F(OnlyMusl, TheDriversAndWrappersStart) {
  system_.write("echo.c", kEcho);
  system_.type(kMuslGcc + " echo.c\nfor name in gcc g++ clang clang++ as; do " +
               "cp a.out bin/$name; done");
  for (const std::string driver : {"cc", "c++"})
    EXPECT_THAT(inside("ftrace-" + driver + " -c calls.c"), HasSubstr("\n-mfentry\n"));
  for (const std::string driver : {"clang", "clang++"})
    EXPECT_THAT(inside("ftrace-" + driver + " -S calls.c"), HasSubstr("\n-fxray-instrument\n"));
  EXPECT_EQ(inside("/ftrace/lib/ftrace/gcc/as --version"), "/bin/as\n--version\n");
  EXPECT_THAT(system_.attempt(system_.inside("/ftrace/lib/ftrace/mold/ld")).err,
              HasSubstr("it is only for the drivers to run"));
}

TEST_F(OnlyMusl, TheToolReadsARecordingAndAttaches) {
  system_.write("attacher.c", kAttacher);
  system_.type("ftrace-cc --compiler=" + kMuslGcc + " calls.c\nftrace-cc --compiler=" + kMuslGcc +
               " attacher.c -o attacher");
  inside("/a.out --ftrace-record=recording");
  EXPECT_EQ(call_tree(inside("ftrace log recording")), kCallsTree);
  EXPECT_THAT(system_.attempt(system_.inside("/attacher 2>&1")).out, HasSubstr(" tick\n"));
}

}  // namespace
}  // namespace ftrace::test
