// Unwinders and debuggers find their way out of trampolines and thunks.
#include <csignal>

#include "test/runtime/plans/planned.h"

namespace ftrace::test {
namespace {

using testing::ContainsRegex;

using Trampolines = Traced;

TEST_F(Trampolines, GiveAWholeBacktraceAtEveryInstruction) {
  const Arguments command = {plain("unrebuilt.c"), "step"};
  const int untraced_steps = std::stoi(succeed(command).out);
  for (const Arguments& flags :
       {Arguments{"--ftrace-out=log"},
        {"--ftrace-record=recording", "--ftrace-waits=off", "--ftrace-libcalls=strlen"}}) {
    const Outcome outcome = succeed(under_run(flags + Arguments{"--ftrace-skip=on_step"}, command));
    EXPECT_GT(std::stoi(outcome.out), untraced_steps + 100) << outcome.out;
  }
}

TEST_F(Trampolines, LetExceptionsAndCancellationThrough) {
  const std::string program = built_plainly("g++", "faults.cpp", {"-fnon-call-exceptions"});
  for (const char* modules : {"--ftrace-module=faults*", "--ftrace-module=*"}) {
    EXPECT_EQ(
        succeed(under_run({"--ftrace-record=recording", "--ftrace-ring=64K", modules}, {program}))
            .out,
        "caught 7, destroyed 21\n");
  }
}

TEST_F(Trampolines, StandForTheirFunctionsInACrashReport) {
  const Outcome outcome = run(under_run({"--ftrace-last=3"}, {plain("unrebuilt.c"), "crash"}));
  EXPECT_EQ(outcome.signal, SIGSEGV);
  EXPECT_THAT(outcome.err, ContainsRegex("SIGSEGV[^\n]* in fetch"));
}

TEST_F(Trampolines, AreKnownToADebuggerAndInACoreDump) {
  const std::string program = plain("unrebuilt.c");
  constexpr char kFrames[] = "in fetch [^#]*#[0-9] [^#]* in crash [^#]*#[0-9] [^#]* in main ";
  const Arguments gdb = {"gdb", "-batch", "-nx"};
  EXPECT_THAT(
      succeed(gdb + Arguments{"-ex", "run", "-ex", "backtrace", "-ex", "gcore core", "--args"} +
              under_run({"--ftrace-out=log"}, {program, "crash"}))
          .out,
      ContainsRegex(kFrames));
  EXPECT_THAT(succeed(gdb + Arguments{"-ex", "backtrace", program, "core"}).out,
              ContainsRegex(kFrames));
}

}  // namespace
}  // namespace ftrace::test
