#include "tool/reader/trace/log_text.h"

#include <algorithm>

#include "ftrace/base/bytes.h"
#include "ftrace/format/log_line.h"
#include "tool/reader/trace/value_text.h"

namespace ftrace::reader {
namespace {

constexpr size_t kMaxDigits = 19;
constexpr std::string_view kTrailingFiller(" \t\0", 3);
constexpr std::string_view kEscapeStart = "\x1b[";
constexpr std::string_view kNoBreakSpace = "\u00a0";
constexpr std::string_view kCurlyApostrophe = "\u2019";

size_t take_spaces(std::string_view& text) {
  const size_t count = std::min(text.find_first_not_of(' '), text.size());
  text.remove_prefix(count);
  return count;
}

// Digits, with apostrophes among them or not.
bool take_number(std::string_view& text, uint64_t& value) {
  value = 0;
  size_t digits = 0;
  for (; !text.empty(); text.remove_prefix(1)) {
    const char c = text.front();
    if (c == '\'' && digits != 0) continue;
    if (c < '0' || c > '9') break;
    value = value * 10 + (c - '0');
    digits++;
  }
  return digits != 0 && digits <= kMaxDigits;
}

bool take_column(std::string_view& text, uint64_t& value) {
  return take_spaces(text) != 0 && take_number(text, value);
}

// "[2417] " before a name.
void take_stated_depth(std::string_view& text, uint64_t& depth) {
  if (!text.starts_with('[')) return;
  std::string_view rest = text.substr(1);
  uint64_t stated = 0;
  if (!take_number(rest, stated) || !rest.starts_with("] ")) return;
  text = rest.substr(2);
  depth = stated;
}

std::optional<ParsedLine> parse_from_kind(std::string_view text) {
  ParsedLine line;
  line.is_marker = text.starts_with("MRK ");
  line.is_system_call = text.starts_with("SYS ");
  line.is_return = text.starts_with("RET ");
  if (!line.is_marker && !line.is_system_call && !line.is_return && !text.starts_with("FUN ")) {
    return std::nullopt;
  }
  text.remove_prefix(kKindEnd);
  uint64_t pid = 0;
  uint64_t tid = 0;
  if (!take_column(text, pid) || !take_column(text, tid) || !take_column(text, line.nanoseconds) ||
      !take_column(text, line.stack_bytes) || std::max(pid, tid) > UINT32_MAX) {
    return std::nullopt;
  }
  const size_t spaces = take_spaces(text);
  if (spaces == 0 || text.empty()) return std::nullopt;
  line.pid = pid;
  line.tid = tid;
  line.depth = (spaces - 1) / 2;
  take_stated_depth(text, line.depth);
  line.text = text;
  return line;
}

std::optional<ParsedLine> find_call(std::string_view line) {
  line = line.substr(0, line.find_last_not_of(kTrailingFiller) + 1);
  for (; !line.empty(); line.remove_prefix(1)) {
    const char first = line.front();
    if (first != 'F' && first != 'R' && first != 'M' && first != 'S') continue;
    if (std::optional<ParsedLine> parsed = parse_from_kind(line)) return parsed;
  }
  return std::nullopt;
}

bool take_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

void undo_decoration(std::string_view line, std::string& plain) {
  plain.clear();
  while (!line.empty()) {
    if (take_prefix(line, kEscapeStart)) {
      const size_t letter = line.find_first_not_of("0123456789;");
      line.remove_prefix(letter < line.size() ? letter + 1 : line.size());
    } else if (take_prefix(line, kNoBreakSpace)) {
      plain += ' ';
    } else if (take_prefix(line, kCurlyApostrophe)) {
      plain += '\'';
    } else {
      plain += line.front();
      line.remove_prefix(1);
    }
  }
}

}  // namespace

std::optional<ParsedLine> parse_log_line(std::string_view line, std::string& scratch) {
  const std::optional<ParsedLine> parsed = find_call(line);
  if (parsed && !parsed->text.starts_with(kNoBreakSpace) &&
      parsed->text.find(kEscapeStart) == std::string_view::npos) {
    return parsed;
  }
  undo_decoration(line, scratch);
  return find_call(scratch);
}

// A name may have parentheses of its own, but none of them is followed by `name=`.
LoggedCall split_values(const ParsedLine& line) {
  const std::string_view text = line.text;
  if (line.is_return) {
    constexpr std::string_view kEquals = " = ";
    const size_t end = text.find(kEquals);
    return {head(text, end), tail(tail(text, end), kEquals.size())};
  }
  if (!text.ends_with(')')) return {text, {}};
  for (size_t open = text.find('(', 1); open < text.size(); open = text.find('(', open + 1)) {
    const std::string_view values = text.substr(open + 1, text.size() - open - 2);
    std::string_view first = values;
    if (!take_value_name(first).empty()) return {text.substr(0, open), values};
  }
  return {text, {}};
}

}  // namespace ftrace::reader
