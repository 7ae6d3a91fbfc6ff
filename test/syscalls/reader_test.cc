// What the reader makes of values, in recordings that are built by hand.

#include "test/reader/reader_test.h"

#include "test/syscalls/recordings.h"

namespace ftrace::test {
namespace {

using testing::ContainsRegex;

using Values = ReaderTest;

TEST_F(Values, LogHasALineForEachSystemCall) {
  given(with_system_calls(opens_and_syncs()));
  EXPECT_THAT(logged(), ElementsAre("main", "  lookup",
                                    R"(    openat(AT_FDCWD, "a<b>.conf") = -1 ENOENT <100ns>)",
                                    R"(    openat(AT_FDCWD, "db") = 3 <200ns>)",
                                    "  fsync(3</db>) = 0 <400ns>", "  fsync(3</db>) = 1 <3.00us>"));
}

TEST_F(Values, TreeHasANodeForEachFileAndShowsItsLongestCall) {
  given(with_system_calls(opens_and_syncs()));
  EXPECT_THAT(
      lines_of(output("tree")),
      testing::IsSupersetOf(
          {R"(    100ns     100ns         1      SYS_openat(AT_FDCWD, "a<b>.conf") = -1 ENOENT)",
           R"(    200ns     200ns         1      SYS_openat(AT_FDCWD, "db") = 3)",
           "   3.40us    3.40us         2    SYS_fsync(3</db>) = 1  [the longest]  [max "
           "3.00us]"}));
}

TEST_F(Values, TreeMergesTheFilesPastTheFirstFewButNeverHidesAnError) {
  Events events;
  events.enter(kMain, 0);
  for (uint64_t i = 1; i <= 100; i++) {
    const std::string path = "\"" + std::to_string(i) + "\"";
    system_call(events, kOpenat, 10 * i, 10 * i + 5, {"AT_FDCWD", path}, "3", i == 77 ? "EIO" : "");
  }
  given(with_system_calls(events.exit(2000)));
  const std::string tree = output("tree");
  EXPECT_EQ(lines_of(tree).size(), 3U + 8 + 1 + 1);
  EXPECT_THAT(tree, ContainsRegex(" 91    SYS_openat[^\n]*\n[^\n]* 1    SYS_openat.*\"77\".* EIO"));
}

TEST_F(Values, FiltersKeepValuesWithTheirCalls) {
  given(with_system_calls(opens_and_syncs()));
  EXPECT_THAT(logged({"--min=1us"}), ElementsAre("main", "  fsync(3</db>) = 1 <3.00us>"));
  EXPECT_THAT(logged({"--only=main", "--skip=SYS_f*"}),
              ElementsAre("main", HasSubstr("  openat("), HasSubstr("  openat(")));
  EXPECT_THAT(logged({"--only=SYS_fsync", "--from=2us"}),
              ElementsAre("fsync(3</db>) = 1 <3.00us>"));
  EXPECT_THAT(output("tree", {"--from=3us", "--to=4us"}),
              HasSubstr("SYS_fsync(3</db>) = 1  [began"));
}

TEST_F(Values, CallsAndExportsNameThem) {
  given(with_system_calls(opens_and_syncs()));
  const std::string object =
      R"({"arg1": "AT_FDCWD", "arg2": "a<b>.conf", "result": -1, "error": "ENOENT"})";
  EXPECT_THAT(output("calls", {"--format=json"}),
              AllOf(HasSubstr("\"values\": " + object), HasSubstr("\"values\": {}")));
  EXPECT_THAT(output("calls", {"--sort=duration"}), HasSubstr("  SYS_fsync(3</db>) = 1\n"));
  EXPECT_THAT(output("export", {"--format=chrome"}),
              HasSubstr("\"SYS_openat\",\"args\":" + object));
  EXPECT_THAT(output("export", {"--format=perfetto"}), HasSubstr("\x52\x04"
                                                                 "arg2\x32\x09"
                                                                 "a<b>.conf"));
  EXPECT_THAT(rows(), Contains(testing::StartsWith("SYS_fsync,2,3400,3400,")));
}

TEST_F(Values, OfAnUnknownKindOrCutShortDoNoHarm) {
  Events events;
  events.control(recording::Control::kValues, value(1, "no call is open"));
  events.enter(kFsync, 0).control(recording::Control::kValues,
                                  bytes_of(ValueHead{ValueKind{77}, 1, 2}) + "zz" +
                                      value(2, "\x1b[2J") + value(3, "cut short").substr(0, 6));
  given(with_system_calls(events.exit(10)));
  EXPECT_THAT(logged(), ElementsAre("fsync(?, \\x1b[2J) = ? <unfinished>"));
}

}  // namespace
}  // namespace ftrace::test
