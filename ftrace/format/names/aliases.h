// Code that has several names is shown with them: "on_open [or on_close, on_error, 3 more]".
#pragma once

#include <cstddef>
#include <string_view>

#include "ftrace/base/bytes.h"

namespace ftrace {

inline constexpr std::string_view kAliasesStart = " [or ";
inline constexpr size_t kMostShownAliases = 2;

// A name that begins with two underscores is a library's private alias, which nobody looks for.
constexpr bool is_shown_alias(std::string_view name) {
  return !has_prefix(name, "__") || name.find(':') != std::string_view::npos;
}

}  // namespace ftrace
