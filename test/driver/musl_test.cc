// musl as the system's libc. test/toolchains runs the hazards on it.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <csignal>

#include "test/driver/terminal.h"

namespace ftrace::test {
namespace {

using testing::HasSubstr;

class Musl : public testing::TestWithParam<const char*> {
 protected:
  static std::string driver() {
    return std::string("ftrace-cc --compiler=x86_64-linux-musl-gcc ") + GetParam() + " ";
  }

  Terminal terminal_;
};

TEST_P(Musl, AProgramTraces) {
  terminal_.type(driver() + "calls.c");
  EXPECT_EQ(terminal_.trace_calls(), kCallsTree);
  terminal_.type("FTRACE=--ftrace-out=log ./a.out");
  EXPECT_EQ(call_tree(terminal_.read("log")), kCallsTree);
}

TEST_P(Musl, EveryWayOutEndsTheTraceWithItsStatus) {
  terminal_.write("ends.c", R"(#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
__attribute__((destructor)) void last(void) {}
int main(int argc, char** argv) {
  if (argc != 2) return 1;
  if (strcmp(argv[1], "exit") == 0) exit(7);
  if (strcmp(argv[1], "_exit") == 0) _exit(7);
  if (strcmp(argv[1], "quick_exit") == 0) quick_exit(7);
  if (strcmp(argv[1], "errx") == 0) errx(7, "no");
  return 7;
})");
  terminal_.type(driver() + "ends.c");
  for (const std::string way : {"return", "exit", "errx", "_exit", "quick_exit"}) {
    EXPECT_EQ(terminal_.attempt("./a.out --ftrace-out=log " + way + " --ftrace-record=recording")
                  .exit_code,
              7);
    const std::string destructor = way == "return" ? "last\n" : "  last\n";
    EXPECT_EQ(call_tree(terminal_.read("log")),
              "main\n" + (way.ends_with("_exit") ? "" : destructor))
        << way;
    EXPECT_THAT(terminal_.type("ftrace info recording"), HasSubstr("status 7")) << way;
  }
}

TEST_P(Musl, ProcessOneHasItsWholeTraceAfterAbort) {
  if (terminal_.attempt("unshare -Urpf true").exit_code != 0) GTEST_SKIP() << "no PID namespaces";
  terminal_.write("aborts.c", R"(#include <signal.h>
#include <stdlib.h>
void on_abort(int number) { (void)number; }
int main(void) {
  if (HAS_HANDLER) signal(SIGABRT, on_abort);
  abort();
})");
  for (const bool has_handler : {false, true}) {
    terminal_.type(driver() + "aborts.c -DHAS_HANDLER=" + (has_handler ? "1" : "0"));
    const Outcome outcome = terminal_.run({"unshare", "-Urpf", "./a.out", "--ftrace-out=log",
                                           "--ftrace-record=recording", "--ftrace-stats"});
    EXPECT_EQ(outcome.signal, SIGSEGV);
    EXPECT_THAT(outcome.err, HasSubstr(" main\n"));
    EXPECT_EQ(call_tree(terminal_.read("log")), has_handler ? "main\n  on_abort\n" : "main\n");
    EXPECT_THAT(terminal_.type("ftrace info recording"), HasSubstr("killed by signal 11"));
  }
}

TEST_P(Musl, AConfigureScriptFindsNoFunctionThatItLacks) {
  for (const std::string name : {"makecontext", "close_range", "ssignal"}) {
    terminal_.write("probe.c",
                    "char " + name + "(void); int main(void) { return " + name + "(); }");
    EXPECT_THAT(terminal_.attempt(driver() + "probe.c").err,
                HasSubstr("undefined reference to `" + name));
  }
}

INSTANTIATE_TEST_SUITE_P(, Musl, testing::Values("", "-static"));

}  // namespace
}  // namespace ftrace::test
