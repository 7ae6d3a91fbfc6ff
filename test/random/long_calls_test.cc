// The check of --ftrace-min must be able to fail.

#include "test/modes/long_calls.h"

namespace ftrace::test {
namespace {

// main(a(b) a(c) b), of which c is long.
const std::vector<MadeCall> kMade = {{"main", 0}, {"a", 1},       {"b", 2},
                                     {"a", 1},    {"c", 2, true}, {"b", 1}};

TEST(LongCalls, MayComeWithAnyShortOnes) {
  EXPECT_TRUE(lacks_only_short_calls(kMade, kMade));
  EXPECT_TRUE(lacks_only_short_calls(kMade, {{"main", 0}, {"a", 1}, {"c", 2}}));
  EXPECT_TRUE(lacks_only_short_calls(kMade, {{"main", 0}, {"a", 1}, {"a", 1}, {"c", 2}}));
}

TEST(LongCalls, MayNotBeMissing) {
  EXPECT_FALSE(lacks_only_short_calls(kMade, {}));
  EXPECT_FALSE(lacks_only_short_calls(kMade, {{"main", 0}, {"a", 1}}));
  EXPECT_FALSE(lacks_only_short_calls(kMade, {{"main", 0}, {"b", 1}}));
}

TEST(LongCalls, MayNotMoveToAnotherCallerOrComeTwice) {
  EXPECT_FALSE(lacks_only_short_calls(kMade, {{"main", 0}, {"a", 1}, {"b", 2}, {"c", 2}}));
  EXPECT_FALSE(lacks_only_short_calls(kMade, {{"main", 0}, {"c", 1}}));
  EXPECT_FALSE(lacks_only_short_calls(kMade, {{"main", 0}, {"a", 1}, {"c", 2}, {"c", 2}}));
}

}  // namespace
}  // namespace ftrace::test
