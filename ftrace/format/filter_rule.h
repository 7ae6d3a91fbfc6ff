// The rule by which filters choose calls. The running program and the reader both follow it, so the
// same filters show the same calls in either.
#pragma once

#include <cstdint>
#include <string_view>

#include "ftrace/format/values.h"

namespace ftrace {

// Which of the filters have a glob that matches one function's name.
struct NameMatches {
  bool only = false;
  bool skip = false;
  bool under = false;
  bool slow = false;
};

struct NameVerdict {
  bool is_traced = true;     // If not, what it calls moves up a level.
  bool opens_scope = false;  // Its calls are the outermost ones that `under` shows.
};

// `skip` hides a function whatever else names it, though it may still open the scope. A function
// that `under` or `slow` names is wanted even if `only` does not name it. `has_only` says whether
// that filter was given at all.
constexpr NameVerdict judge_name(NameMatches matches, bool has_only) {
  const bool is_wanted = !has_only || matches.only || matches.under || matches.slow;
  const bool is_traced = is_wanted && !matches.skip;
  return {is_traced, matches.under};
}

// `only` filters system calls only if one of its globs names system calls. Otherwise they are all
// shown, under whichever functions it keeps.
constexpr bool is_about_system_calls(std::string_view glob) {
  return glob.starts_with(kSystemCallPrefix);
}

// `depth` counts the traced calls that are open above this one, from the one that opened the scope.
constexpr bool is_within_depth(uint64_t depth, uint64_t max_depth) { return depth < max_depth; }

// A marker or a line of --strace is shown if the innermost traced call around it is. `depth` is
// that of a call made in its place.
constexpr bool is_note_within_depth(uint64_t depth, uint64_t max_depth) {
  return depth == 0 || is_within_depth(depth - 1, max_depth);
}

}  // namespace ftrace
