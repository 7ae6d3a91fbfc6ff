// What the tool needs to know of the runtime's flags before it passes them on.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace ftrace::run {

inline bool is_tracing_flag(std::string_view word) {
  return word.starts_with("--ftrace") || word == "--strace";
}

// `name` ends with "=". The last such flag counts. It is empty if there is none.
std::string flag_value(const std::vector<std::string>& flags, std::string_view name);

// The descriptor that a path such as /dev/stdout stands for.
std::optional<int> descriptor_named(const std::string& path);

}  // namespace ftrace::run
