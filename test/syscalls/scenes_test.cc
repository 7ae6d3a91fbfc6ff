// The scenes of programs/scenes.c: on the mini libc, rebuilt on glibc, and not rebuilt at all.

#include <regex>

#include "ftrace/format/log_line.h"
#include "test/run/run_test.h"

namespace ftrace::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::EndsWith;
using testing::HasSubstr;
using testing::MatchesRegex;
using testing::Not;

constexpr char kScenes[] =
    "--ftrace-syscalls --ftrace-only=save,load,request,nap,odd_names,bad_pointers,read_a_byte,"
    "feed,jump_out,children";

std::string replaced(const std::string& text, const char* pattern, const char* replacement) {
  return std::regex_replace(text, std::regex(pattern), replacement);
}

class SystemCalls : public Run, public testing::WithParamInterface<std::string> {
 protected:
  bool is_mini() const { return GetParam() == "Mini"; }

  static std::string built(const std::string& compiler) {
    static const Workspace space;
    const std::string program = space.path(replaced(compiler, "\\W", "_"));
    if (std::filesystem::exists(program)) return program;
    const Outcome outcome =
        space.shell("PATH='" + built_path("bin") + "':$PATH " + compiler +
                    " -O2 -D_GNU_SOURCE -fno-optimize-sibling-calls -pthread '" +
                    source_path("test/syscalls/programs/scenes.c") + "' -o " + program);
    if (outcome.exit_code != 0) throw std::runtime_error(outcome.err);
    return program;
  }

  Outcome play(const std::string& scene, const std::string& flags) const {
    if (GetParam() == "Unrebuilt") {
      return type("exec ftrace run " + flags + " -- " + built("gcc") + " " + scene);
    }
    const std::string program = built(is_mini() ? "ftrace-cc --libc=mini" : "ftrace-cc");
    return type("exec " + program + " " + scene + " " + flags);
  }

  // Each line's kind, indent and text, with no folder, pipe number or address.
  std::string plain(const std::string& log) const {
    std::string text;
    std::istringstream lines(log);
    for (std::string line; std::getline(lines, line);) {
      if (line.starts_with("FUN") || line.starts_with("SYS"))
        text += line.substr(0, kKindEnd + 1) + line.substr(kIndentStart) + "\n";
    }
    text = replaced(text, (directory().string() + "/").c_str(), "");
    text = replaced(replaced(text, "0x[0-9a-f]{6,}", "ADDRESS"), R"(pipe:\[\d+\])", "pipe");
    return replaced(text, R"([0-9.]+[num]?s>\n)", "TIME>\n");
  }

  // The scene's log, which must also be what the reader makes of its recording and of itself.
  std::string log_of(const std::string& scene, const std::string& more_flags = "") const {
    const Outcome outcome = play(
        scene, std::string(kScenes) + " --ftrace-out=log --ftrace-record=recording " + more_flags);
    EXPECT_EQ(outcome.exit_code, 0);
    EXPECT_EQ(replaced(outcome.err, ".* is stripped .*\n", ""), "");
    const auto sorted = [&](const std::string& command) {
      return plain(succeed(command + " | grep -v /missing | sort -s -k3,3n"));
    };
    EXPECT_EQ(sorted("ftrace log recording"), sorted("cat log"));
    EXPECT_EQ(sorted("ftrace log log"), sorted("cat log"));
    return plain(succeed("sort -s -k3,3n log"));
  }
};

INSTANTIATE_TEST_SUITE_P(, SystemCalls, testing::Values("Mini", "Rebuilt", "Unrebuilt"),
                         [](const auto& way) { return way.param; });

