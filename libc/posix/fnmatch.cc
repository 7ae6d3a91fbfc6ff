// Shell patterns, over the characters of the current locale.

#include <fnmatch.h>
#include <string.h>
#include <wctype.h>

#include "libc/base/ascii.h"
#include "libc/locale/locale.h"
#include "libc/wide/utf8.h"

using namespace libc;

namespace {

// In place of a character: the pattern is malformed, and matches nothing.
constexpr wchar_t kBroken = -1;

LIBC_INLINE wchar_t take_character(const char*& text) {
  wchar_t c = static_cast<unsigned char>(*text);
  text += c < 0x80 ? 1 : decode_any(is_utf8(), c, text, kLongestCharacter);
  return c;
}

LIBC_INLINE wchar_t fold(wchar_t c, int flags) {
  return !(flags & FNM_CASEFOLD) ? c : c < 0x80 ? to_lower(c) : static_cast<wchar_t>(towlower(c));
}

// Takes one character of the pattern, which may be escaped.
LIBC_INLINE wchar_t take_literal(const char*& pattern, int flags) {
  if (*pattern == '\\' && !(flags & FNM_NOESCAPE)) pattern++;
  return *pattern ? fold(take_character(pattern), flags) : kBroken;
}

// Between brackets, [.c.] and [=c=] both mean c.
LIBC_INLINE wchar_t take_bracketed(const char*& pattern, int flags) {
  if (pattern[0] == '[' && (pattern[1] == '.' || pattern[1] == '=') && pattern[2]) [[unlikely]] {
    const char* after = pattern + 2;
    const wchar_t c = take_character(after);
    if (after[0] == pattern[1] && after[1] == ']') {
      pattern = after + 2;
      return fold(c, flags);
    }
  }
  return take_literal(pattern, flags);
}

enum class Member { kLacks, kHas, kMalformed, kNotAClass };

// `pattern` is at "[:".
Member take_class(const char*& pattern, wchar_t c) {
  char name[sizeof "xdigit" + 1] = {};
  const char* at = pattern + 2;
  for (size_t size = 0; is_lower(*at); at++) {
    if (size + 1 < sizeof name) name[size++] = *at;
  }
  if (at[0] != ':' || at[1] != ']') return Member::kNotAClass;
  pattern = at + 2;
  const wctype_t kind = wctype(name);
  return kind == 0 ? Member::kMalformed : iswctype(c, kind) ? Member::kHas : Member::kLacks;
}

// Takes one class, range or character between brackets.
LIBC_INLINE Member take_member(const char*& pattern, wchar_t c, wchar_t folded, int flags) {
  if (pattern[0] == '[' && pattern[1] == ':') [[unlikely]] {
    if (const Member member = take_class(pattern, c); member != Member::kNotAClass) return member;
  }
  const wchar_t first = take_bracketed(pattern, flags);
  const bool is_range = pattern[0] == '-' && pattern[1] != ']';
  const wchar_t last = is_range ? take_bracketed(++pattern, flags) : first;
  return in_range(folded, first, last) ? Member::kHas : Member::kLacks;
}

// Takes one element other than a star. A `shielded` character, such as a slash under FNM_PATHNAME,
// is matched by no wildcard or bracket.
LIBC_INLINE bool take_element(const char*& pattern, wchar_t c, bool shielded, int flags) {
  if (*pattern == '?') {
    pattern++;
    return !shielded;
  }
  const wchar_t folded = fold(c, flags);
  if (*pattern == '[') {
    const bool inverted = pattern[1] == '!' || pattern[1] == '^';
    const char* first = pattern + 1 + inverted;
    const char* at = first;
    bool found = false;
    while (*at && (*at != ']' || at == first)) {
      const Member member = take_member(at, c, folded, flags);
      if (member == Member::kMalformed && !found) return false;
      found |= member == Member::kHas;
    }
    if (*at) {
      pattern = at + 1;
      return found != inverted && !shielded;
    }
  }
  return take_literal(pattern, flags) == folded;
}

}  // namespace

int fnmatch(const char* pattern, const char* name, int flags) {
  const auto is_separator = [&](const char* at) { return (flags & FNM_PATHNAME) && *at == '/'; };
  const auto is_hidden = [&](const char* at) {
    return (flags & FNM_PERIOD) && *at == '.' && (at == name || is_separator(at - 1));
  };
  // On a mismatch only the latest star needs to take more.
  const char* after_star = nullptr;
  const char* star_end = nullptr;
  for (const char* at = name; *at || *pattern;) {
    if (!*pattern && *at == '/' && (flags & FNM_LEADING_DIR)) return 0;
    if (*pattern == '*') {
      if (is_hidden(at)) return FNM_NOMATCH;
      after_star = ++pattern;
      star_end = at;
      continue;
    }
    // If the name is too short for what follows the star, a later start would only be shorter.
    if (!*at) return FNM_NOMATCH;
    const bool shielded = is_separator(at) || is_hidden(at);
    if (take_element(pattern, take_character(at), shielded, flags)) continue;
    if (!after_star || is_separator(star_end)) return FNM_NOMATCH;
    take_character(star_end);
    pattern = after_star;
    at = star_end;
  }
  return 0;
}
