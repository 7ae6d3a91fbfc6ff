// Finds what the globs of a command line name. Each of these takes comma-separated lists of globs,
// and warns of a glob that matches nothing, calling it `flag`.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tool/reader/trace/trace.h"

namespace ftrace::reader {

using GlobLists = std::vector<std::string>;

std::vector<std::string_view> split_globs(const GlobLists& lists);

// By NameId. A function answers to its short name and to its aliases. A glob that matches none of
// those is tried on signatures.
std::vector<bool> match_names(const Trace& trace, std::string_view flag, const GlobLists& lists);

// A glob matches a path if it matches the whole, or all that follows some slash.

// By NameId, from the path of the source file that defines the function.
std::vector<bool> match_sources(const Trace& trace, std::string_view flag, const GlobLists& lists);
// By the index in Symbols::modules.
std::vector<bool> match_modules(const Trace& trace, std::string_view flag, const GlobLists& lists);

}  // namespace ftrace::reader
