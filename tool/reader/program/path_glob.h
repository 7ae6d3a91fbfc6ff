// Globs over the paths of source files and modules.
#pragma once

#include <string_view>

#include "ftrace/format/names/glob.h"

namespace ftrace::reader {

// A glob matches a path if it matches the whole, or all that follows some slash.
inline bool path_matches(std::string_view glob, std::string_view path) {
  if (glob.starts_with("./")) glob.remove_prefix(2);
  while (!path.empty() && !glob_matches(glob, path)) {
    const size_t slash = path.find('/');
    path.remove_prefix(slash == std::string_view::npos ? path.size() : slash + 1);
  }
  return !path.empty();
}

}  // namespace ftrace::reader
