// The command itself: its errors, and that the program runs as if it were not there.

#include <csignal>

#include "test/run/run_test.h"

namespace ftrace::test {
namespace {

using testing::HasSubstr;
using testing::Not;

TEST_F(Run, GivesTheStatusOfAShellForAProgramThatItCannotStart) {
  write("text", "");
  write("orphan", "#!/no/such/interpreter\n");
  succeed("chmod +x orphan; mkdir folder");
  const auto expect = [&](const std::string& program, int status, const std::string& cause) {
    const Outcome outcome = type("ftrace run --ftrace-record=r -- " + program);
    EXPECT_EQ(outcome.exit_code, status) << program;
    EXPECT_EQ(outcome.err, "ftrace: cannot run " + program + ": " + cause + "\n");
  };
  expect("no-such-program", 127, "it is not found in PATH");
  expect("./absent", 127, "No such file or directory");
  expect("./orphan", 127, "its interpreter is missing");
  expect("./text", 126, "Permission denied");
  expect("./folder", 126, "Is a directory");
  EXPECT_FALSE(std::filesystem::exists(path("r")));
}

TEST_F(Run, RefusesABadCommandLineBeforeTheProgramRuns) {
  const auto expect = [&](const std::string& words, const std::string& cause) {
    const Outcome outcome = type("ftrace run " + words);
    EXPECT_EQ(outcome.exit_code, 2) << words;
    EXPECT_THAT(outcome.err, HasSubstr(cause));
    EXPECT_EQ(outcome.out, "");
  };
  expect("--ftrace-stat -- echo ran", "did you mean --ftrace-stats?");
  expect("--ftrace-min=1ms -- echo ran", "needs --ftrace-record");
  expect("--for=1s -- echo ran", "is not a tracing flag");
  expect("--ftrace-record=absent/r -- echo ran", "cannot open absent/r: No such file");
  expect("--ftrace-out=. -- echo ran", "cannot open .: ");
  expect("--ftrace-out=/dev/fd/77 -- echo ran", "cannot open /dev/fd/77");
  expect("--ftrace-record=/dev/stdout -- echo ran", "give the recording a file name");
  expect("--ftrace-stats --", "give a program");
}

TEST_F(Run, ListsTheFlags) {
  EXPECT_THAT(succeed("ftrace run --ftrace-help"), HasSubstr("--ftrace-record=FILE"));
}

TEST_F(Run, LeavesTheProgramsArgumentsAlone) {
  const std::string words = "printf '[%s]' --help -- --ftrace-stats '' 'a b'";
  const std::string expected = "[--help][--][--ftrace-stats][][a b]";
  EXPECT_EQ(succeed("ftrace run --ftrace-out=log -- " + words), expected);
  EXPECT_EQ(succeed("ftrace run --ftrace-out=log " + words), expected);
}

TEST_F(Run, TheProgramSeesWhatItWouldHaveSeen) {
  provide_plain();
  provide_rebuilt();
  for (const std::string variables : {"", "A=1 LD_PRELOAD=libm.so.6 FTRACE=' ' B=2"}) {
    for (const std::string program :
         {"./plain show", "./rebuilt show", "./plain fork ./plain show"}) {
      const std::string start = "trap '' HUP; env -i " + variables + " ";
      const std::string tool = "'" + built_path("bin/ftrace") + "' run --ftrace-record=r -- ";
      EXPECT_EQ(succeed(start + tool + program), succeed(start + program)) << program;
    }
  }
}

TEST_F(Run, IsTheProgramsOwnProcessAndEndsAsItDoes) {
  EXPECT_EQ(succeed("echo piped | ftrace run --ftrace-record=r -- cat"), "piped\n");
  succeed("exec ftrace run --ftrace-record=r -- sh -c \"[ \\$\\$ = $$ ]\"");
  EXPECT_EQ(type("ftrace run --ftrace-record=r -- sh -c 'exit 42'").exit_code, 42);
  EXPECT_EQ(type("exec ftrace run --ftrace-record=r -- sh -c 'kill $$'").signal, SIGTERM);
  EXPECT_THAT(succeed("ftrace info r"), HasSubstr("killed by signal 15"));
}

TEST_F(Run, LeavesClosedStandardDescriptorsClosed) {
  const std::string probe = "sh -c 'for n in 0 1 2 3; do [ ! -e /proc/$$/fd/$n ] || exit 1; done'";
  EXPECT_EQ(type("ftrace run --ftrace-stats --ftrace -- " + probe + " <&- >&- 2>&-").exit_code, 0);
}

TEST_F(Run, ARecordedDaemonDoesNotKeepItsCallerWaiting) {
  succeed(
      "mkfifo gate; timeout 60 sh -c '"
      "ftrace run --ftrace-record=r -- sh -c \"cat gate >/dev/null 2>&1 &\" 2>&1 | cat'; "
      "status=$?; echo >gate; exit $status");
}

TEST_F(Run, WorksFromAFolderWithASpaceInItsName) {
  provide_plain();
  provide_rebuilt();
  succeed("mkdir -p 'a b/bin' 'a b/lib/ftrace'; cp \"$(command -v ftrace)\" 'a b/bin'; cp '" +
          built_path("lib/ftrace/libftrace.so") + "' '" + built_path("lib/ftrace/ftrace") +
          "' 'a b/lib/ftrace'");
  const Outcome outcome =
      type("'a b/bin/ftrace' run --ftrace-out='the log' -- ./plain spawn ./rebuilt leaf");
  EXPECT_EQ(outcome.exit_code, 7);
  EXPECT_THAT(outcome.err, Not(HasSubstr("LD_PRELOAD")));
  EXPECT_EQ(CallLog(read("the log")).count("leaf"), 3);
}

}  // namespace
}  // namespace ftrace::test
