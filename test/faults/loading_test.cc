// However a library was loaded, it is traced and named, and once it has gone nothing reads it.
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "test/runtime/traced.h"

namespace ftrace::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

constexpr char kLoader[] = "test/faults/programs/loader.c";

class Loading : public Traced {
 protected:
  Loading() { install("plugin.so"); }

  void install(const char* name, Arguments flags = {}) const {
    flags.insert(flags.end(), {"-shared", "-fPIC"});
    fs::copy_file(built("test/faults/programs/plugin.c", flags), path(name),
                  fs::copy_options::overwrite_existing);
  }
  static std::string plugins_calls(const CallLog& log) {
    return log.only({"run_plugin", "inner"}).tree();
  }
  // With no rights, the kernel does not hand out a file that has lost its name.
  CallLog trace_without_rights(const char* how) const {
    Arguments command = {built(kLoader), how, "return"};
    if (geteuid() == 0)
      command.insert(command.begin(), {"setpriv", "--bounding-set=-sys_admin,-checkpoint_restore"});
    return CallLog(succeed(command).err);
  }
};

TEST_F(Loading, PastTheExecutableLeavesTheTraceWholeWhateverTheEnding) {
  const std::pair<const char*, const char*> endings[] = {{"return", "exited with status 0"},
                                                         {"exit", "exited with status 3"},
                                                         {"_exit", "exited with status 4"},
                                                         {"exec", "replaced by exec"}};
  for (const std::string& host : {built(kLoader), built_plainly("gcc", kLoader)}) {
    for (const char* how : {"deep", "deep_lazy", "namespace"}) {
      for (const auto& [ending, noted] : endings) {
        SCOPED_TRACE(host + " " + how + " " + ending);
        const Outcome outcome =
            run({host, how, ending}, with_variable("--ftrace --ftrace-record=recording"));
        EXPECT_EQ(outcome.exit_code, run({host, how, ending}).exit_code);
        const CallLog log(outcome.err);
        EXPECT_EQ(plugins_calls(log) + log.other_text(), "run_plugin(inner)");
        EXPECT_EQ(info("ended"), noted);
      }
    }
  }
}

TEST_F(Loading, WithDeepBindingStillHidesOurHandlers) {
  const Outcome outcome = run({built(kLoader), "deep", "signal", "--ftrace"});
  EXPECT_EQ(outcome.signal, SIGTERM);
  EXPECT_EQ(plugins_calls(CallLog(outcome.err)), "run_plugin(inner)");
}

TEST_F(Loading, FromAFileThatHasGoneNamesWhatItExportsAndNothingWrongly) {
  for (const char* link :
       {"-Wl,--build-id,--hash-style=gnu", "-Wl,--build-id=none,--hash-style=sysv"}) {
    for (const char* how : {"replaced", "deleted", "memory"}) {
      SCOPED_TRACE(std::string(link) + " " + how);
      install("plugin.so", {link});
      // With no build id, only its symbol table tells it from the one that was loaded.
      install("upgrade.so",
              {link, "-DINNER=other", strstr(link, "none") ? "-g0" : "-Wl,--build-id=0x77"});
      const CallLog log = trace_without_rights(how);
      EXPECT_THAT(log.tree(),
                  testing::MatchesRegex(R"(run_plugin\((memfd:)?plugin.so\+0x[0-9a-f]+\))"));
      EXPECT_THAT(log.other_text(), HasSubstr("plugin.so has been deleted or replaced"));
    }
  }
}

TEST_F(Loading, ByARelativePathSurvivesAChangeOfFolderAndAMoveOfTheCode) {
  for (const char* how : {"relative", "moved"}) {
    const CallLog log = trace_without_rights(how);
    EXPECT_EQ(log.tree() + log.other_text(), "run_plugin(inner)") << how;
  }
}

TEST_F(Loading, OverAndOverTakesNoMoreMappingsOrNames) {
  for (const char* how : {"reload", "reload_memory"}) {
    SCOPED_TRACE(how);
    const int untraced = std::stoi(succeed({built(kLoader), how}).out);
    EXPECT_LT(std::stoi(succeed({built(kLoader), how, "--ftrace-record=recording"}).out),
              untraced + 20);
    EXPECT_EQ(recorded().count("inner"), 300);
    EXPECT_EQ(shell("grep -ao run_plugin recording | wc -l").out, "1\n");
  }
}

TEST_F(Loading, WhileTheDiskIsFullHasItsNamesWrittenAfterItHasGone) {
  EXPECT_EQ(succeed({built(kLoader), "full", "--ftrace-record=recording"}).err, "");
  EXPECT_EQ(plugins_calls(recorded()), "run_plugin(inner)");
}

}  // namespace
}  // namespace ftrace::test
