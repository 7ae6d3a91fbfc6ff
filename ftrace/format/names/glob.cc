#include "ftrace/format/names/glob.h"

#include <algorithm>

namespace ftrace {

bool glob_matches(std::string_view glob, std::string_view name) {
  // Only the latest star is ever retried, so the time is at most glob times name.
  constexpr size_t kNoStar = std::string_view::npos;
  size_t after_star = kNoStar;
  size_t star_took = 0;
  size_t g = 0;
  size_t n = 0;
  while (n < name.size()) {
    const bool escaped = g + 1 < glob.size() && glob[g] == '\\';
    if (g < glob.size() && glob[g] == '*') {
      after_star = ++g;
      if (g == glob.size()) return true;
      star_took = n;
    } else if (g < glob.size() && glob[g] == '?') {
      g++;
      // One character, with its UTF-8 continuation bytes.
      for (n++; n < name.size() && (name[n] & 0xc0) == 0x80;) n++;
    } else if (g < glob.size() && glob[g + escaped] == name[n]) {
      g += 1 + escaped;
      n++;
    } else if (after_star != kNoStar) {
      g = after_star;
      n = ++star_took;
    } else {
      return false;
    }
  }
  while (g < glob.size() && glob[g] == '*') g++;
  return g == glob.size();
}

std::string_view take_glob(std::string_view& list) {
  size_t end = 0;
  while (end < list.size() && list[end] != ',') end += list[end] == '\\' ? 2 : 1;
  const std::string_view glob(list.data(), std::min(end, list.size()));
  list.remove_prefix(std::min(end + 1, list.size()));
  return glob;
}

}  // namespace ftrace
