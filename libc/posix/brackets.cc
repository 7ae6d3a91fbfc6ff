#include "libc/posix/brackets.h"

#include <ctype.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>
#include <wctype.h>

#include "libc/base/numbers.h"
#include "libc/locale/locale.h"
#include "libc/wide/utf8.h"

namespace libc {
namespace {

constexpr wchar_t kNoCharacter = -1;

struct Term {
  wchar_t c = 0;
  wctype_t kind = 0;  // if it is a class
  bool may_bound_range = true;
};

int take_term(const char*& at, Term& term) {
  if (*at == '\0') return REG_EBRACK;
  const char mark = at[0] == '[' ? at[1] : '\0';
  if (mark != ':' && mark != '.' && mark != '=') {
    at += decode_any(is_utf8(), term.c, at, kLongestCharacter);
    return 0;
  }
  const char closing[] = {mark, ']', '\0'};
  const char* name = at + 2;
  const char* end = strstr(name, closing);
  if (!end) return REG_EBRACK;
  at = end + 2;
  const size_t size = end - name;
  term.may_bound_range = mark == '.';
  // In our locales only a single character collates, and none is equivalent to another.
  if (mark != ':') {
    if (size == 0 || decode_any(is_utf8(), term.c, name, size) != size) term.c = kNoCharacter;
    return 0;
  }
  char copy[sizeof "xdigit" + 1] = {};
  term.kind = wctype(static_cast<char*>(memcpy(copy, name, min(size, sizeof copy - 1))));
  return term.kind != 0 ? 0 : REG_ECTYPE;
}

int compare_ranges(const void* a, const void* b) {
  return static_cast<const SetCell*>(a)->range.first - static_cast<const SetCell*>(b)->range.first;
}

// Sorts the ranges, and joins those that overlap.
void put_in_order(SetCell* set) {
  qsort(set + 1, set->header.count, sizeof *set, compare_ranges);
  SetCell* kept = set;
  for (const SetCell* each = set + 1; each != set_after(set); each++) {
    if (kept != set && each->range.first <= kept->range.last) {
      kept->range.last = max(kept->range.last, each->range.last);
    } else {
      *++kept = *each;
    }
  }
  set->header.count = kept - set;
}

// Reads from a bracket's first member up to its end.
int take_members(const char*& at, bool folds_case, SetCell* set) {
  const auto is_at_dash = [&] { return at[0] == '-' && at[1] != ']' && at[1] != '\0'; };
  set->header = {};
  do {
    Term first;
    if (const int error = take_term(at, first)) return error;
    Term last = first;
    if (is_at_dash()) {
      if (!first.may_bound_range) return REG_ERANGE;
      last = {};
      if (const int error = take_term(++at, last)) return error;
      if (!last.may_bound_range) return REG_ERANGE;
    }
    if (first.c == kNoCharacter || last.c == kNoCharacter) return REG_ECOLLATE;
    if (folds_case) {
      first.c = towupper(first.c);
      last.c = towupper(last.c);
      if (first.kind & (_ISlower | _ISupper)) first.kind = _ISalpha;
    }
    if (last.c < first.c || is_at_dash()) return REG_ERANGE;
    set->header.classes |= first.kind;
    if (first.kind == 0) set[++set->header.count].range = {first.c, last.c};
  } while (*at != ']');
  put_in_order(set);
  return 0;
}

}  // namespace

int respell_for_musl(const char* pattern, int flags, char* to, SetCell* sets) {
  const bool extended = flags & REG_EXTENDED;
  while (const char c = *to++ = *pattern++) {
    if (c == '\\' && *pattern == 'W') {
      // musl takes this for [^...], which under REG_NEWLINE leaves out the newline.
      (sets++)->header = {_ISalnum, true, 1};
      (sets++)->range = {'_', '_'};
      to = stpcpy(stpcpy(stpcpy(to - 1, "[[:"), kSetClass), ":]]");
      pattern++;
      continue;
    }
    if (c == '\\' && *pattern) {
      // musl gives these letters Perl's meanings. Under glibc each stands for itself.
      to -= strchr("adDefnrtx", *pattern) != nullptr;
      *to++ = *pattern++;
    }
    // An interval may leave out its least count.
    const bool opens_interval = extended ? c == '{' : c == '\\' && pattern[-1] == '{';
    if (opens_interval && *pattern == ',') *to++ = '0';
    if (c != '[') continue;
    if (*pattern == '^') *to++ = *pattern++;
    if (const int error = take_members(pattern, flags & REG_ICASE, sets)) return error;
    sets += set_after(sets) - sets;
    to = stpcpy(stpcpy(stpcpy(to, "[:"), kSetClass), ":]");
  }
  return 0;
}

// The matcher calls this for each character, and has no sleds itself.
LIBC_UNTRACED bool set_has(const SetCell* set, wchar_t c) {
  for (const SetCell *low = set + 1, *high = low + set->header.count; low < high;) {
    const SetCell* middle = low + (high - low) / 2;
    if (c > middle->range.last) {
      low = middle + 1;
    } else if (c < middle->range.first) {
      high = middle;
    } else {
      return !set->header.is_inverted;
    }
  }
  for (unsigned classes = set->header.classes; classes != 0; classes &= classes - 1) {
    if (iswctype(c, classes & -classes)) return !set->header.is_inverted;
  }
  return set->header.is_inverted;
}

}  // namespace libc
