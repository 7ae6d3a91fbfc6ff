#include "tool/reader/trace/value_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "ftrace/base/bytes.h"
#include "ftrace/base/escape.h"
#include "tool/reader/io/text.h"

namespace ftrace::reader {
namespace {

// Takes one of C's escapes, after its backslash.
char take_escape(std::string_view& text) {
  const auto is_octal = [](char c) { return c >= '0' && c <= '7'; };
  const std::string_view digits = head(text, 3);
  if (digits.size() == 3 && std::ranges::all_of(digits, is_octal)) {
    text.remove_prefix(digits.size());
    return static_cast<char>((digits[0] - '0') << 6 | (digits[1] - '0') << 3 | (digits[2] - '0'));
  }
  // A saved log has \xNN, which is how the byte would be shown again.
  if (text.empty() || text[0] == 'x') return '\\';
  const char letter = text[0];
  text.remove_prefix(1);
  const size_t control = std::string_view("tnvfr").find(letter);
  return control != std::string_view::npos ? static_cast<char>('\t' + control) : letter;
}

bool is_digits(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

bool is_json_number(std::string_view text) {
  if (text.starts_with('-')) text.remove_prefix(1);
  if (const size_t mark = text.find('e'); mark != std::string_view::npos) {
    const std::string_view exponent = text.substr(mark + 1);
    const bool has_sign = exponent.starts_with('+') || exponent.starts_with('-');
    if (!is_digits(exponent.substr(has_sign ? 1 : 0))) return false;
    text = text.substr(0, mark);
  }
  const size_t point = text.find('.');
  if (point != std::string_view::npos && !is_digits(text.substr(point + 1))) return false;
  return !text.starts_with('-') && is_decimal(text.substr(0, point));
}

std::string json_bytes(std::string_view bytes) {
  std::string json = "\"";
  while (!bytes.empty()) {
    const auto byte = static_cast<uint8_t>(bytes[0]);
    const size_t length = printable_length(bytes);
    if (byte == '"' || byte == '\\') json += '\\';
    if (length != 0) {
      json += bytes.substr(0, length);
    } else {
      json += byte < 0x80 ? fmt::format("\\u{:04x}", byte) : fmt::format("\\\\x{:02x}", byte);
    }
    bytes.remove_prefix(std::max<size_t>(length, 1));
  }
  return json + '"';
}

}  // namespace

std::optional<Unquoted> unquoted(std::string_view text, char quote) {
  if (!text.starts_with(quote)) return std::nullopt;
  text.remove_prefix(1);
  std::string bytes;
  while (!text.empty() && text[0] != quote) {
    const char c = text[0];
    text.remove_prefix(1);
    bytes += c == '\\' ? take_escape(text) : c;
  }
  if (text.empty() || (text.size() > 1 && text.substr(1) != kMoreValues)) return std::nullopt;
  return Unquoted{bytes, text.size() > 1};
}

// A leading 0 makes it octal.
bool is_decimal(std::string_view text) {
  if (text == "0") return true;
  if (text.starts_with('-')) text.remove_prefix(1);
  return is_digits(text) && text[0] != '0';
}

std::string plain_value(std::string_view text) {
  const std::optional<Unquoted> string = unquoted(text);
  return printable(string && !string->is_cut ? string->bytes : text);
}

std::string json_value(std::string_view text) {
  if (is_json_number(text) || text == "true" || text == "false") return std::string(text);
  const std::optional<Unquoted> string = unquoted(text);
  return json_bytes(string && !string->is_cut ? string->bytes : text);
}

std::string_view take_item(std::string_view& list, bool has_files) {
  char closer = 0;
  int depth = 0;
  size_t end = 0;
  for (; end < list.size() && (list[end] != ',' || closer != 0 || depth != 0); end++) {
    const char c = list[end];
    if (closer != 0) {
      if (c == '\\') end++;
      if (c == closer) closer = 0;
    } else if (c == '"' || c == (has_files ? '<' : '\'')) {
      closer = c == '<' ? '>' : c;
    } else {
      depth += c == '{' || c == '[' ? 1 : c == '}' || c == ']' ? -1 : 0;
    }
  }
  const std::string_view item = head(list, end);
  list = tail(list, end + std::string_view(", ").size());
  return item;
}

std::string_view take_value_name(std::string_view& item) {
  const auto is_letter = [](unsigned char c) { return std::isalpha(c) || c == '_' || c >= 0x80; };
  const auto goes_on = [&](unsigned char c) {
    return is_letter(c) || std::isdigit(c) || std::string_view(".->[]#$").find(c) != SIZE_MAX;
  };
  const size_t end = std::ranges::find_if_not(item, goes_on) - item.begin();
  const std::string_view rest = item.substr(end);
  if (end == 0 || !(is_letter(item[0]) || item[0] == '$') || !rest.starts_with('=') ||
      rest.starts_with("==")) {
    return {};
  }
  const std::string_view name = item.substr(0, end);
  item = rest.substr(1);
  return name;
}

}  // namespace ftrace::reader
