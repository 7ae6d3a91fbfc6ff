// Programs with no runtime in them that are hard to reach, or that have to be refused.

#include <sys/stat.h>

#include <set>

#include "test/attach/unrebuilt_test.h"

namespace ftrace::test {
namespace {

TEST_F(AttachUnrebuilt, ReachesAProgramWithAnotherRootAndUser) {
  if (geteuid() != 0) GTEST_SKIP() << "it takes root";
  ASSERT_EQ(chmod(workspace_.directory().c_str(), 0777), 0);
  start_awkward("jail");
  const std::string log = "log." + std::to_string(pid());
  EXPECT_THAT(trace_a_tick({"--ftrace-stats", "--ftrace-record=run", "--ftrace-out=log.%p"}),
              HasSubstr(" step\n"));
  // The program could open neither file itself, since it sees no folder of that name.
  EXPECT_THAT(ftrace({"report", "run"}), HasSubstr(" step\n"));
  EXPECT_THAT(workspace_.read(log), HasSubstr(" step\n"));
  EXPECT_EQ(workspace_.shell("ls").out, log + "\nrun\n");
  expect_clean_end();
}

TEST_F(AttachUnrebuilt, ReachesAProgramAndItsChildInOtherNamespaces) {
  const Arguments unshare = {"unshare", "--mount",      "--pid",
                             "--fork",  "--kill-child", "--mount-proc"};
  if (run(unshare + Arguments{"true"}).exit_code != 0) GTEST_SKIP() << "it takes CAP_SYS_ADMIN";
  start(unshare + Arguments{build_plain("forker.c"), "orphan"});
  const std::string inner = std::to_string(helper_of(*program_));
  const std::string before = code(std::stoi(inner));
  Process tool({"sh", "-c", "exec \"$@\" 2>&1", "sh", built_path("bin/ftrace"), "attach", inner,
                "--follow-forks", "--ftrace-sync"},
               launch_);
  ASSERT_TRUE(tool.await_output(" in_parent\n"));
  workspace_.write("fork", "");
  ASSERT_TRUE(tool.await_output(" in_child\n"));
  kill(tool.pid(), SIGINT);
  EXPECT_EQ(tool.wait().exit_code, 0);
  EXPECT_TRUE(code(std::stoi(inner)) == before);
  std::istringstream children(contents_of("/proc/" + inner + "/task/" + inner + "/children"));
  pid_t youngest = 0;
  for (pid_t child = 0; children >> child;) youngest = child;
  EXPECT_TRUE(code(youngest) == before);
  expect_clean_end();
}

TEST_F(AttachUnrebuilt, ASeccompFilterMattersOnlyIfItMayKill) {
  start_awkward("lethal");
  ASSERT_TRUE(reaches_state('S'));
  expect_refusal("seccomp filter");
  expect_clean_end();
  start_awkward("harmless");
  const Outcome outcome = attach({"--for=1ms"});
  // Only root can read a filter.
  if (outcome.err.find("takes root") == std::string::npos) {
    EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
  }
  expect_clean_end();
}

TEST_F(AttachUnrebuilt, TheTraceEndsBeforeAFilterThatWouldKillGoesIn) {
  start_awkward("later");
  const auto tool = attach_until_told({"--ftrace-stats"});
  await_tick();
  workspace_.write("filter", "");
  const Outcome outcome = tool->wait();
  EXPECT_EQ(outcome.exit_code, 0);
  EXPECT_THAT(outcome.out, ContainsRegex("ends here.*may kill it for mprotect.* step\n"));
  expect_refusal("seccomp filter");
  expect_clean_end();
}

TEST_F(AttachUnrebuilt, TheOtherThreadsRunWhileOneWillNotStop) {
  start_awkward("uninterruptible");
  Process tool(script("exec \"$@\" 2>&1", {"--ftrace-stats"}), launch_);
  do {
    await_tick();
    ASSERT_THAT(proc("status"), HasSubstr("TracerPid:\t0\n"));
  } while (contents_of("/proc/" + std::to_string(tool.pid()) + "/fd/1").find("waiting") ==
           std::string::npos);
  workspace_.write("leave", "");
  ASSERT_TRUE(tool.await_output("attached to process"));
  kill(tool.pid(), SIGINT);
  EXPECT_EQ(tool.wait().exit_code, 0);
  expect_clean_end();
}

TEST(AttachSandbox, ChecksEachSystemCallThatTheManualSaysATraceNeeds) {
  const std::string source = read_file(source_path("ftrace/format/seccomp_filter.cc"));
  const Outcome listed =
      shell("grep -E '^\\| (Patching|Memory, threads|Files|Time)' " +
            source_path("docs/sandboxes.md") + " | grep -o '`[a-z0-9_]*`' | tr -d '`'");
  std::istringstream names(listed.out);
  size_t count = 0;
  for (std::string name; names >> name; count++) {
    EXPECT_NE(source.find("CALL(" + name + ")"), source.npos) << name;
  }
  EXPECT_GT(count, 40);
}

TEST_F(AttachUnrebuilt, AChildOfVforkDoesNotEndTheFirstTraceAsItBegins) {
  start_awkward("vforks");
  EXPECT_THAT(trace_a_tick({"--ftrace-stats"}), HasSubstr(" step\n"));
  expect_clean_end();
}

TEST_F(AttachUnrebuilt, MovesNoCodeThatAnotherProcessMayBeRunning) {
  start_awkward("shared");
  EXPECT_THAT(trace_a_tick(),
              ContainsRegex("cannot trace [^\n]*: process [0-9]+ runs in its memory too\n"));
  expect_clean_end();
}

TEST_F(AttachUnrebuilt, RefusesAStaticProgram) {
  start({build_plain("ticker.c", "-static")});
  expect_refusal("linked statically and has no sleds");
  expect_clean_end();
}

TEST_F(AttachUnrebuilt, RefusesGo) {
  const std::string note = workspace_.write("note.s", R"(
    .section .note.GNU-stack, "", @progbits
    .section .note.go.buildid, "a", @note
    .balign 4
    .long 4, 4, 4
    .ascii "Go\0\0", "0123"
  )");
  start({build_plain("ticker.c", note)});
  expect_refusal("is written in Go");
  expect_clean_end();
}

TEST_F(AttachUnrebuilt, RefusesA32BitProgram) {
  workspace_.write("old.s", R"(
    .globl _start
    _start: mov $4, %eax; mov $1, %ebx; mov $word, %ecx; mov $5, %edx; int $0x80
    1: mov $29, %eax; int $0x80; jmp 1b
    word: .ascii "ready"
  )");
  ASSERT_EQ(workspace_.shell("as --32 old.s -o old.o && ld -m elf_i386 old.o -o old").exit_code, 0);
  program_.emplace(Arguments{"sh", "-c", "exec ./old"}, launch_);
  if (!program_->await_output("ready")) GTEST_SKIP() << "the kernel runs no 32-bit program";
  expect_refusal("32-bit");
}

}  // namespace
}  // namespace ftrace::test
