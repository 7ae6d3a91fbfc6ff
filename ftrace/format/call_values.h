// A function's arguments and results: the raw data of each call, the description that each function
// has once, and the text that the log and the reader make of the two. Either may be damaged.
// docs/recording-format.md specifies them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "ftrace/format/log_line.h"

namespace ftrace {

inline constexpr size_t kMaxStringBytes = 255;

// The first byte of a datum. From 1 to kWidestNumber, it is the size of a number.
enum DatumTag : uint8_t {
  kUnknownDatum = 0,
  kWidestNumber = 16,
  kWholeString = 128,  // A byte of length follows, and then the string.
  kCutString = 129,
};

enum class PieceKind : uint8_t {
  kName = 1,     // It begins a value.
  kResults = 2,  // The rest describes the exit's data. Its first value is `result`.
  kLiteral = 3,
  // Each of the rest shows one datum. The first two may have an enum's entries: each 8 bytes of
  // value, a name and a NUL.
  kSigned = 4,
  kUnsigned = 5,
  kHex = 6,
  kPointer = 7,
  kBool = 8,
  kCharacter = 9,
  kFloat = 10,
  kString = 11,
  kPlace = 12,  // A string with no quotes.
};

// The piece's bytes follow it.
struct PieceHead {
  PieceKind kind;
  uint8_t unused;
  uint16_t bytes;
};

// The part of a description that is for the exit. It is empty if no result was asked for.
std::string_view results_description(std::string_view description);

// Walks the values of an entry, or with results_description() those of an exit.
class ValueFormatter {
 public:
  ValueFormatter(std::string_view description, std::string_view data)
      : description_(description), data_(data) {}

  // Moves to the next value and returns its name, which is not yet escaped. Empty after the last.
  std::string_view next_name();
  // That value's text, which is printable. Call it once after each next_name(). A string is cut
  // where `room` ends, and any other value that does not fit is "...".
  std::string_view value(std::span<char> room);

 private:
  std::string_view description_;
  std::string_view data_;
};

// The text of a FUN line, `name(a=1, b="x")`, or only the name if the entry has no values. And that
// of a RET line, `name = 5, result->size=3`. `name` is already escaped. Where the room ends, "..."
// stands for the remaining values.
std::string_view arguments_text(std::string_view name, std::string_view description,
                                std::string_view data, std::span<char, kMaxNameBytes> out);
std::string_view results_text(std::string_view name, std::string_view description,
                              std::string_view data, std::span<char, kMaxNameBytes> out);

}  // namespace ftrace
