// Debian's programs under ftrace run, against what strace sees of them.

#include <algorithm>
#include <iterator>
#include <sstream>

#include "test/run/run_test.h"

namespace ftrace::test {
namespace {

class AgainstStrace : public Run {
 protected:
  Arguments words_of(const std::string& command) const {
    std::istringstream text(succeed(command));
    return {std::istream_iterator<std::string>(text), {}};
  }

  // The vDSO is not traced, and its getrandom makes a system call now and then.
  Arguments calls_outside_vdso() const {
    const Arguments vdso = words_of("setarch -R grep -F '[vdso]' /proc/self/maps | tr - ' '");
    const Arguments words = words_of("sed 's/(.*//' seen | tr -d '[]'");
    const auto number = [](const std::string& hex) { return std::stoull(hex, nullptr, 16); };
    Arguments calls;
    for (size_t i = 0; i + 1 < words.size(); i += 2) {
      if (number(words[i]) < number(vdso.at(0)) || number(words[i]) >= number(vdso.at(1)))
        calls.push_back(words[i + 1]);
    }
    return calls;
  }

  // The first process must make the same calls in the same order, from where the loader is done.
  // Addresses are not random, so that the allocators ask for the same in both runs. Python's own
  // would not: how much of an arena it can use depends on where that is mapped.
  void expect_same_calls(const std::string& command) const {
    SCOPED_TRACE(command);
    succeed(command + " >out");
    const std::string steady = "PYTHONMALLOC=malloc setarch -R ";
    succeed(steady + "strace -i -qq -e signal=none -e 'trace=!rt_sigreturn' -o seen " + command +
            " >expected");
    succeed(steady + "ftrace run --ftrace-syscalls --ftrace-only='SYS_*' --ftrace-out=log -- " +
            command + " >out");
    EXPECT_EQ(read("out"), read("expected"));
    const Arguments seen = calls_outside_vdso();
    const Arguments logged =
        words_of(R"(awk '$1 == "SYS" && !/<resumed/ { sub(/\(.*/, "", $6); print $6 }' log)");
    // The loader's last call unmaps its cache.
    const auto loaded = std::find(std::ranges::find(seen, "prlimit64"), seen.end(), "munmap");
    ASSERT_NE(loaded, seen.end());
    EXPECT_GT(logged.size(), 20U);
    EXPECT_EQ(logged, Arguments(loaded + 1, seen.end()));
  }
};

TEST_F(AgainstStrace, SeesEveryCallAfterStartUp) {
  succeed("git init -q repository && touch repository/file && mkdir folder && touch folder/{a,b}");
  expect_same_calls("ls -l folder");
  expect_same_calls("git -C repository status");
  expect_same_calls("sqlite3 db 'drop table if exists t; create table t(a); select 1'");
  expect_same_calls("bash -c 'cd folder; echo * >list; read -r line <list; echo $line'");
  expect_same_calls("/usr/bin/python3 -B -c 'import sqlite3, os; os.closerange(3, 9); print(1)'");
}

TEST_F(Run, ASharedCancellationPointHoldsTheHandlerThatInterruptsIt) {
  succeed("gcc -O2 -I '" + source_path("") + "' '" +
          source_path("test/syscalls/programs/cancellable.c") + "'");
  EXPECT_THAT(succeed("ftrace run --ftrace-syscalls -- ./a.out 2>&1"),
              testing::ContainsRegex("on_alarm\nSYS[^\n]* rt_sigsuspend[^\n]*EINTR <resumed"));
}

}  // namespace
}  // namespace ftrace::test
