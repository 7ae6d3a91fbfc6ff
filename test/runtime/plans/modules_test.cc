// Which modules are traced through plans, where the plans come from, and what their functions are
// called.
#include "ftrace/abi/plan.h"
#include "test/runtime/plans/planned.h"
#include "test/support/report.h"

namespace ftrace::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::MatchesRegex;

constexpr char kLibraryTree[] = "main(loaded exported(callback hidden) unloaded)";

using Plans = Traced;

TEST_F(Plans, GiveEachOutputTheCallsOfARebuiltProgram) {
  const std::string tree = std::string("early ") + kCallsTree;
  for (const char* kind : {"-pie", "-no-pie"}) {
    const Outcome outcome =
        succeed(under_run({"--ftrace-out=log", "--ftrace-record=recording", "--ftrace-stats"},
                          {built_plainly("gcc", "calls.c", {kind})}));
    EXPECT_EQ(outcome.out, kCallsOutput);
    EXPECT_EQ(CallLog(read("log")).tree(), tree);
    EXPECT_EQ(recorded().tree(), tree);
    EXPECT_EQ(Report(outcome.err).calls("token"), 4);
  }
}

TEST_F(Plans, ChangeOnlyTheFunctionsThatAreWanted) {
  const auto code_of = [&](const std::string& function) {
    return succeed({"gdb", "-batch", "-nx", "-ex", "catch syscall exit_group", "-ex", "run", "-ex",
                    "x/i " + function, "--args", built_path("bin/ftrace"), "run",
                    "--ftrace-only=load", "--", plain("calls.c")})
        .out;
  };
  EXPECT_THAT(code_of("load"), HasSubstr("<load>:\tjmp"));
  EXPECT_THAT(code_of("handle"), testing::ContainsRegex("<handle>:\t(sub|mov)"));
}

TEST_F(Plans, MixWithSledsEitherWayRound) {
  const std::string rebuilt_host = built("host.c");
  EXPECT_EQ(CallLog(succeed({rebuilt_host, plain_library(), "close",
                             module_flag({rebuilt_host, plain_library()})})
                        .err)
                .tree(),
            kLibraryTree);
  const std::string rebuilt_library = built("library.c", {"-shared", "-fPIC"});
  const CallLog log(succeed(under_run({}, {plain("host.c"), rebuilt_library, "close"})).err);
  EXPECT_EQ(log.tree(), "main(loaded exported({inside 1} callback hidden) unloaded)");
  EXPECT_EQ(log.other_text(), "");
}

TEST_F(Plans, AreForTheNamedModulesAlone) {
  const Arguments command = {plain("host.c"), plain_library(), "close"};
  EXPECT_EQ(CallLog(succeed(under_run({}, command)).err).tree(), "main(callback)");
  const CallLog log(succeed(under_run({module_flag({plain_library(), "absent*"})}, command)).err);
  EXPECT_EQ(log.tree(), "loaded exported(hidden) unloaded");
  EXPECT_EQ(log.other_text(), "ftrace: --ftrace-module: no module matches 'absent*'\n");
  EXPECT_EQ(
      CallLog(
          succeed({built("host.c"), plain_library(), "close", module_flag({plain_library()})}).err)
          .tree(),
      "loaded exported(hidden) unloaded");
}

TEST_F(Plans, ComeAndGoWithTheirLibraries) {
  const std::string program = plain("unrebuilt.c");
  succeed(under_run({"--ftrace-record=recording", module_flag({program, plain_library()})},
                    {program, "reload", plain_library()}));
  EXPECT_EQ(recorded().tree(),
            "main(reload(use_library(loaded exported(callback hidden) unloaded)*41))");
}

TEST_F(Plans, ReachIntoTheLibcAndTheChildrenThatShareItsMemory) {
  const std::string program = built("unrebuilt.c");
  const Outcome outcome = succeed(
      {program, "spawn", "--ftrace-out=log", module_flag({program, "libc.so*", "ld-linux*"})});
  EXPECT_EQ(outcome.out, "spawned\nby a shell\n");
  const CallLog log(read("log"));
  const CallLine& spin = log.first("spin");
  EXPECT_EQ(spin.depth, log.first("start_children").depth + 1);
  EXPECT_EQ(spin.pid, log.first("main").pid);
  EXPECT_NE(log.first("execve").pid, spin.pid);
  EXPECT_EQ(log.count("pthread_setspecific"), 0);
}

TEST_F(Plans, GoInLateOnlyWhileThereIsOneThread) {
  EXPECT_EQ(CallLog(succeed({built("unrebuilt.c"), "late"}).err).tree(), "getppid");
  const CallLog log(succeed({built("unrebuilt.c"), "late_with_thread"}).err);
  EXPECT_EQ(log.count("getppid"), 0);
  EXPECT_THAT(
      log.other_text(),
      MatchesRegex("ftrace: cannot trace .*libc.so.6: other threads are running already.*\n"));
}

