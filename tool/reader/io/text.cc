#include "tool/reader/io/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <initializer_list>
#include <utility>

#include "ftrace/format/log_line.h"
#include "ftrace/format/report_table.h"

namespace ftrace::reader {
namespace {

using Replacement = std::pair<std::string_view, std::string_view>;

std::string replaced(std::string_view text, std::initializer_list<Replacement> replacements) {
  std::string result(text);
  for (const auto& [from, to] : replacements) {
    for (size_t at = result.find(from); at != std::string::npos;
         at = result.find(from, at + to.size())) {
      result.replace(at, from.size(), to);
    }
  }
  return result;
}

}  // namespace

std::string printable(std::string_view raw) {
  constexpr size_t kEscapeBytes = 4;
  std::string room(raw.size() * kEscapeBytes, '\0');
  return room.substr(0, escape_text(raw, room));
}

std::string json_string(std::string_view text) {
  return '"' + replaced(text, {{"\\", "\\\\"}, {"\"", "\\\""}}) + '"';
}

std::string xml_text(std::string_view text) {
  // XML has no way to write U+FFFE and U+FFFF.
  return replaced(text, {{"&", "&amp;"},
                         {"<", "&lt;"},
                         {">", "&gt;"},
                         {"\"", "&quot;"},
                         {"\xef\xbf\xbe", R"(\xef\xbf\xbe)"},
                         {"\xef\xbf\xbf", R"(\xef\xbf\xbf)"}});
}

std::string csv_field(std::string_view text) {
  const size_t start = text.find_first_not_of(' ');
  const bool formula = start != std::string_view::npos && text.find_first_of("=+-@") == start;
  std::string field = fmt::format("{}{}", formula ? "'" : "", text);
  if (field.find_first_of(",\";") == std::string::npos) return field;
  return '"' + replaced(field, {{"\"", "\"\""}}) + '"';
}

std::string folded_frame(std::string_view text) { return replaced(text, {{";", R"(\x3b)"}}); }

std::string shell_word(std::string_view text) {
  if (!text.empty() && text.find_first_of(" !\"#$&'()*;<>?[\\]`{|}~") == std::string_view::npos) {
    return std::string(text);
  }
  return '\'' + replaced(text, {{"'", "'\\''"}}) + '\'';
}

std::string hex_text(std::string_view bytes) {
  std::string text;
  for (const char byte : bytes) text += fmt::format("{:02x}", static_cast<uint8_t>(byte));
  return text;
}

std::string path_text(std::span<const std::string_view> names) {
  constexpr size_t kHead = 3;
  constexpr size_t kTail = 9;
  if (names.size() > kHead + kTail + 1) {
    return fmt::format("{} > ... {} more ... > {}", path_text(names.first(kHead)),
                       names.size() - kHead - kTail, path_text(names.last(kTail)));
  }
  return fmt::format("{}", fmt::join(names, " > "));
}

std::string duration_text(uint64_t nanoseconds) {
  char text[kDurationRoom];
  return {text, format_duration(text, nanoseconds)};
}

std::string counted(uint64_t count, std::string_view noun) {
  const char* plural = noun.ends_with('s') ? "es" : "s";
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : plural);
}

}  // namespace ftrace::reader
