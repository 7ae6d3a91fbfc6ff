#include "tool/run/flags.h"

#include <unistd.h>

#include <climits>
#include <filesystem>

#include "ftrace/format/units.h"

namespace ftrace::run {

std::string flag_value(const std::vector<std::string>& flags, std::string_view name) {
  std::string value;
  for (const std::string& flag : flags) {
    if (flag.starts_with(name)) value = flag.substr(name.size());
  }
  return value;
}

std::optional<int> descriptor_named(const std::string& path) {
  std::error_code ignored;
  const std::filesystem::path whole = std::filesystem::absolute(path, ignored).lexically_normal();
  if (whole == "/dev/stdin") return STDIN_FILENO;
  if (whole == "/dev/stdout") return STDOUT_FILENO;
  if (whole == "/dev/stderr") return STDERR_FILENO;
  if (whole.parent_path() != "/dev/fd" && whole.parent_path() != "/proc/self/fd") return {};
  return std::min<uint64_t>(parse_count(whole.filename().native()).value_or(INT_MAX), INT_MAX);
}

}  // namespace ftrace::run
