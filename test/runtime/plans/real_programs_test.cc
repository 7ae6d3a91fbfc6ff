// The distribution's own programs give the same output when they are traced.
#include "test/runtime/plans/planned.h"
#include "test/support/report.h"

namespace ftrace::test {
namespace {

struct RealProgram {
  std::string name;
  Arguments command;
};

void PrintTo(const RealProgram& program, std::ostream* out) { *out << program.name; }

class RealPrograms : public Traced, public testing::WithParamInterface<RealProgram> {};

TEST_P(RealPrograms, GiveTheSameOutputTraced) {
  write("input.c", "int f(int n) { int s = 0; while (n--) s += n * n; return s; }\n");
  write("other.c", "int f(int n) { return n; }\n");
  const Arguments& command = GetParam().command;
  const Outcome untraced = run(command);
  ASSERT_NE(untraced.out, "") << untraced.err;
  for (const char* flag : {"--ftrace-libcalls", "--ftrace-module=*"}) {
    SCOPED_TRACE(flag);
    const Outcome traced = run(under_run({"--ftrace-stats", flag}, command));
    EXPECT_EQ(traced.exit_code, untraced.exit_code) << traced.err.substr(0, 2000);
    EXPECT_EQ(traced.out, untraced.out);
    EXPECT_THAT(traced.err, testing::Not(testing::HasSubstr("ftrace: cannot")));
    const Report stats(traced.err);
    EXPECT_GT(stats.functions().size(), 50);
    EXPECT_GT(stats.calls_of_all("malloc"), 0);
  }
}

INSTANTIATE_TEST_SUITE_P(
    , RealPrograms,
    testing::Values(
        RealProgram{"bash",
                    {"bash", "-c",
                     "f() { (($1 < 2)) && echo $1 || echo $(($(f $(($1 - 1))) + $(f $(($1 - "
                     "2))))); }; f 5"}},
        RealProgram{"cc1", {"gcc", "-O2", "-S", "input.c", "-o", "-"}},
        RealProgram{"git", {"git", "diff", "--no-index", "--word-diff", "input.c", "other.c"}},
        RealProgram{"python3",
                    {"/usr/bin/python3", "-c",
                     "import json, threading, zlib\nt = threading.Thread(target=lambda: "
                     "print(json.dumps(list(zlib.compress(b'ab' * 99)))))\nt.start()"}},
        RealProgram{"sqlite3",
                    {"sqlite3", ":memory:",
                     "with recursive n(i) as (select 1 union all select i + 1 from n where i < "
                     "999) select sum(i * i), max(hex(i)) from n"}}),
    [](const auto& each) { return each.param.name; });

}  // namespace
}  // namespace ftrace::test
