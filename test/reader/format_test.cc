// The formats that the runtime and the reader share, and the reader's percentiles.

#include <gmock/gmock.h>

#include <algorithm>
#include <random>

#include "ftrace/format/histogram.h"
#include "ftrace/format/marker_text.h"
#include "ftrace/format/report_table.h"
#include "ftrace/format/units.h"
#include "test/reader/builder.h"
#include "tool/reader/analysis/distribution.h"
#include "tool/reader/io/byte_store.h"
#include "tool/reader/io/text.h"
#include "tool/reader/print/log_columns.h"

namespace ftrace::test {
namespace {

using reader::duration_text;

// Spread evenly over the orders of magnitude.
std::vector<uint64_t> random_values(size_t count, uint64_t seed) {
  std::mt19937_64 random(seed);
  std::vector<uint64_t> values(count);
  for (uint64_t& value : values) value = random() >> random() % 64;
  return values;
}

uint64_t exact_percentile(std::vector<uint64_t> values, uint32_t percent) {
  std::ranges::sort(values);
  return values[(values.size() * percent + 99) / 100 - 1];
}

uint64_t distance(uint64_t a, uint64_t b) { return std::max(a, b) - std::min(a, b); }

TEST(Histogram, BucketsFollowTheFormulaOfTheStubs) {
  for (const uint64_t value : random_values(10'000, 1)) {
    const int e = static_cast<int>(std::bit_width(value)) - 5;
    EXPECT_EQ(StatsBuckets::bucket_of(value), value < 32 ? value : 16 * e + (value >> e));
  }
  EXPECT_EQ(StatsBuckets::bucket_of(UINT64_MAX), StatsBuckets::kBuckets - 1);
}

TEST(Histogram, PercentilesAreWithinOnePartIn32) {
  for (uint64_t seed = 1; seed <= 200; seed++) {
    const std::vector<uint64_t> values = random_values(seed * 3, seed);
    std::vector<uint64_t> counts(StatsBuckets::kBuckets);
    for (const uint64_t value : values) counts[StatsBuckets::bucket_of(value)]++;
    for (const uint32_t percent : {50, 99}) {
      const uint64_t exact = exact_percentile(values, percent);
      const uint64_t found =
          StatsBuckets::percentile(counts, values.size(), percent, std::ranges::max(values));
      EXPECT_LE(distance(found, exact), exact / 32);
    }
  }
}

TEST(Distribution, PercentilesAreExactUpTo128CallsAndThenWithinOnePartIn128) {
  for (size_t count = 1; count <= 400; count++) {
    const std::vector<uint64_t> values = random_values(count, count);
    reader::Distribution distribution;
    for (const uint64_t value : values) distribution.add(value);
    EXPECT_EQ(distribution.max(), std::ranges::max(values));
    for (const uint32_t percent : {50, 99}) {
      const uint64_t exact = exact_percentile(values, percent);
      EXPECT_LE(distance(distribution.percentile(percent), exact), count <= 128 ? 0 : exact / 128);
    }
  }
}

TEST(Distribution, CountsMillionsOfEqualDurations) {
  reader::Distribution distribution;
  for (int i = 0; i < 1 << 20; i++) distribution.add(7);
  for (int i = 0; i < 20'000; i++) distribution.add(90);
  EXPECT_EQ(distribution.percentile(50), 7U);
  EXPECT_EQ(distribution.percentile(99), 90U);
}

TEST(Duration, RoundsToThreeDigits) {
  EXPECT_EQ(duration_text(0), "0ns");
  EXPECT_EQ(duration_text(999), "999ns");
  EXPECT_EQ(duration_text(1000), "1.00us");
  EXPECT_EQ(duration_text(9996), "10.0us");
  EXPECT_EQ(duration_text(45'649), "45.6us");
  EXPECT_EQ(duration_text(999'500), "1.00ms");
  EXPECT_EQ(duration_text(1'235'000'000), "1.24s");
  EXPECT_EQ(duration_text(7'200'000'000'000), "7200s");
  EXPECT_EQ(duration_text(UINT64_MAX), "18446744074s");
}

TEST(Duration, ReadsBackAsAFlag) {
  for (const uint64_t value : random_values(5000, 2)) {
    const uint64_t duration = value / 4;
    EXPECT_LE(distance(parse_duration(duration_text(duration)).value_or(0), duration),
              duration / 199);
  }
}

TEST(ReportTable, RowsLineUpUnderTheHeading) {
  char line[kReportLineRoom];
  EXPECT_EQ(std::string(line, format_report_heading(line)),
            "       calls     total      self       p50       p99       max  function\n");
  EXPECT_EQ(std::string(line, format_report_row(line, {"f", 3, 1500, 20, 1, 2, 3'000'000})),
            "           3    1.50us      20ns       1ns       2ns    3.00ms  f\n");
  EXPECT_EQ(std::string(line, format_report_row(line, {.function = "f", .timed = false})),
            "           0         -         -         -         -         -  f\n");
}

TEST(ReportTable, TheWidestRowFitsItsRoom) {
  const std::string name(5000, 'n');
  constexpr uint64_t kMost = UINT64_MAX;
  char line[2 * kReportLineRoom];
  const char* end = format_report_row(line, {name, kMost, kMost, kMost, kMost, kMost, kMost});
  EXPECT_LE(end, line + kReportLineRoom);
}

std::string text_of(const std::string& payload) {
  char text[kMaxNameBytes];
  return {text, marker_text(payload, text)};
}

TEST(MarkerText, GivesIntegersInDecimalAndStringsInQuotes) {
  EXPECT_EQ(text_of(marker_payload("hit\t", {INT64_MIN, UINT64_MAX, "a\nb", ""}) + '\0'),
            R"(hit\x09 -9223372036854775808 18446744073709551615 "a\x0ab" "")");
}

TEST(MarkerText, ACutPayloadGivesWhatIsWhole) {
  const std::string payload = marker_payload("hit", {int64_t{7}, "text"});
  EXPECT_EQ(text_of(""), "");
  EXPECT_EQ(text_of(payload.substr(0, 4)), "hi");
  EXPECT_EQ(text_of(payload.substr(0, 10)), "hit");
  EXPECT_EQ(text_of(payload.substr(0, 16)), "hit 7");
  EXPECT_EQ(text_of(payload.substr(0, 19)), "hit 7 \"te\"");
}

TEST(MarkerText, WhatDoesNotFitBecomesAnEllipsis) {
  for (size_t length = 950; length < 1050; length++) {
    const std::string filler(length, 'x');
    for (const std::string& payload : {marker_payload(filler, {INT64_MIN, INT64_MIN, INT64_MIN}),
                                       marker_payload("m", {filler, filler, INT64_MIN})}) {
      const std::string text = text_of(payload);
      EXPECT_LE(text.size(), kMaxNameBytes);
      EXPECT_THAT(text, testing::EndsWith(" ..."));
    }
  }
}

TEST(CallLines, EqualWhatFormatLineGives) {
  reader::ColumnTables tables;
  reader::CallLines lines(41872, 7, tables);
  std::mt19937_64 random(3);
  for (const uint64_t start : random_values(2000, 4)) {
    for (uint64_t time = start, i = 0; i < 20; i++, time += random() % 200'000) {
      const std::string name(1 + random() % kMaxNameBytes, 'n');
      const auto depth = static_cast<uint32_t>(random() % 110);
      const uint64_t stack = random() >> random() % 64;
      char fast[kLineRoom];
      char plain[kLineRoom];
      ASSERT_EQ(
          std::string(fast, lines.format(fast, time, stack, depth, name)),
          std::string(plain, format_line(plain, {"FUN", 41872, 7, time, stack, depth, name})));
    }
  }
}

TEST(Spool, ReadsTheSameFromMemoryAndFromItsFile) {
  reader::Spool spool(10);
  std::string all;
  for (const char* piece : {"abcdef", "ghij", "k", "lmnopqrstuvwxyz", "012"}) {
    EXPECT_EQ(spool.append(piece), all.size());
    all += piece;
  }
  for (size_t offset = 0; offset <= all.size(); offset++) {
    char bytes[8];
    EXPECT_EQ(std::string(bytes, spool.read(offset, bytes)), all.substr(offset, sizeof bytes));
  }
}

}  // namespace
}  // namespace ftrace::test
