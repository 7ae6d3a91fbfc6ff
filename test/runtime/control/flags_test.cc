// Finding and parsing the runtime's flags.

#include "ftrace/control/flags.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <csignal>
#include <string>
#include <vector>

#include "ftrace/control/command_line.h"
#include "ftrace/format/units.h"

namespace ftrace::test {
namespace {

using testing::ElementsAre;

class OptionsTest : public testing::Test {
 protected:
  // Takes text like FTRACE's. Returns the error, if any.
  std::string parse(std::string_view text) {
    options_ = {};
    flags_.resize(text.size() + 1);
    Message error;
    const bool is_sound = parse_options(split_flags(text, flags_.data()), false, options_, error);
    EXPECT_EQ(is_sound, error.empty());
    return std::string(error.view());
  }

  Options options_ = {};

 private:
  std::vector<char> flags_;
};

TEST_F(OptionsTest, AFilterImpliesTheLogUnlessAnotherOutputIsNamed) {
  ASSERT_EQ(parse("--ftrace-depth=3"), "");
  EXPECT_TRUE(options_.log_calls);
  ASSERT_EQ(parse("--ftrace-depth=3 --ftrace-stats"), "");
  EXPECT_FALSE(options_.log_calls);
}

TEST_F(OptionsTest, RepeatedFiltersAddUp) {
  ASSERT_EQ(parse("--ftrace-only=a,b --ftrace-only=c"), "");
  EXPECT_THAT(std::vector(options_.only.all().begin(), options_.only.all().end()),
              ElementsAre("a,b", "c"));
}

TEST_F(OptionsTest, SlowSplitsAtItsLastColon) {
  ASSERT_EQ(parse("--ftrace-record=f --ftrace-slow=json::Reader::*:1.5ms"), "");
  EXPECT_EQ(options_.slow.lists[0], "json::Reader::*");
  EXPECT_EQ(options_.slow_ns[0], 1'500'000U);
}

TEST_F(OptionsTest, ABackslashEscapesASpaceAndOtherwiseBelongsToTheGlob) {
  ASSERT_EQ(parse(R"(  --ftrace-out=my\ log   --ftrace-only=operator\*  )"), "");
  EXPECT_EQ(options_.log_path, "my log");
  EXPECT_EQ(options_.only.lists[0], R"(operator\*)");
}

TEST_F(OptionsTest, WhatDescendantsInheritReadsBack) {
  Message text;
  describe_inheritance({17, 42, "/a dir,with\tall"}, text);
  ASSERT_EQ(parse(text.view()), "");
  ASSERT_TRUE(options_.inherited);
  EXPECT_EQ(options_.inherited->origin_ns, 17U);
  EXPECT_EQ(options_.inherited->origin_ticks, 42U);
  EXPECT_EQ(options_.inherited->directory, "/a dir,with\tall");
}

TEST_F(OptionsTest, AnInheritedDirectoryKeepsItsBackslashes) {
  for (const std::string_view directory : {R"(/a\b)", R"(/a\ b)", R"(/a\\ b\)"}) {
    Message text;
    describe_inheritance({1, 2, directory}, text);
    ASSERT_EQ(parse(std::string(text.view()) + " --ftrace"), "");
    char buffer[20];
    EXPECT_EQ(inherited_directory(options_.inherited.value_or(Inheritance{}), buffer), directory);
  }
}

TEST_F(OptionsTest, EachMistakeIsNamed) {
  EXPECT_EQ(parse("--ftrace-stat"), "unknown flag --ftrace-stat; did you mean --ftrace-stats?");
  EXPECT_EQ(parse("--ftrace-out"), "--ftrace-out needs a value: --ftrace-out=FILE");
  EXPECT_EQ(parse("--ftrace=log"), "--ftrace takes no value; did you mean --ftrace-out=FILE?");
  EXPECT_EQ(parse("--ftrace-depth=0"),
            "bad value in --ftrace-depth=0: expected a number from 1 up");
  EXPECT_EQ(parse("--ftrace-ring=1M"), "--ftrace-ring needs --ftrace-record=FILE");
  EXPECT_EQ(parse("--ftrace-stats --ftrace-clock=none"),
            "--ftrace-stats measures time, so it cannot go with --ftrace-clock=none");
  EXPECT_THAT(parse("--ftrace-signal=KILL"), testing::HasSubstr("a signal that can be caught"));
}

TEST(Units, DurationsSizesAndSignalsIgnoreLetterCase) {
  EXPECT_EQ(parse_duration("5US"), 5000U);
  EXPECT_EQ(parse_duration("2s"), 2'000'000'000U);
  EXPECT_EQ(parse_size("64k"), 65'536U);
  EXPECT_EQ(parse_size("4MiB"), 4U << 20);
  EXPECT_EQ(parse_signal("sigusr1"), SIGUSR1);
  EXPECT_EQ(parse_signal("10"), SIGUSR1);
}

TEST(Units, RefuseWhatIsMalformedOrOverflows) {
  for (const char* text : {"", "5", "ms", "-1ms", "1.2.3s", "5 ms", "99999999999999999999s"}) {
    EXPECT_EQ(parse_duration(text), std::nullopt) << text;
  }
  for (const char* text : {"", "K", "4Q", "-4K", "99999999999999G"}) {
    EXPECT_EQ(parse_size(text), std::nullopt) << text;
  }
  EXPECT_EQ(parse_count("18446744073709551616"), std::nullopt);
}

TEST(CommandLine, OurFlagsMoveOutOfTheWayAndTheRestKeepTheirOrder) {
  std::string words[] = {"program", "a", "--ftrace", "--ftracer", "--ftrace-x", "--", "--ftrace"};
  std::vector<char*> argv;
  for (std::string& word : words) argv.push_back(word.data());
  EXPECT_EQ(move_flags_to_front(argv, false), 2U);
  EXPECT_THAT(std::vector<std::string>(argv.begin(), argv.end()),
              ElementsAre("--ftrace", "--ftrace-x", "program", "a", "--ftracer", "--", "--ftrace"));
}

}  // namespace
}  // namespace ftrace::test
