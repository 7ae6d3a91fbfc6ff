#include "tool/view/query/sources.h"

#include <filesystem>
#include <fstream>

#include "tool/reader/io/text.h"

namespace ftrace::view {
namespace {

constexpr uint32_t kLinesBefore = 3;
constexpr uint32_t kLinesAfter = 60;
constexpr size_t kMaxLineBytes = 400;
constexpr uintmax_t kMaxFileBytes = 64 << 20;
constexpr size_t kTabWidth = 8;

std::string shown_line(std::string_view line) {
  if (line.ends_with('\r')) line.remove_suffix(1);
  std::string shown;
  for (const char c : line.substr(0, kMaxLineBytes)) {
    shown.append(c == '\t' ? kTabWidth - shown.size() % kTabWidth : 1, c == '\t' ? ' ' : c);
  }
  return reader::printable(shown);
}

}  // namespace

std::optional<SourceExcerpt> excerpt_of(const Index& index, NameId function) {
  const std::optional<reader::SourcePlace> place = index.source(function);
  if (!place) return std::nullopt;
  const auto line = static_cast<uint32_t>(place->line);
  SourceExcerpt excerpt = {.path = reader::printable(place->path),
                           .line = line,
                           .first_line = std::max(line, kLinesBefore + 1) - kLinesBefore};
  // For anything but a regular file this fails, and gives the largest number.
  std::error_code failure;
  if (std::filesystem::file_size(place->path, failure) > kMaxFileBytes) return excerpt;
  const std::string& program = index.trace().symbols.functions()[function].binary->module().path;
  const auto built = std::filesystem::last_write_time(program, failure);
  excerpt.is_newer = !failure && std::filesystem::last_write_time(place->path, failure) > built;
  std::ifstream file(place->path);
  std::string text;
  for (uint32_t number = 1; number <= line + kLinesAfter && std::getline(file, text); number++) {
    if (number >= excerpt.first_line) excerpt.lines.push_back(shown_line(text));
  }
  return excerpt;
}

}  // namespace ftrace::view
