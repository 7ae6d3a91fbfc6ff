// Reads a value's text, as the log shows it: 12, "users.db", {x=1, y=2.5}. A recording's values and
// a saved log's thus give the same answers.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace ftrace::reader {

inline constexpr std::string_view kUnknownValue = "?";
// It follows a string that was cut, and stands for the values that did not fit on a line.
inline constexpr std::string_view kMoreValues = "...";

struct Unquoted {
  std::string bytes;
  bool is_cut;
};

// Nothing unless the text is one string in these quotes.
std::optional<Unquoted> unquoted(std::string_view text, char quote = '"');

bool is_decimal(std::string_view text);

// A whole string loses its quotes and its escapes, and is then made printable.
std::string plain_value(std::string_view text);
// A number, a bool, or else a string. A whole string has the program's own characters, but for the
// bytes that are not UTF-8, which read \xNN.
std::string json_value(std::string_view text);

// Removes the first item from `a, b, c`. It ends at a comma that is in no string, array or
// structure, nor with `has_files` in a descriptor's <file>.
std::string_view take_item(std::string_view& list, bool has_files = false);
// Removes `name=` from an item, and returns the name. It is empty if the item has none.
std::string_view take_value_name(std::string_view& item);

}  // namespace ftrace::reader
