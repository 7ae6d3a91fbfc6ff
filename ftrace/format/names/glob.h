// Globs over function names. They know only `*`, `?` and the backslash, so brackets and the like
// in C++ names need no escaping.
#pragma once

#include <string_view>

namespace ftrace {

bool glob_matches(std::string_view glob, std::string_view name);

// Removes and returns the first glob of a comma-separated list. `\,` is a comma within a glob.
std::string_view take_glob(std::string_view& list);

}  // namespace ftrace
