#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <charconv>
#include <cmath>
#include <cstring>
#include <random>
#include <string>

#include "ftrace/base/bytes.h"
#include "ftrace/format/call_values.h"
#include "ftrace/format/float_text.h"

namespace ftrace {
namespace {

using enum PieceKind;

std::string piece(PieceKind kind, const std::string& bytes = "") {
  return std::string(bytes_of(PieceHead{kind, 0, static_cast<uint16_t>(bytes.size())})) + bytes;
}

template <typename T>
std::string number(T value) {
  return static_cast<char>(sizeof value) + std::string(bytes_of(value));
}

std::string string(const std::string& text, uint8_t tag = kWholeString) {
  return std::string{static_cast<char>(tag), static_cast<char>(text.size())} + text;
}

std::string line(const std::string& description, const std::string& data) {
  char room[kMaxNameBytes];
  return std::string(arguments_text("f", description, data, room));
}

std::string shown(PieceKind kind, const std::string& datum, const std::string& entries = "") {
  const std::string text = line(piece(kName, "a") + piece(kind, entries), datum);
  return text.substr(4, text.size() - 5);
}

template <typename T>
std::string float_text(T value) {
  constexpr size_t kBytes = std::min<size_t>(sizeof value, 10);
  uint64_t words[2] = {};
  std::memcpy(words, &value, kBytes);
  char room[kFloatRoom];
  return {room, format_float(room, words[0], words[1], kBytes)};
}

std::string digits_of(std::string text) {
  text = text.substr(0, text.find('e'));
  std::erase_if(text, [](char c) { return c == '.' || c == '-'; });
  text.erase(0, text.find_first_not_of('0'));
  return text.substr(0, text.find_last_not_of('0') + 1);
}

template <typename T>
void expect_shortest(T value) {
  const std::string text = float_text(value);
  if (std::isnan(value) || text.find('x') != std::string::npos) return;
  char room[64];
  char* end = std::to_chars(room, std::end(room), value, std::chars_format::scientific).ptr;
  const std::string expected = digits_of({room, end});
  // For a long double, the library's last digit is not always the nearest.
  const size_t exact = expected.size() - (sizeof value > sizeof(double) && !expected.empty());
  EXPECT_EQ(digits_of(text).size(), expected.size());
  EXPECT_EQ(digits_of(text).substr(0, exact), expected.substr(0, exact));
  T read_back = 0;
  std::from_chars(text.data(), text.data() + text.size(), read_back);
  EXPECT_EQ(read_back, value) << text;
}

TEST(ValueFormatter, ShowsEachKind) {
  EXPECT_EQ(shown(kSigned, number(int8_t{-128})), "-128");
  EXPECT_EQ(shown(kSigned, number(INT64_MIN)), "-9223372036854775808");
  EXPECT_EQ(shown(kSigned, number(-(__int128{1} << 100))), "-1267650600228229401496703205376");
  EXPECT_EQ(shown(kUnsigned, number(__int128{-1})), "340282366920938463463374607431768211455");
  EXPECT_EQ(shown(kHex, number(0)), "0x0");
  EXPECT_EQ(shown(kPointer, number(0L)), "NULL");
  EXPECT_EQ(shown(kBool, number(true)), "true");
  EXPECT_EQ(shown(kBool, number(uint8_t{2})), "2");
  EXPECT_EQ(shown(kCharacter, number('\'')), R"('\'')");
  EXPECT_EQ(shown(kCharacter, number('\0')), R"('\000')");
  EXPECT_EQ(shown(kString, string("a\\\n\x1b\xc2\x9b\xc3", kCutString)),
            R"("a\\\n\033\302\233\303"...)");
  EXPECT_EQ(shown(kString, number(16L)), "0x10");
  EXPECT_EQ(shown(kPlace, string("a.c:7")), "a.c:7");
  EXPECT_EQ(shown(static_cast<PieceKind>(200), number(1)), "?");
  const std::string entries = std::string(bytes_of(-1L)) + "NONE" + '\0';
  EXPECT_EQ(shown(kSigned, number(-1), entries), "NONE");
  EXPECT_EQ(shown(kSigned, number(4), entries), "4");
}

TEST(ValueFormatter, ShowsMissingAndDamagedDataAsUnknown) {
  for (const std::string& datum : {std::string(), std::string(1, '\0'), number(1).substr(0, 3),
                                   string("abc").substr(0, 3), string("abc", 77)}) {
    EXPECT_EQ(shown(kSigned, datum), "?");
  }
}

TEST(ValueFormatter, KeepsALongLineWellFormed) {
  std::string description;
  std::string data;
  for (int i = 0; i < 3; i++) {
    description += piece(kName, "s") + piece(kString);
    data += string(std::string(255, '\1'));
  }
  EXPECT_THAT(line(description, data),
              testing::MatchesRegex(R"(f\(s="(\\001)+"\.\.\.(, s=""\.\.\.)*, \.\.\.\))"));
}

TEST(ValueFormatter, KeepsToItsRoomWhateverTheBytes) {
  std::mt19937 random(1);
  for (int round = 0; round < 2000; round++) {
    std::string description;
    std::string data;
    for (int i = 0; i < 60; i++) {
      std::string bytes(random() % 30, '\0');
      for (char& c : bytes) c = static_cast<char>(random());
      description += piece(i % 3 == 0 ? kName : static_cast<PieceKind>(3 + random() % 11), bytes);
      data += random() % 2 == 0 ? string(bytes) : number(random());
    }
    const std::string text = line(description, data);
    ASSERT_LE(text.size(), kMaxNameBytes);
    ASSERT_TRUE(std::ranges::none_of(text, [](uint8_t c) { return c < ' '; }));
  }
}

TEST(FloatText, IsPlainForUsualNumbers) {
  EXPECT_EQ(float_text(100.0), "100");
  EXPECT_EQ(float_text(-0.0), "-0");
  EXPECT_EQ(float_text(0.1F), "0.1");
  EXPECT_EQ(float_text(0.000001), "0.000001");
  EXPECT_EQ(float_text(1e23), "1e+23");
  EXPECT_EQ(float_text(5e-324), "5e-324");
  EXPECT_EQ(float_text(-HUGE_VAL), "-inf");
  EXPECT_EQ(float_text(NAN), "nan");
  EXPECT_EQ(std::strtold(float_text(1e4000L).c_str(), nullptr), 1e4000L);
}

TEST(FloatText, HasTheDigitsOfTheStandardLibrary) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 3000; i++) {
    const uint64_t bits = random() & (i % 4 == 0 ? 0xfff0'0000'ff80'0000 : ~uint64_t{0});
    expect_shortest(load<float>(&bits));
    expect_shortest(load<double>(&bits));
    expect_shortest(load<double>(bytes_of(bits >> 52 << 52).data()));
    expect_shortest(static_cast<long double>(load<double>(&bits)) / 3);
  }
}

}  // namespace
}  // namespace ftrace