TEST_F(Plans, LeaveAFunctionAloneWhoseCodeHasChanged) {
  const Outcome outcome =
      succeed({"gdb", "-batch", "-nx", "-ex", "break main", "-ex", "run", "-ex", "break *getppid",
               "-ex", "continue", "-ex", "continue", "--args", built("unrebuilt.c"), "late"});
  EXPECT_THAT(outcome.out, HasSubstr("exited normally"));
  EXPECT_THAT(outcome.err, HasSubstr("libc.so.6, 1 function is not traced: the code differs"));
}

TEST_F(Plans, OfAStrippedProgramComeWithOneLineOnHowToGetNames) {
  succeed({"strip", "-o", "stripped", plain("calls.c")});
  const CallLog log(succeed(under_run({}, {"./stripped"})).err);
  EXPECT_EQ(log.lines().size(), 12);
  EXPECT_THAT(log.lines().back().text, MatchesRegex("stripped\\+0x[0-9a-f]+"));
  EXPECT_THAT(
      log.other_text(),
      MatchesRegex(
          "ftrace: [^\n]*stripped is stripped[^\n]*debug symbols[^\n]*DEBUGINFOD_URLS[^\n]*\n"));
}

// The program is rebuilt, so the only child that it could see is the tool.
class PlanSources : public Traced {
 protected:
  CallLog trace(const std::string& program, const std::string& search_path = "/usr/bin") {
    const Outcome outcome =
        succeed({program, "children", plain_library(), module_flag({program, plain_library()})},
                {.environment = {"XDG_CACHE_HOME=" + path("cache"), "PATH=" + search_path}});
    EXPECT_EQ(outcome.out, "-1 No child processes 0\n");
    return CallLog(outcome.err);
  }

  // Returns a program whose ftrace installation has been removed since it was built.
  std::string orphan() {
    fs::create_directories(path("old/lib"));
    fs::create_directories(path("old/bin"));
    fs::copy(built_path("bin/ftrace-cc"), path("old/bin"));
    fs::create_directory_symlink(built_path("lib/ftrace"), path("old/lib/ftrace"));
    fs::create_directory_symlink(built_path("include"), path("old/include"));
    succeed({"old/bin/ftrace-cc", "-O2", "-D_GNU_SOURCE", "-iquote", source_path(""),
             source_path("test/runtime/programs/unrebuilt.c"), "-o", "orphan"});
    fs::remove_all(path("old"));
    return path("orphan");
  }

  fs::path cached_plan() const {
    struct stat library = {};
    stat(plain_library().c_str(), &library);
    char key[17];
    snprintf(key, sizeof key, "%016lx", plan::file_key(library, false));
    return path("cache/ftrace/files/") + key;
  }
};

TEST_F(PlanSources, TheToolIsFoundWhereItWasInstalledAndRunsUnseen) {
  const CallLog log = trace(built("unrebuilt.c"));
  EXPECT_EQ(log.count("exported"), 1);
  EXPECT_EQ(log.other_text(), "");
}

TEST_F(PlanSources, LackTheToolWhereRunningItWouldDoHarm) {
  fs::copy(plain_library(), path("library.so"));
  for (const auto& [scene, cause] :
       {std::pair("unshare", "pid namespace"), {"chroot", "changed its root"}}) {
    const Outcome outcome =
        run({built("unrebuilt.c"), scene, "./library.so", "--ftrace-module=library.so"},
            {.environment = {"XDG_CACHE_HOME=" + path("cache")}});
    if (outcome.exit_code == 77) GTEST_SKIP() << "there are no user namespaces here";
    EXPECT_EQ(outcome.exit_code, 0);
    EXPECT_THAT(outcome.err, HasSubstr(cause));
  }
}

TEST_F(PlanSources, AreThenThePathAndTheCacheUnlessThatIsUnfit) {
  const std::string program = orphan();
  const auto expect_no_plan = [&] {
    const CallLog log = trace(program);
    EXPECT_EQ(log.count("exported"), 0);
    EXPECT_EQ(log.count("callback"), 1);
    EXPECT_THAT(log.other_text(), MatchesRegex("ftrace: [^\n]*the ftrace tool is neither[^\n]*\n"));
  };
  expect_no_plan();
  EXPECT_EQ(trace(program, "/absent:" + built_path("bin")).count("exported"), 1);
  EXPECT_EQ(trace(program).count("exported"), 1);

  fs::permissions(cached_plan(), fs::perms::group_write, fs::perm_options::add);
  expect_no_plan();
  fs::permissions(cached_plan(), fs::perms::owner_read | fs::perms::owner_write);
  std::string bytes = read_file(cached_plan());
  bytes[bytes.size() / 2] ^= 1;
  write(cached_plan().string(), bytes);
  expect_no_plan();
  EXPECT_EQ(trace(program, built_path("bin")).count("exported"), 1);

  fs::remove_all(path("cache"));
  write("bad/ftrace", "#!/bin/sh\necho 'ftrace: it is out of order' >&2\nexit 1\n");
  fs::permissions(path("bad/ftrace"), fs::perms::owner_all);
  EXPECT_EQ(trace(program, path("bad")).other_text(),
            "ftrace: cannot trace the code that has no sleds in " + program +
                ": it is out of order\n" + "ftrace: cannot trace " + plain_library() +
                ": it is out of order\n");
}

}  // namespace
}  // namespace ftrace::test