TEST_P(SystemCalls, StandUnderTheirFunctionsWithTheirFiles) {
  const std::string rename =
      is_mini() ? R"(renameat(AT_FDCWD, "new", AT_FDCWD, "data"))" : R"(rename("new", "data"))";
  const std::string log = log_of("files");
  EXPECT_THAT(log, HasSubstr(R"(
FUN save
SYS   openat(AT_FDCWD, "new", O_WRONLY|O_CREAT|O_TRUNC, 0640) = 5 <TIME>
SYS   write(5<new>, "saved\n", 6) = 6 <TIME>
SYS   )" + rename + R"( = 0 <TIME>
SYS   fsync(5<data>) = 0 <TIME>
SYS   close(5<data>) = 0 <TIME>
FUN load
SYS   openat(AT_FDCWD, "missing.conf", O_RDONLY) = -1 ENOENT <TIME>
SYS   openat(AT_FDCWD, "data", O_RDONLY) = 5 <TIME>
SYS   read(5<data>, "saved\n", 16) = 6 <TIME>
SYS   close(5<data>) = 0 <TIME>
)"));
  EXPECT_THAT(log, EndsWith(", \"done\\n\", 5) = 5 <TIME>\nSYS exit_group(0) = ? <unfinished>\n"));
  EXPECT_EQ(succeed("stat -c %a log recording"), "600\n600\n");
  EXPECT_THAT(
      succeed("ftrace tree recording"),
      ContainsRegex("load[^\n]*\n.* 1    SYS_openat.AT_FDCWD, \"missing.conf\", O_RDONLY. = "
                    "-1 ENOENT.*\n.* 1    SYS_openat.AT_FDCWD, \"data\""));
}

TEST_P(SystemCalls, ExplainASlowCallAndSurviveInARing) {
  play("requests", std::string(kScenes) + " --ftrace-record=slow --ftrace-slow=request:190ms");
  EXPECT_THAT(succeed("ftrace tree slow"),
              HasSubstr("went to SYS_nanosleep({0, 200000000}, NULL) = 0: request > nap > "));
  play("requests", std::string(kScenes) + " --ftrace-record=long --ftrace-min=190ms");
  EXPECT_THAT(plain(succeed("ftrace log long")),
              HasSubstr("FUN request\nFUN   nap\nSYS     nanosleep({0, 200000000}, NULL) = 0 <"));
  play("requests", std::string(kScenes) + " --ftrace-record=ring --ftrace-ring=4K");
  EXPECT_THAT(plain(succeed("ftrace log ring")),
              AllOf(ContainsRegex("(FUN request\nSYS   getppid\\(\\) = [0-9]+ <TIME>\n){10}"),
                    Not(HasSubstr("nanosleep"))));
}

TEST_P(SystemCalls, AreCountedAndFilteredAsFunctions) {
  const Report all(play("requests", std::string(kScenes) + " --ftrace-stats").err);
  EXPECT_EQ(all.calls("SYS_getppid"), 2000U);
  EXPECT_GE(all["SYS_nanosleep"].total, 200e6);
  EXPECT_LT(all["nap"].self, 100e6);
  const std::string flags = "--ftrace-syscalls --ftrace-clock=none ";
  EXPECT_EQ(plain(play("files", flags + "--ftrace-only=load,SYS_fsync").err),
            "SYS fsync(5<data>) = 0 <untimed>\nFUN load\n");
  EXPECT_EQ(plain(play("files", flags + "--ftrace-under=load --ftrace-only=load "
                                        "--ftrace-skip='SYS_open*,SYS_read'")
                      .err),
            "FUN load\nSYS   close(5<data>) = 0 <untimed>\n");
}

TEST_P(SystemCalls, AreAmongTheLastCallsBeforeACrash) {
  const Outcome outcome = play("crash", std::string(kScenes) + " --ftrace-last=3");
  EXPECT_EQ(outcome.signal, SIGSEGV);
  EXPECT_EQ(plain(outcome.err), R"(SYS   openat(AT_FDCWD, "data", O_RDONLY) = 5 <TIME>
SYS   read(5<data>, "saved\n", 16) = 6 <TIME>
SYS   close(5<data>) = 0 <TIME>
)");
}

TEST_P(SystemCalls, KeepOddNamesAsText) {
  const std::string log = log_of("odd_names");
  EXPECT_THAT(log, HasSubstr(R"(openat(AT_FDCWD, "café >,\"\n\033[1m\xff) = 1 <", O_WRONLY|)"));
  EXPECT_THAT(log, HasSubstr(R"(fsync(5<café \076,\"\n\033[1m\xff) = 1 <>) = 0 <TIME>)"));
  EXPECT_THAT(log, HasSubstr("...) = -1 ENAMETOOLONG <TIME>\n"));
  EXPECT_THAT(log, ContainsRegex(R"(chdir\("/{100}"\.\.\."/{291}name.conf"\))"));
  EXPECT_THAT(log, HasSubstr(R"(connect(-1, {AF_UNIX, "sock"}, 6))"));
  EXPECT_THAT(log, HasSubstr(R"(connect(-1, {AF_UNIX, @"abstract"}, 11))"));
  EXPECT_THAT(log, HasSubstr("connect(-1, {AF_INET6, 0:0:0:0:0:0:0:1, port 80}, 28)"));
  for (const std::string file : {"recording", "log"}) {
    EXPECT_EQ(succeed("ftrace calls " + file + R"( --under=odd_names --format=json | python3 -c '
import json, sys
values = json.load(sys.stdin)[1]["values"]
print(values["arg2"], values["arg4"], values["result"] + 1)')"),
              "café >,\"\n\x1b[1m\\xff) = 1 < 0600 6\n");
  }
}

TEST_P(SystemCalls, ShowBadPointersAsAddresses) {
  EXPECT_THAT(log_of("bad_pointers"), HasSubstr(R"(
SYS   chdir("eee"...) = -1 EFAULT <TIME>
SYS   chdir(0x8) = -1 EFAULT <TIME>
SYS   writev(-1, 0x10, 2) = -1 EBADF <TIME>
SYS   pipe2(ADDRESS, 0) = -1 EFAULT <TIME>
SYS   syscall(999, 0x1, 0x2, 0x3, 0x4, 0x5, 0x6) = -1 ENOSYS <TIME>
)"));
}

TEST_P(SystemCalls, HoldTheHandlersThatInterruptThem) {
  const std::string begun = "FUN read_a_byte\nSYS   read(3<pipe>, ADDRESS, 1) = ? <unfinished>\n";
  const std::string fed = begun + "FUN     feed\nSYS       write(4<pipe>, \"x\", 1) = 1 <TIME>\n";
  EXPECT_THAT(
      log_of("interrupted"),
      HasSubstr(fed + "SYS   read(3<pipe>, ADDRESS, 1) = -1 EINTR <resumed, TIME>\nSYS get"));
  EXPECT_THAT(log_of("restarted"),
              HasSubstr(fed + "SYS   read(3<pipe>, \"x\", 1) = 1 <resumed, TIME>\nSYS getppid"));
  EXPECT_THAT(log_of("abandoned"), HasSubstr(begun + "FUN     jump_out\nSYS getppid"));
}

TEST_P(SystemCalls, ThatNeverReturnAreUnfinished) {
  const std::string begun = "FUN read_a_byte\nSYS   read(3<pipe>, ADDRESS, 1) = ";
  EXPECT_THAT(log_of("blocked"), HasSubstr(begun + "? <unfinished>\n"));
  EXPECT_THAT(succeed("ftrace calls recording --under=read_a_byte"),
              ContainsRegex("SYS_read.*= \\?  \\[unfinished\\]"));

  EXPECT_THAT(log_of("cancelled"),
              HasSubstr(begun + (is_mini() ? "-1 ECANCELED" : "? <unfinished>")));
  // The process lives on for 200 ms, and neither call lasts that long.
  EXPECT_THAT(succeed("ftrace calls recording --only=SYS_read,SYS_exit"),
              AllOf(HasSubstr("SYS_exit(0) = ?"), Not(HasSubstr("unfinished"))));
}

TEST_P(SystemCalls, FollowChildrenAndExec) {
  const std::string log = log_of("children");
  for (const std::string status : {"1", "2", "3"}) {
    EXPECT_THAT(log,
                ContainsRegex("\nSYS   wait4\\([0-9]+, \\[exit " + status + "\\], 0, NULL\\)"));
  }
  EXPECT_THAT(log, ContainsRegex("\nSYS   vfork\\(\\) = [1-9]"));
  EXPECT_THAT(log, Not(ContainsRegex("(fork|clone3?)\\([^\n]* = [0?] ")));
  EXPECT_THAT(log, HasSubstr("\nSYS   exit_group(1) = ? <unfinished>\n"));
  EXPECT_THAT(log, HasSubstr("\nSYS   exit_group(2) = ? <unfinished>\n"));
  EXPECT_THAT(log, HasSubstr("\nSYS   execve(\"/bin/sh\", [\"sh\", \"-c\", \"exit 3\"], "));
  EXPECT_THAT(log, ContainsRegex("\nSYS   execve\\(\"/bin/true\", [^\n]* = \\? <unfinished>\n"));
  EXPECT_THAT(read("log"), ContainsRegex("execve\\(\"/missing\", [^\n]* = -1 ENOENT <resumed, "));
}

TEST_P(SystemCalls, StopWithAMessageAtAChildThatCannotBeFollowed) {
  if (is_mini()) GTEST_SKIP() << "the mini libc has no clone()";
  const Outcome outcome = play("foreign_child", std::string(kScenes) + " --ftrace-out=log");
  EXPECT_EQ(outcome.out, "done\n");
  EXPECT_THAT(outcome.err, MatchesRegex("ftrace: process [^\n]* not traced from here on\n"));
  EXPECT_THAT(read("log"), HasSubstr("getppid()"));
}

using StaticGlibc = Run;

TEST_F(StaticGlibc, SaysThatItCannotShowSystemCallsAndTracesTheRest) {
  const Outcome outcome = type("ftrace-cc -static '" + source_path("examples/hello.c") +
                               "' && ./a.out --ftrace-syscalls --ftrace-out=log");
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_THAT(outcome.err, MatchesRegex("ftrace: --ftrace-syscalls needs [^\n]*\n"));
  EXPECT_THAT(read("log"), HasSubstr(" main\n"));
}

}  // namespace
}  // namespace ftrace::test
