#include "test/runtime/plans/planned.h"
#include "test/support/report.h"

namespace ftrace::test {
namespace {

constexpr char kTree[] =
    "library_calls(malloc strdup length(strlen) memcpy qsort(compare(strcmp)) open shut(close) "
    "nap(usleep) spin free*2)";

// The parameter says whether the program is rebuilt.
class LibraryCalls : public Traced, public testing::WithParamInterface<bool> {
 protected:
  Outcome trace(const Arguments& flags, const Arguments& link = {}) const {
    const Arguments compile = link + Arguments{"-fno-builtin"};
    const Arguments all = flags + Arguments{"--ftrace-under=library_calls"};
    return succeed(GetParam() ? Arguments{built("unrebuilt.c", compile), "library_calls"} + all
                              : under_run(all, {built_plainly("gcc", "unrebuilt.c", compile),
                                                "library_calls"}));
  }
};

TEST_P(LibraryCalls, StandInTheTreeByTheCallersNames) {
  for (const char* binding : {"-Wl,-z,lazy", "-fno-plt"}) {
    SCOPED_TRACE(binding);
    const CallLog log(trace({"--ftrace-libcalls"}, {binding}).err);
    EXPECT_EQ(log.tree(), kTree);
    EXPECT_EQ(log.other_text(), "");
    trace({"--ftrace-libcalls", "--ftrace-record=recording"}, {binding});
    EXPECT_EQ(recorded().tree(), kTree);
    EXPECT_THAT(tool({"tree", "recording"}), testing::Not(testing::HasSubstr("unwound")));
  }
}

TEST_P(LibraryCalls, HaveTheirOwnTime) {
  const Report stats(trace({"--ftrace-libcalls", "--ftrace-stats"}, {"-fno-plt"}).err);
  EXPECT_GE(stats["usleep"].self, 20e6);
  EXPECT_GE(stats["nap"].total, stats["usleep"].total);
  EXPECT_EQ(stats.calls("malloc"), 1);
}

TEST_P(LibraryCalls, AreChosenByGlobsAndFilters) {
  const CallLog log(trace({"--ftrace-libcalls=str*,absent", "--ftrace-libcalls=usleep",
                           "--ftrace-skip=strdup,s???"},
                          {"-fno-plt"})
                        .err);
  EXPECT_EQ(log.tree(), "library_calls(length(strlen) compare(strcmp) nap(usleep))");
  EXPECT_EQ(log.other_text(), "ftrace: --ftrace-libcalls: no function matches 'absent'\n");
}

TEST_P(LibraryCalls, LeadIntoALibraryThatIsOpenedLateWithSledsOrNone) {
  const std::string host = GetParam() ? built("host.c") : plain("host.c");
  const Arguments flags = {"--ftrace-libcalls=exported*,hidden", module_flag({host})};
  for (const std::string& library : {plain_library(), built("library.c", {"-shared", "-fPIC"})}) {
    const Arguments command = {host, library, "close"};
    const CallLog log(succeed(GetParam() ? command + flags : under_run(flags, command)).err);
    EXPECT_EQ(log.tree(), library == plain_library() ? "main(exported(callback))"
                                                     : "main(exported({inside 1} callback))");
  }
}

TEST_P(LibraryCalls, OfAModuleThatIsLoadedLaterHaveTheirExportedNames) {
  const std::string library = build_plainly(
      "gcc",
      write("late.c",
            "#include <string.h>\nint exported(void) { return strnlen(\"text\", 9) + 1; }\n"),
      {"-shared", "-fPIC", "-fno-builtin"}, "late.so");
  const Arguments command = {GetParam() ? built("host.c") : plain("host.c"), library, "close"};
  const Arguments flags = {"--ftrace-libcalls=strnlen", module_flag({command[0], library})};
  EXPECT_EQ(CallLog(succeed(GetParam() ? command + flags : under_run(flags, command)).err).tree(),
            "main(exported(strnlen))");
}

INSTANTIATE_TEST_SUITE_P(, LibraryCalls, testing::Bool(),
                         [](const auto& each) { return each.param ? "rebuilt" : "unrebuilt"; });

}  // namespace
}  // namespace ftrace::test
