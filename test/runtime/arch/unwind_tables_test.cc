// A program may take a backtrace from a signal handler, at any instruction of ours.

#include "test/runtime/traced.h"

namespace ftrace::test {
namespace {

// GCC's -Oz loads a constant with a push and a pop, and its unwind tables do not follow the stack
// pointer.
TEST(UnwindTables, NoConstantIsLoadedThroughTheStack) {
  for (const char* file :
       {"lib/ftrace/dynamic.o", "lib/ftrace/libftrace.so", "lib/ftrace/mini/libc.a"}) {
    const Outcome code = shell(
        "set -o pipefail; objdump -d --no-show-raw-insn " + built_path(file) +
        R"( | awk 'pushed && $2 == "pop" { print } { pushed = $2 == "push" && $3 ~ /^\$/ }')");
    EXPECT_EQ(code.exit_code, 0) << code.err;
    EXPECT_EQ(code.out, "") << file;
  }
}

}  // namespace
}  // namespace ftrace::test
