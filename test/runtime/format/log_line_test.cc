// The log's formatter against snprintf.

#include "ftrace/format/log_line.h"

#include <gtest/gtest.h>

#include <random>
#include <string>

namespace ftrace::test {
namespace {

std::string formatted(const LogLine& line) {
  char buffer[kLineRoom];
  return {buffer, format_line(buffer, line)};
}

std::string grouped(uint64_t value) {
  std::string text = std::to_string(value);
  for (size_t end = text.size(); end > 3; end -= 3) text.insert(end - 3, "'");
  return text;
}

std::string column(size_t width, uint64_t value) {
  std::string text(width, '?');
  format_column(text.data() + width, width, value, true);
  return text;
}

std::string escaped(std::string_view text, size_t room = 100) {
  std::string out(room, '?');
  out.resize(escape_text(text, out));
  return out;
}

TEST(LogLine, EqualsSnprintfOnRandomValues) {
  std::mt19937_64 random;
  // Every length of number is as likely as any other.
  const auto below = [&](uint64_t limit) { return (random() % limit) >> random() % 48; };
  for (int i = 0; i < 100'000; i++) {
    const std::string name(1 + below(kMaxNameBytes), static_cast<char>('a' + i % 26));
    const LogLine line = {.pid = static_cast<uint32_t>(below(1 << 22)),
                          .tid = static_cast<uint32_t>(below(1 << 22)),
                          .nanoseconds = below(100'000'000'000'000),
                          .stack_bytes = below(10'000'000),
                          .depth = static_cast<uint32_t>(random() % (kMaxIndentLevels + 1)),
                          .text = name};
    char expected[kLineRoom];
    snprintf(expected, sizeof expected, "FUN %7u %7u %18s %9s %*s%s\n", line.pid, line.tid,
             grouped(line.nanoseconds).c_str(), grouped(line.stack_bytes).c_str(),
             static_cast<int>(2 * line.depth), "", name.c_str());
    ASSERT_EQ(formatted(line), expected);
  }
}

TEST(LogLine, PastAHundredLevelsTheDepthLeadsTheName) {
  const std::string indent(2 * kMaxIndentLevels, ' ');
  EXPECT_EQ(formatted({.depth = 100, .text = "dive"}).substr(kIndentStart), indent + "dive\n");
  EXPECT_EQ(formatted({.depth = 2417, .text = "dive"}).substr(kIndentStart),
            indent + "[2417] dive\n");
}

TEST(LogLine, TheLongestFitsItsRoom) {
  const std::string name(2 * kMaxNameBytes, 'x');
  const std::string line =
      formatted({"MRK", UINT32_MAX, UINT32_MAX, UINT64_MAX, UINT64_MAX, UINT32_MAX, name});
  EXPECT_TRUE(line.ends_with("[4294967295] " + name.substr(kMaxNameBytes) + "\n"));
  EXPECT_LE(line.size(), kLineRoom);
}

TEST(LogLine, AWideNumberLosesItsApostrophesAndNeverMovesTheColumns) {
  EXPECT_EQ(column(9, 9'999'999), "9'999'999");
  EXPECT_EQ(column(9, 10'000'000), " 10000000");
  EXPECT_EQ(column(9, 1'000'000'000), "999999999");
}

TEST(EscapeText, KeepsUtf8AndSpellsOutWhatATerminalWouldObey) {
  EXPECT_EQ(escaped("größe π"), "größe π");
  EXPECT_EQ(escaped("a\n\x1b[m\x7f"), "a\\x0a\\x1b[m\\x7f");
  EXPECT_EQ(escaped("\xc2\x9b \xff \xe2\x82"), "\\xc2\\x9b \\xff \\xe2\\x82");
}

TEST(EscapeText, CutsBetweenCharacters) {
  EXPECT_EQ(escaped("ππππ", 8), "ππππ");
  EXPECT_EQ(escaped("ππππ", 6), "π...");
}

}  // namespace
}  // namespace ftrace::test
